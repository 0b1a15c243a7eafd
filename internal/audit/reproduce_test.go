package audit

import (
	"cmp"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks"
	"github.com/rampart/rampart/internal/probe"
	ref "github.com/rampart/rampart/internal/refserver"
	"github.com/rampart/rampart/test/testbed"
)

// Each printed line, run by a shell against the same server, shows what the finding saw.
func TestReproductions(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		testbed.Missing(t, "curl is not on the PATH")
	}
	for name, policy := range map[string]ref.Policy{
		"vulnerable": ref.Vulnerable().With(ref.AnyMediaType, ref.NoBodyLimit, ref.LooseKeys),
		"token":      ref.Hardened().With(ref.NoGuard, ref.SessionIsCredential, ref.TokenInQuery, ref.KeepsEndedID, ref.IgnoresHeaders),
		"SSE":        ref.Policy{SSE: true}.With(ref.UnguardedSSE),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := httptest.NewServer(ref.New(policy))
			defer server.Config.Close()
			plan := probe.Plan{
				Addresses: []string{server.Listener.Addr().String()}, Deployment: capture.Local,
				Stress: true, Disposable: name != "vulnerable",
			}
			if policy.Tokens != nil {
				plan.Token = ref.DemoToken
			}
			ran := 0
			for _, f := range Judge(checks.Run(t.Context(), plan), Policy{}).Findings {
				if f.Proof == nil || f.FoldedInto != "" && name == "SSE" {
					continue
				}
				cmd := exec.CommandContext(t.Context(), "sh", "-c", f.Reproduce)
				cmd.Env = append(cmd.Environ(), "RAMPART_TOKEN="+ref.DemoToken, "no_proxy=*")
				out, _ := cmd.Output() // curl ends a stream by timing out
				reply := f.Proof.Exchange.Reply
				shown := map[capture.Answer]string{capture.Result: `"result"`, capture.EndpointEvent: "event: endpoint"}
				want := cmp.Or(shown[reply.Answer], capture.Reply{Status: reply.Status}.Summary())
				ran++
				if !strings.Contains(string(out), want) {
					t.Errorf("%s: no %s from\n%s\n%s", f.Rule, want, f.Reproduce, out)
				}
			}
			if ran < 3 {
				t.Errorf("only %d lines were run", ran)
			}
		})
	}
}

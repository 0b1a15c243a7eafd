package sdk_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks"
	"github.com/rampart/rampart/internal/guard"
	"github.com/rampart/rampart/internal/issuer"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/internal/sdk"
	"github.com/rampart/rampart/internal/source"
	"github.com/rampart/rampart/test/testbed"
)

const publicName, publicPage = "mcp.example.com", "https://app.example.com"

func TestEverySnippetHasAProof(t *testing.T) {
	for _, s := range sdk.Snippets() {
		if !slices.ContainsFunc(append(proofs(), audienceProofs()...), func(p proof) bool { return p.snippet == s.Name }) {
			t.Errorf("nothing proves %q", s.Name)
		}
	}
}

// Each server binds every interface, as in a container, and is probed on loopback and on its own address.
func TestSnippetsFixRealServers(t *testing.T) {
	testbed.Isolated(t, func(t *testing.T) {
		for _, p := range proofs() {
			t.Run(p.fixture+" "+p.rule, func(t *testing.T) {
				t.Parallel()
				p.prove(t)
			})
		}
	})
}

func (p proof) prove(t *testing.T) {
	snippet := snippetNamed(p.snippet)
	build := testbed.Named(p.fixture).Require(t)
	repository, text := checkout(t, build.Fixture, append([]edit{{`"127.0.0.1`, `"0.0.0.0`}}, p.spoil...))

	flawed := build.Edited(t, text).Serve(t)
	before := p.judge(t, flawed, repository)
	// Where the SDK refuses a public name by itself, no snippet is expected to change that.
	servedName := slices.DeleteFunc(addresses(flawed), func(address string) bool {
		if snippet.Line == "" {
			return true
		}
		_, err := testbed.ListTools(t, "http://"+address+build.Path, publicName)
		return err != nil
	})
	flawed.Stop()
	at := slices.IndexFunc(before.Findings, func(f audit.Finding) bool { return string(f.Rule) == p.rule })
	if at < 0 {
		t.Fatalf("before the fix, %s is %+v", p.rule, before.Rules[rules.ID(p.rule)])
	}
	shown := before.Findings[at]
	t.Logf("%v: %s", shown.Location, shown.Explanation)

	listed := []string{guard.HostsVariable + "=" + publicName, guard.OriginsVariable + "=" + publicPage}
	fixed := p.applied(t, build, text, shown.Fix.Advice, shown.Fix.Code).Serve(t, listed...)
	after := p.judge(t, fixed, repository)
	for id, now := range after.Rules {
		was := before.Rules[id].Status
		bad := now.Status == rules.Fail || now.Status == rules.Inconclusive
		rule, _ := checks.Lookup(string(id))
		if bad && (slices.Contains(snippet.Topics, rule.Topic) || was == rules.Pass) {
			t.Errorf("after the fix, %s went from %s to %+v", id, was, now)
		}
	}
	// A session rule is skipped once the server issues no ids.
	if status := after.Rules[rules.ID(p.rule)].Status; status != rules.Pass && !strings.HasPrefix(p.rule, "SESS") {
		t.Errorf("after the fix, %s is %s", p.rule, status)
	}

	served := func(address, host string, headers ...string) {
		t.Helper()
		if tools, err := testbed.ListTools(t, "http://"+address+build.Path, host, headers...); !slices.Equal(tools, []string{"echo"}) {
			t.Errorf("at %s under Host %s with %q: tools %v, error %v", address, host, headers, tools, err)
		}
	}
	localhost := fmt.Sprint("localhost:", fixed.Address.Port())
	for i, address := range addresses(fixed) {
		served(address, localhost)
		if slices.Contains(servedName, addresses(flawed)[i]) {
			served(address, publicName)
		}
	}
	if strings.Contains(shown.Fix.Code, publicPage) {
		served(fixed.Address.String(), localhost, "Origin: "+publicPage)
	}
}

func TestRealRepliesCorrectTheSource(t *testing.T) {
	for _, test := range []struct{ runs, source, want string }{
		{"py-mcp-1.28", "py-mcp-1.19", "mcp 1.28.1 (Python, as installed)"},
		{"py-mcp-1.28", "ts-1.32-cors", ""},
		{"mcp-go-1.10.0", "go-sdk-1.9.1", ""},
		{"go-sdk-1.9.1", "mcp-go-1.10.0", ""},
		{"ts-v2-fetch", "ts-1.32-node", ""},
	} {
		t.Run(test.runs+" beside "+test.source, func(t *testing.T) {
			t.Parallel()
			server := testbed.Named(test.runs).Require(t).Serve(t)
			plan := probe.Plan{Addresses: []string{server.Address.String()}, Scheme: "http", Deployment: capture.Local, Disposable: true}
			repository, _ := checkout(t, testbed.Named(test.source), nil)
			found := locate(t, source.Settings{Workspace: repository, Run: "make"}, checks.Run(t.Context(), plan))
			if got := sdk.Describe(found); got != test.want {
				t.Errorf("the SDK is %q, want %q", got, test.want)
			}
		})
	}
}

func TestAudienceSnippetsFixRealServers(t *testing.T) {
	for _, p := range audienceProofs() {
		t.Run(p.fixture, func(t *testing.T) {
			t.Parallel()
			p.proveAudience(t)
		})
	}
}

func (p proof) proveAudience(t *testing.T) {
	build := testbed.Named(p.fixture).Require(t)
	repository, text := checkout(t, build.Fixture, p.spoil)
	provider, err := issuer.Start(issuer.Config{}, func(string) {})
	must(t, err)
	t.Cleanup(provider.Close)
	settings := provider.Settings()
	env := []string{"OIDC_ISSUER=" + settings.URL, "OIDC_JWKS_URI=" + settings.JWKS, "INTROSPECTION_URL=" + settings.Introspection}
	grant := issuer.Grant{
		Subject: issuer.FirstUser, Audience: "https://" + publicName + "/mcp", Scopes: []string{"mcp:tools"}, Format: issuer.PlainJWT,
	}
	serves := func(server *testbed.Server, token string) bool {
		_, err := testbed.ListTools(t, server.URL, server.Address.String(), "Authorization: Bearer "+token)
		return err == nil
	}

	flawed := build.Edited(t, text).Serve(t, env...)
	if !serves(flawed, provider.MintWrong(grant, issuer.OtherAudience)) {
		t.Fatal("before the fix, a token for another audience is refused")
	}
	flawed.Stop()
	c := new(capture.Capture)
	c.Source = locate(t, source.Settings{Workspace: repository, Run: "make"}, c)
	shown := sdk.Advise(c, sdk.Finding{Topic: sdk.Audience})
	if !strings.Contains(shown.Explanation, "verifies tokens") {
		t.Errorf("the finding is not on the verifier: %v %s", shown.Location, shown.Explanation)
	}

	fixed := p.applied(t, build, text, shown.Fix, shown.Code).Serve(t, env...)
	if !serves(fixed, provider.Mint(grant)) {
		t.Error("after the fix, a good token is refused")
	}
	for _, defect := range []issuer.Defect{issuer.OtherAudience, issuer.LongerAudience, issuer.NoAudience} {
		if serves(fixed, provider.MintWrong(grant, defect)) {
			t.Errorf("after the fix, a token with %s is served", defect)
		}
	}
}

func (p proof) judge(t *testing.T, server *testbed.Server, repository string) *audit.Report {
	c := checks.Run(t.Context(), probe.Plan{
		Addresses: addresses(server), Scheme: "http",
		Deployment: capture.Local, Stress: p.rule == "LIMIT01", Disposable: true,
	})
	c.Server.Kind = capture.StartedContainer
	// As a URL, the server is tied to the repository only by the name that it gave.
	c.Source = locate(t, source.Settings{Workspace: repository}, c)
	return audit.Judge(c, audit.Policy{})
}

func addresses(server *testbed.Server) []string {
	return []string{server.Address.String(), fmt.Sprint(testbed.OwnAddress, ":", server.Address.Port())}
}

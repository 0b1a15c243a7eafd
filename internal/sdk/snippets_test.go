package sdk_test

import (
	"fmt"
	"maps"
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
	t.Parallel()
	// Proofs that start from the same source share the scan of it.
	byServer := map[string][]proof{}
	for _, p := range proofs() {
		key := fmt.Sprint(p.fixture, p.spoil)
		byServer[key] = append(byServer[key], p)
	}
	testbed.Isolated(t, func(t *testing.T) {
		for _, key := range slices.Sorted(maps.Keys(byServer)) {
			t.Run(byServer[key][0].fixture, func(t *testing.T) {
				t.Parallel()
				flawed := scanFlawed(t, byServer[key])
				for _, p := range byServer[key] {
					t.Run(p.rule, func(t *testing.T) { p.prove(t, flawed) })
				}
			})
		}
	})
}

// A flawedServer is one as it was before any fix.
type flawedServer struct {
	build            testbed.Build
	repository, text string
	report           *audit.Report
	// servesName says, for each of its addresses, whether it served the public name there.
	servesName []bool
}

func scanFlawed(t *testing.T, proofs []proof) flawedServer {
	f := flawedServer{build: testbed.Named(proofs[0].fixture).Require(t)}
	f.repository, f.text = checkout(t, f.build.Fixture, append([]edit{{`"127.0.0.1`, `"0.0.0.0`}}, proofs[0].spoil...))
	server := f.build.Edited(t, f.text).Serve(t)
	defer server.Stop()
	for _, address := range addresses(server) {
		_, err := testbed.ListTools(t, "http://"+address+f.build.Path, publicName)
		f.servesName = append(f.servesName, err == nil)
	}
	f.report = judge(t, server, f.repository, slices.ContainsFunc(proofs, proof.needsStress))
	return f
}

func (p proof) needsStress() bool { return p.rule == "LIMIT01" }

func (p proof) prove(t *testing.T, flawed flawedServer) {
	before := flawed.report
	at := slices.IndexFunc(before.Findings, func(f audit.Finding) bool { return string(f.Rule) == p.rule })
	if at < 0 {
		t.Fatalf("before the fix, %s is %+v", p.rule, before.Rules[rules.ID(p.rule)])
	}
	shown := before.Findings[at]
	t.Logf("%v: %s", shown.Location, shown.Explanation)

	listed := []string{guard.HostsVariable + "=" + publicName, guard.OriginsVariable + "=" + publicPage}
	fixed := p.applied(t, flawed.build, flawed.text, shown.Fix.Advice, shown.Fix.Code).Serve(t, listed...)
	p.compare(t, before, judge(t, fixed, flawed.repository, p.needsStress()))

	served := func(address, host string, headers ...string) {
		t.Helper()
		tools, err := testbed.ListTools(t, "http://"+address+flawed.build.Path, host, headers...)
		if !slices.Equal(tools, []string{"echo"}) {
			t.Errorf("at %s under Host %s with %q: tools %v, error %v", address, host, headers, tools, err)
		}
	}
	localhost := fmt.Sprint("localhost:", fixed.Address.Port())
	for i, address := range addresses(fixed) {
		served(address, localhost)
		// Where the SDK refuses a public name by itself, no snippet is expected to change that.
		if flawed.servesName[i] {
			served(address, publicName)
		}
	}
	if strings.Contains(shown.Fix.Code, publicPage) {
		served(fixed.Address.String(), localhost, "Origin: "+publicPage)
	}
}

// compare checks that the snippet's flaws are gone, and that nothing else is worse.
func (p proof) compare(t *testing.T, before, after *audit.Report) {
	topics := snippetNamed(p.snippet).Topics
	for id, now := range after.Rules {
		was := before.Rules[id].Status
		bad := now.Status == rules.Fail || now.Status == rules.Inconclusive
		rule, _ := checks.Lookup(string(id))
		if bad && (slices.Contains(topics, rule.Topic) || was == rules.Pass) {
			t.Errorf("after the fix, %s went from %s to %+v", id, was, now)
		}
	}
	// A session rule is skipped once the server issues no ids.
	status := after.Rules[rules.ID(p.rule)].Status
	if status != rules.Pass && !strings.HasPrefix(p.rule, "SESS") {
		t.Errorf("after the fix, %s is %s", p.rule, status)
	}
}

func TestRealRepliesCorrectTheSource(t *testing.T) {
	t.Parallel()
	// For the server that runs, each other server's source and the SDK that is then credited.
	for runs, credited := range map[string]map[string]string{
		"py-mcp-1.28":   {"py-mcp-1.19": "mcp 1.28.1 (Python, as installed)", "ts-1.32-cors": ""},
		"mcp-go-1.10.0": {"go-sdk-1.9.1": ""},
		"go-sdk-1.9.1":  {"mcp-go-1.10.0": ""},
		"ts-v2-fetch":   {"ts-1.32-node": ""},
	} {
		t.Run(runs, func(t *testing.T) {
			t.Parallel()
			server := testbed.Named(runs).Require(t).Serve(t)
			c := checks.Run(t.Context(), probe.Plan{
				Addresses: []string{server.Address.String()}, Scheme: "http", Deployment: capture.Local, Disposable: true,
			})
			for other, want := range credited {
				repository, _ := checkout(t, testbed.Named(other), nil)
				if got := sdk.Describe(locate(t, source.Settings{Workspace: repository, Run: "make"}, c)); got != want {
					t.Errorf("beside %s, the SDK is %q, want %q", other, got, want)
				}
			}
		})
	}
}

func TestAudienceSnippetsFixRealServers(t *testing.T) {
	t.Parallel()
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
	env := []string{
		"OIDC_ISSUER=" + settings.URL, "OIDC_JWKS_URI=" + settings.JWKS, "INTROSPECTION_URL=" + settings.Introspection,
	}
	grant := issuer.Grant{
		Subject: issuer.FirstUser, Audience: "https://" + publicName +
			"/mcp", Scopes: []string{"mcp:tools"}, Format: issuer.PlainJWT,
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

func judge(t *testing.T, server *testbed.Server, repository string, stress bool) *audit.Report {
	c := checks.Run(t.Context(), probe.Plan{
		Addresses: addresses(server), Scheme: "http",
		Deployment: capture.Local, Stress: stress, Disposable: true,
	})
	c.Server.Kind = capture.StartedContainer
	// As a URL, the server is tied to the repository only by the name that it gave.
	c.Source = locate(t, source.Settings{Workspace: repository}, c)
	return audit.Judge(c, audit.Policy{})
}

func addresses(server *testbed.Server) []string {
	return []string{server.Address.String(), fmt.Sprint(testbed.OwnAddress, ":", server.Address.Port())}
}

package oauth_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks"
	"github.com/rampart/rampart/internal/checks/oauth"
	"github.com/rampart/rampart/internal/issuer"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/refserver"
	ref "github.com/rampart/rampart/internal/refserver/refoauth"
	"github.com/rampart/rampart/internal/rules"
)

const password = "correct-horse-battery-staple"

// A setup is a reference server, and the plan by which rampart scans one that it has started.
type setup struct {
	policy ref.Policy
	plan   probe.Plan
	// wrap stands in front of the server. It may be nil.
	wrap func(http.Handler) http.Handler
}

func newSetup(t *testing.T, mode ref.Mode, flaws ...ref.Flaw) *setup {
	t.Helper()
	s := &setup{
		policy: ref.Policy{Mode: mode, Flaws: flaws},
		plan:   probe.Plan{Scheme: "http", Deployment: capture.Local, Stress: true, Disposable: true},
	}
	if mode == ref.Login {
		s.policy.Password, s.plan.Token = password, password
		return s
	}
	started, err := issuer.Start(issuer.Config{}, func(string) {})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(started.Close)
	s.policy.Issuer, s.plan.Issuer = started.Settings(), started
	return s
}

func (s *setup) handler() http.Handler {
	handler := refserver.New(refserver.Policy{OAuth: ref.New(s.policy)})
	if s.wrap != nil {
		return s.wrap(handler)
	}
	return handler
}

func (s *setup) scan(t *testing.T) scanned { return s.scanHandler(t, s.handler()) }

func (s *setup) scanHandler(t *testing.T, handler http.Handler) scanned {
	server := httptest.NewServer(handler)
	defer server.Config.Close()
	s.plan.Addresses = []string{server.Listener.Addr().String()}
	c := checks.Run(t.Context(), s.plan)
	c.Server.Kind = capture.RunningURL
	if s.plan.Disposable {
		c.Server.Kind = capture.StartedProcess
	}
	return scanned{t, c, audit.Judge(c, audit.Policy{})}
}

type scanned struct {
	t       *testing.T
	capture *capture.Capture
	report  *audit.Report
}

// fires checks that exactly these rules fire, besides RBND05, which is about any server on plain HTTP.
func (s scanned) fires(ids string) scanned {
	s.t.Helper()
	want := append(strings.Fields(ids), "RBND05")
	for _, f := range s.report.Findings {
		if !slices.Contains(want, string(f.Rule)) {
			s.t.Errorf("%s fired: %s", f.Rule, f.Message)
		}
	}
	return s.are(rules.Fail, ids)
}

func (s scanned) are(status rules.Status, ids string) scanned {
	s.t.Helper()
	for id := range strings.FieldsSeq(ids) {
		if got := s.report.Rules[rules.ID(id)]; got.Status != status {
			s.t.Errorf("%s is %+v, want %s", id, got, status)
		}
	}
	return s
}

// leaves checks that the rules are reported as not tried, for that reason.
func (s scanned) leaves(ids, reason string) {
	s.t.Helper()
	for id := range strings.FieldsSeq(ids) {
		got := s.report.Rules[rules.ID(id)]
		if got.Status != rules.Skipped || got.Needs == "" || !strings.Contains(got.Reason, reason) {
			s.t.Errorf("%s is %+v, want it left because of %q", id, got, reason)
		}
	}
}

func (s scanned) complete() scanned {
	s.t.Helper()
	if s.report.Incomplete != nil {
		s.t.Errorf("incomplete: %q", s.report.Incomplete)
	}
	return s
}

func (s scanned) incomplete(phrase string) scanned {
	s.t.Helper()
	if !strings.Contains(strings.Join(s.report.Incomplete, "\n"), phrase) {
		s.t.Errorf("want %q in %q", phrase, s.report.Incomplete)
	}
	return s
}

func TestSoundServersPass(t *testing.T) {
	const embedded = "OAUTH06 OAUTH07 OAUTH08 OAUTH09 OAUTH10 OAUTH11 OAUTH12"
	for mode, passes := range map[ref.Mode]string{
		ref.JWT:           "OAUTH01 OAUTH02 OAUTH03 OAUTH04 OAUTH05 SESS09",
		ref.Introspection: "OAUTH01 OAUTH03 OAUTH04 OAUTH05 SESS09",
		ref.Proxy:         embedded + " SESS09",
		ref.Login:         embedded,
	} {
		newSetup(t, mode).scan(t).complete().fires("").are(rules.Pass, passes+" AUTH01 AUTH02 AUTH10")
	}
}

var flaws = []struct {
	name  string
	mode  ref.Mode
	flaw  ref.Flaw
	fires string
}{
	{"any audience", ref.JWT, ref.AnyAudience, "OAUTH01"},
	{"any audience, by introspection", ref.Introspection, ref.AnyAudience, "OAUTH01"},
	{"optional audience", ref.JWT, ref.OptionalAudience, "OAUTH01"},
	{"audience by prefix", ref.JWT, ref.AudiencePrefix, "OAUTH01"},
	{"any issuer", ref.JWT, ref.AnyIssuer, "OAUTH02"},
	{"expiry ignored", ref.JWT, ref.IgnoresExpiry, "OAUTH03"},
	{"nbf ignored", ref.JWT, ref.IgnoresNotBefore, "OAUTH04"},
	{"scope ignored", ref.JWT, ref.IgnoresScope, "OAUTH05"},
	{"signature ignored", ref.JWT, ref.IgnoresSignature, "AUTH02"},
	{"unsigned", ref.JWT, ref.AllowsUnsigned, "AUTH02"},
	{"HMAC with the public key", ref.JWT, ref.AllowsHMAC, "AUTH02"},
	{"jku trusted", ref.JWT, ref.TrustsKeyURL, "AUTH02"},
	{"jwk trusted", ref.JWT, ref.TrustsInlineKey, "AUTH02"},
	{"active ignored", ref.Introspection, ref.IgnoresActive, "AUTH02"},
	{"sessions bound to the client", ref.JWT, ref.BindsToClient, "SESS09"},

	{"no login", ref.Login, ref.NoLogin, "OAUTH06"},
	{"open client credentials", ref.Proxy, ref.OpenClientCredentials, "OAUTH06"},
	{"any redirect", ref.Proxy, ref.AnyRedirect, "OAUTH07"},
	{"errors redirected", ref.Login, ref.RedirectsErrors, "OAUTH07"},
	{"optional PKCE", ref.Proxy, ref.OptionalPKCE, "OAUTH08"},
	{"verifier ignored", ref.Login, ref.IgnoresVerifier, "OAUTH08"},
	{"reusable code", ref.Proxy, ref.ReusableCode, "OAUTH09"},
	{"any client's code", ref.Proxy, ref.AnyClientsCode, "OAUTH09"},
	{"no consent", ref.Proxy, ref.NoConsent, "OAUTH10"},
	{"any redirect scheme", ref.Login, ref.AnyRedirectScheme, "OAUTH11"},
	{"no S256", ref.Login, ref.NoS256, "OAUTH12"},
	{"wrong issuer name", ref.Login, ref.WrongIssuerName, "OAUTH12"},
}

func TestOneFlawAtATime(t *testing.T) {
	fired := []string{"AUTH10", "AUTH11"} // by the flaws of package checks
	for _, c := range flaws {
		fired = append(fired, c.fires)
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			newSetup(t, c.mode, c.flaw).scan(t).complete().fires(c.fires)
		})
	}
	for _, rule := range oauth.Rules {
		if !slices.Contains(fired, string(rule.ID)) {
			t.Errorf("no flaw fires %s", rule.ID)
		}
	}
}

func TestAGivenTokenStaysTheNormalClients(t *testing.T) {
	s := newSetup(t, ref.JWT, ref.AnyAudience)
	s.plan.Token = s.plan.Issuer.Mint(issuer.Grant{
		Subject: "given", Audience: issuer.DefaultAudience, Scopes: []string{ref.Scope}, Format: issuer.PlainJWT,
	})
	got := s.scan(t).complete().fires("OAUTH01")
	if got.capture.OAuth.Token != "" || got.capture.Endpoints[0].Sessions.Single {
		t.Errorf("the token is from %q, with sessions %+v", got.capture.OAuth.Token, got.capture.Endpoints[0].Sessions)
	}
}

func TestAServerThatIgnoresTheIssuerIsOpen(t *testing.T) {
	open := refserver.New(refserver.Policy{})
	newSetup(t, ref.JWT).scanHandler(t, open).are(rules.Fail, "AUTH01").are(rules.Skipped, "OAUTH01")
}

func TestNoRulePassesWithoutItsProbes(t *testing.T) {
	for _, mode := range []ref.Mode{ref.JWT, ref.Proxy} {
		whole := newSetup(t, mode).scan(t)
		for _, rule := range oauth.Rules {
			passes := rule.Apply(whole.capture).Status == rules.Pass
			for _, p := range rule.Needs {
				if passes && rule.Apply(without(t, whole.capture, p)).Status != rules.Inconclusive {
					t.Errorf("%s does not miss %s", rule.ID, p.Name)
				}
			}
		}
	}
}

func without(t *testing.T, c *capture.Capture, p *probe.Probe) *capture.Capture {
	copied, err := capture.Read(strings.NewReader(encoded(t, c)))
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range copied.All() {
		e.Attempts = slices.DeleteFunc(e.Attempts, func(a capture.Attempt) bool { return a.Probe == p.Name })
	}
	return copied
}

func encoded(t *testing.T, c *capture.Capture) string {
	data, err := c.Encode()
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

package rules_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe"
	ref "github.com/rampart/rampart/internal/refserver"
	"github.com/rampart/rampart/internal/rules"
)

const secondToken = "demo_77b0c94e1d2a4f58a3e6c0b15d9f2e47"

// The sound servers to which one flaw is added.
var (
	open      = ref.Policy{}
	stateless = ref.Policy{Stateless: true}
	modern    = ref.Policy{Modern: true}
	withSSE   = ref.Policy{SSE: true}
	locked    = ref.Policy{Tokens: []string{ref.DemoToken, secondToken}, Modern: true}
	cookie    = ref.Policy{Tokens: []string{ref.DemoToken}, Cookie: true, Stateless: true}
)

func deployed(as capture.Deployment) func(*probe.Plan) {
	return func(p *probe.Plan) { p.Deployment = as }
}

func passthrough(p *probe.Plan) { p.Passthrough = true }

// flaws pairs each policy with exactly the rules that it fires, besides RBND05, and the ways by which a page gets in.
var flaws = []struct {
	name   string
	policy ref.Policy
	plan   func(*probe.Plan)
	fires  string
	reach  string
}{
	{name: "sound", policy: open},
	{name: "sound, stateless", policy: stateless},
	{name: "sound, two eras", policy: modern},
	{name: "sound, with tokens", policy: locked},
	{name: "sound, with a cookie", policy: cookie},
	{name: "sound, remote", policy: locked, plan: deployed(capture.Remote)},
	{name: "sound, public", policy: open, plan: deployed(capture.Public)},
	{name: "DELETE declined", policy: open.With(ref.DeclinesDELETE)},
	{name: "HTTP+SSE", policy: withSSE, fires: "VER02"},

	{name: "no guard", policy: open.With(ref.NoGuard), fires: "RBND01 RBND02 RBND03 RBND04", reach: "rebinding"},
	{name: "no guard, but a token", policy: locked.With(ref.NoGuard), fires: "RBND06 RBND07"},
	{name: "no guard, remote", policy: locked.With(ref.NoGuard), plan: deployed(capture.Remote), fires: "RBND06"},
	{name: "no guard on SSE", policy: withSSE.With(ref.UnguardedSSE), fires: "RBND01 RBND02 RBND03 RBND04 VER02", reach: "rebinding"},
	{name: "no guard on DELETE", policy: open.With(ref.UnguardedDELETE), fires: "RBND06 RBND07"},
	{name: "Origin compared with Host", policy: open.With(ref.OriginEqualsHost), fires: "RBND02", reach: "rebinding"},
	{name: "allowlist by prefix", policy: open.With(ref.PrefixAllowlist), fires: "RBND02 RBND03 CORS02", reach: "rebinding cors"},
	{name: "null trusted", policy: open.With(ref.TrustsNullOrigin), fires: "RBND04 CORS02", reach: "cors"},
	{name: "forwarded Host trusted", policy: open.With(ref.TrustsForwardedHost), fires: "RBND01 RBND02 RBND03 RBND04", reach: "rebinding"},
	{name: "any Origin", policy: open.With(ref.AnyOrigin), fires: "RBND06"},
	{name: "any Host", policy: open.With(ref.AnyHost), fires: "RBND07"},

	{name: "wildcard CORS", policy: open.With(ref.WildcardCORS), fires: "RBND01 RBND03 RBND04 CORS01", reach: "cors"},
	{name: "wildcard CORS, id hidden", policy: open.With(ref.WildcardCORS, ref.HidesSessionID), fires: "RBND06 CORS06"},
	{name: "wildcard CORS, but a token", policy: locked.With(ref.WildcardCORS), fires: "RBND06 CORS06"},
	{name: "wildcard CORS, but a cookie", policy: cookie.With(ref.WildcardCORS), fires: "RBND06 CORS06"},
	{name: "wildcard CORS, public", policy: open.With(ref.WildcardCORS), plan: deployed(capture.Public), fires: "RBND06 CORS06"},
	{name: "wildcard on the stream", policy: withSSE.With(ref.WildcardOnStream), fires: "CORS01 VER02"},
	{name: "reflected CORS", policy: open.With(ref.ReflectedCORS), fires: "RBND01 RBND03 RBND04 CORS02", reach: "cors"},
	{name: "reflected CORS on SSE", policy: withSSE.With(ref.ReflectedCORS), fires: "RBND01 RBND03 RBND04 CORS02 VER02", reach: "cors"},
	{name: "credentialed CORS", policy: cookie.With(ref.CredentialedCORS), fires: "RBND01 RBND03 RBND04 CORS03", reach: "cors"},
	{name: "credentialed CORS, public", policy: cookie.With(ref.CredentialedCORS), plan: deployed(capture.Public), fires: "RBND01 RBND03 RBND04 CORS03", reach: "cors"},
	{name: "wildcard grants", policy: locked.With(ref.WildcardCORS, ref.WildcardGrants), fires: "RBND06 CORS04 CORS06"},
	{name: "any media type", policy: open.With(ref.AnyMediaType), fires: "PARSE01"},
	{name: "blind POST", policy: stateless.With(ref.AnyOrigin, ref.AnyMediaType), fires: "RBND01 RBND03 RBND04 CORS05 PARSE01", reach: "blind"},
	{name: "blind POST on a cookie", policy: cookie.With(ref.AnyOrigin, ref.AnyMediaType), fires: "RBND01 RBND03 RBND04 CORS05 PARSE01", reach: "blind"},
	{name: "blind POST from a look-alike", policy: stateless.With(ref.PrefixAllowlist, ref.AnyMediaType), fires: "RBND02 RBND03 CORS02 CORS05 PARSE01", reach: "rebinding cors blind"},

	{name: "counted ids", policy: open.With(ref.CountedIDs), fires: "SESS01"},
	{name: "short ids", policy: open.With(ref.ShortIDs), fires: "SESS02"},
	{name: "short ids on SSE", policy: withSSE.With(ref.ShortIDs), fires: "SESS02 VER02"},
	{name: "spaced ids", policy: open.With(ref.SpacedIDs), fires: "SESS03"},
	{name: "stamped ids", policy: open.With(ref.StampedIDs), fires: "SESS07"},
	{name: "any id", policy: open.With(ref.AnyID), fires: "SESS05 SESS08"},
	{name: "chosen id", policy: open.With(ref.AdoptsChosenID), fires: "SESS05"},
	{name: "optional id", policy: open.With(ref.OptionalID), fires: "SESS06"},
	{name: "ended id", policy: open.With(ref.KeepsEndedID), fires: "SESS08"},
	{name: "shared sessions", policy: locked.With(ref.SharedSessions), fires: "SESS09"},
	{name: "repeated ids", policy: open.With(ref.RepeatedIDs, ref.DeclinesDELETE), fires: "SESS04"},

	{name: "anonymous, remote", policy: open, plan: deployed(capture.Remote), fires: "XPORT03"},
	{name: "stack traces", policy: open.With(ref.StackTraces), fires: "XPORT04"},
	{name: "any path", policy: open.With(ref.AnyPath), fires: "XPORT06"},

	{name: "token ignored", policy: open, plan: func(p *probe.Plan) { p.Token = ref.DemoToken }, fires: "AUTH01"},
	{name: "session as credential", policy: locked.With(ref.SessionIsCredential), fires: "AUTH01"},
	{name: "forwarded address trusted", policy: locked.With(ref.TrustsForwardedFor), fires: "AUTH01"},
	{name: "open side route", policy: locked.With(ref.OpenSideRoute), fires: "AUTH01"},
	{name: "any token", policy: locked.With(ref.AnyToken), plan: oneUser, fires: "AUTH02"},
	{name: "token matched by prefix", policy: locked.With(ref.TokenPrefixOnly), fires: "AUTH02"},
	{name: "any token, passed through", policy: locked.With(ref.AnyToken), plan: func(p *probe.Plan) { oneUser(p); passthrough(p) }, fires: "AUTH03"},
	{name: "bare refusal", policy: locked.With(ref.BareRefusal), fires: "AUTH04"},
	{name: "token in query", policy: locked.With(ref.TokenInQuery), fires: "AUTH05"},
	{name: "Bearer only", policy: locked.With(ref.CaseSensitiveBearer), fires: "AUTH06"},
	{name: "token echoed", policy: locked.With(ref.EchoesToken), fires: "AUTH09"},
	{name: "no metadata", policy: locked.With(ref.BrokenMetadata), fires: "AUTH10"},
	{name: "steerable metadata", policy: locked.With(ref.SteerableMetadata), fires: "AUTH11"},
	{name: "parses first", policy: locked.With(ref.ParsesFirst), fires: "AUTH12"},

	{name: "no body limit", policy: open.With(ref.NoBodyLimit), fires: "LIMIT01"},
	{name: "no request limit", policy: locked.With(ref.NoRequestLimit), plan: deployed(capture.Remote), fires: "LIMIT02"},
	{name: "no batch limit", policy: open.With(ref.NoBatchLimit), fires: "LIMIT03"},
	{name: "wedges", policy: open.With(ref.Wedges), fires: "LIMIT04"},
	{name: "loose keys", policy: open.With(ref.LooseKeys), fires: "PARSE02"},
	{name: "headers ignored", policy: modern.With(ref.IgnoresHeaders), fires: "PARSE03"},
	{name: "any version", policy: open.With(ref.AnyVersion), fires: "VER01"},
	{name: "no GET", policy: open.With(ref.NoGET), fires: "CONF01"},
	{name: "notifications answered", policy: open.With(ref.AnswersNotifications), fires: "CONF02"},
	{name: "wrong status", policy: open.With(ref.WrongRefusalStatus), fires: "CONF03"},
}

// oneUser is for a server that takes every token for the same user.
func oneUser(p *probe.Plan) { p.SecondToken = "" }

func planFor(server *httptest.Server, policy ref.Policy) probe.Plan {
	u, _ := url.Parse(server.URL)
	plan := probe.Plan{Addresses: []string{u.Host}, Scheme: u.Scheme, Paths: []string{"/mcp"}, Deployment: capture.Local, Stress: true}
	if len(policy.Tokens) > 0 {
		plan.Token = policy.Tokens[0]
	}
	if len(policy.Tokens) > 1 {
		plan.SecondToken = policy.Tokens[1]
	}
	if policy.Cookie {
		plan.TokenHeader, plan.Token = "Cookie", "session="+plan.Token
	}
	return plan
}

func serve(t *testing.T, handler http.Handler) *httptest.Server {
	t.Helper()
	server := httptest.NewServer(handler)
	// Not server.Close, which waits half a second after a body that was too large.
	t.Cleanup(func() { _ = server.Config.Close() })
	return server
}

// wantFired checks that exactly these rules fire, besides RBND05, and that every other is decided.
func wantFired(t *testing.T, c *capture.Capture, fires string) rules.Reach {
	t.Helper()
	verdicts, reach := rules.Judge(c)
	want := append(strings.Fields(fires), "RBND05")
	for _, rule := range rules.Catalog() {
		v := verdicts[rule.ID]
		if v.Status == rules.Inconclusive && c.Outage == nil || (v.Status == rules.Fail) != slices.Contains(want, string(rule.ID)) {
			t.Errorf("%s: %s: %s", rule.ID, v.Status, v.Message)
		}
	}
	return reach
}

func TestOneFlawAtATime(t *testing.T) {
	for _, c := range flaws {
		t.Run(c.name, func(t *testing.T) {
			plan := planFor(serve(t, ref.New(c.policy)), c.policy)
			if c.plan != nil {
				c.plan(&plan)
			}
			got := probe.Run(t.Context(), plan)
			got.Server.Kind = capture.RunningURL
			access := func(way string) rules.Access {
				if strings.Contains(c.reach, way) {
					return rules.Open
				}
				return rules.Closed
			}
			want := rules.Reach{Rebinding: access("rebinding"), CORS: access("cors"), BlindPOST: access("blind")}
			if reach := wantFired(t, got, c.fires); reach != want {
				t.Errorf("reach = %v, want %v", reach, want)
			}
		})
	}
}

package checks_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks"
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
	listing   = ref.Policy{Tokens: []string{ref.DemoToken}, PublicListing: true}
	api       = ref.Policy{API: true}
	lockedAPI = ref.Policy{Tokens: []string{ref.DemoToken}, API: true}
	cookie    = ref.Policy{Tokens: []string{ref.DemoToken}, Cookie: true, Stateless: true}
)

func deployed(as capture.Deployment) func(*probe.Plan) {
	return func(p *probe.Plan) { p.Deployment = as }
}

func unnamed(p *probe.Plan) { p.Paths = nil }

func tokenInHeaders(p *probe.Plan) {
	p.Headers, p.Token, p.SecondToken = capture.Header{"Authorization: Bearer " + p.Token}, "", ""
}

func passthrough(p *probe.Plan) { p.Passthrough = true }

// A flaw pairs a policy with exactly the rules that it fires, besides RBND05, and the ways by which a page gets in.
type flaw struct {
	name   string
	policy ref.Policy
	plan   func(*probe.Plan)
	fires  string
	reach  string
}

var flaws = []flaw{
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
	{name: "an address as Origin", policy: open.With(ref.AddressOrigin), fires: "RBND06"},
	{name: "2026-07-28 unguarded and undeclared", policy: open.With(ref.UndeclaredModern), fires: "RBND01 RBND02 RBND03 RBND04", reach: "rebinding"},
	{name: "Origin refused with 500", policy: open.With(ref.FailsOnOrigin), fires: "CONF03"},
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
	{name: "preflight only", policy: stateless.With(ref.PreflightOnly), fires: "RBND01 RBND03 RBND04 CORS05", reach: "blind"},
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
	{name: "ids that mean nothing", policy: open.With(ref.AnyID, ref.OptionalID), fires: "SESS06"},
	{name: "ended id", policy: open.With(ref.KeepsEndedID), fires: "SESS08"},
	{name: "shared sessions", policy: locked.With(ref.SharedSessions), fires: "SESS09"},
	{name: "sound, resumable", policy: ref.Policy{Resumable: true}},
	{name: "shared events", policy: ref.Policy{Resumable: true}.With(ref.SharedEvents), fires: "SESS10"},
	{name: "repeated ids", policy: open.With(ref.RepeatedIDs, ref.DeclinesDELETE), fires: "SESS04"},

	{name: "anonymous, remote", policy: open, plan: deployed(capture.Remote), fires: "XPORT03"},
	{name: "stack traces", policy: open.With(ref.StackTraces), fires: "XPORT04"},
	{name: "any path", policy: open.With(ref.AnyPath), fires: "XPORT06"},

	{name: "token ignored", policy: open, plan: func(p *probe.Plan) { p.Token = ref.DemoToken }, fires: "AUTH01"},
	{name: "session as credential", policy: locked.With(ref.SessionIsCredential), fires: "AUTH01"},
	{name: "forwarded address trusted", policy: locked.With(ref.TrustsForwardedFor), fires: "AUTH01"},
	{name: "open second route", policy: locked.With(ref.OpenSecondRoute), fires: "AUTH01"},
	{name: "exempt route", policy: locked.With(ref.ExemptRoute), fires: "AUTH01"},
	{name: "token on POST only", policy: locked.With(ref.OpenDELETE), fires: "AUTH01"},
	{name: "no token on GET", policy: locked.With(ref.OpenGET), fires: "AUTH01"},
	{name: "sub-paths", policy: locked.With(ref.OpenSubPaths), fires: "AUTH01"},
	{name: "letter case", policy: locked.With(ref.OpenOtherCase), fires: "AUTH01"},
	{name: "dot segments", policy: locked.With(ref.OpenDotSegments), fires: "AUTH01"},
	{name: "message route", policy: locked.With(ref.MessageRoute), fires: "AUTH01"},
	{name: "batches", policy: locked.With(ref.OpenBatches), fires: "AUTH01"},
	{name: "calls", policy: locked.With(ref.OpenCalls), fires: "AUTH01"},
	{name: "forwarded address, token in headers", policy: locked.With(ref.TrustsForwardedFor), plan: tokenInHeaders, fires: "AUTH01"},
	{name: "forwarded address, no Host check", policy: locked.With(ref.TrustsForwardedFor, ref.NoGuard), fires: "AUTH01 RBND01 RBND02 RBND03 RBND04", reach: "rebinding"},
	{name: "public listing", policy: listing, fires: "AUTH13"},
	{name: "public listing, found", policy: listing, plan: unnamed, fires: "AUTH13"},
	{name: "public listing, remote", policy: listing, plan: deployed(capture.Remote), fires: "AUTH13"},
	{name: "public listing, no guard", policy: listing.With(ref.NoGuard), fires: "AUTH13 RBND06 RBND07"},
	{name: "public listing, any token", policy: listing.With(ref.AnyToken), fires: "AUTH13 AUTH02"},
	{name: "any hex token", policy: locked.With(ref.AnyHexToken), fires: "AUTH02"},
	{name: "any hex token, token in headers", policy: locked.With(ref.AnyHexToken), plan: tokenInHeaders, fires: "AUTH02"},
	{name: "unsigned JWT", policy: locked.With(ref.UnsignedJWT), fires: "AUTH02"},
	{name: "unsigned JWT, no guard", policy: locked.With(ref.UnsignedJWT, ref.NoGuard), fires: "AUTH02 RBND01 RBND02 RBND03 RBND04", reach: "rebinding"},
	{name: "unsigned JWT, open CORS", policy: locked.With(ref.UnsignedJWT, ref.WildcardCORS), fires: "AUTH02 RBND01 RBND03 RBND04 CORS01", reach: "cors"},
	{name: "passed through, no guard", policy: locked.With(ref.UnsignedJWT, ref.NoGuard), plan: passthrough, fires: "AUTH03 RBND06 RBND07"},
	{name: "wrong token refused with 500", policy: locked.With(ref.FailsOnWrongToken), fires: "AUTH04"},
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

	{name: "sound, with an API and a WebSocket", policy: ref.Policy{API: true, MCPSocket: true}},
	{name: "sound, with an API and a token", policy: lockedAPI},
	{name: "token on a route", policy: locked.With(ref.ShowsConfig), fires: "ROUTE01"},
	{name: "session ids on a route", policy: api.With(ref.ListsSessions), fires: "ROUTE02"},
	{name: "expvar", policy: open.With(ref.ShowsExpvar), fires: "ROUTE03"},
	{name: "API outside the guard", policy: api.With(ref.UnguardedAPI), fires: "ROUTE04"},
	{name: "API outside the guard and the token", policy: lockedAPI.With(ref.UnguardedAPI), fires: "ROUTE04 ROUTE05"},
	{name: "API with open CORS", policy: api.With(ref.OpenCORSOnAPI), fires: "ROUTE04"},
	{name: "API with open CORS, public", policy: api.With(ref.OpenCORSOnAPI), plan: deployed(capture.Public)},
	{name: "writes with open CORS", policy: api.With(ref.OpenCORSOnWrites), fires: "ROUTE04"},
	{name: "API with no token", policy: lockedAPI.With(ref.NoTokenOnAPI), fires: "ROUTE05"},
	{name: "MCP on an open WebSocket", policy: ref.Policy{MCPSocket: true}.With(ref.UnguardedSocket), fires: "RBND08", reach: "socket"},
	{name: "MCP on a WebSocket with no token", policy: ref.Policy{MCPSocket: true, Tokens: locked.Tokens}.With(ref.UnguardedSocket), fires: "RBND08 AUTH01", reach: "socket"},
	{name: "another open WebSocket", policy: ref.Policy{OtherSocket: true}.With(ref.UnguardedSocket), fires: "ROUTE05"},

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
	plan := probe.Plan{
		Addresses: []string{u.Host}, Scheme: u.Scheme, Paths: []string{"/mcp"},
		Deployment: capture.Local, Stress: true,
	}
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

func serve(t testing.TB, handler http.Handler) *httptest.Server {
	t.Helper()
	server := httptest.NewServer(handler)
	// Not server.Close, which waits half a second after a body that was too large.
	t.Cleanup(func() { _ = server.Config.Close() })
	return server
}

// wantFired checks that exactly these rules fire, besides RBND05, and that every other is decided.
func wantFired(t *testing.T, c *capture.Capture, fires string) rules.Reach {
	t.Helper()
	want := append(strings.Fields(fires), "RBND05")
	for _, rule := range checks.Catalog() {
		v := rule.Apply(c)
		undecided := v.Status == rules.Inconclusive && c.Outage == nil
		if undecided || (v.Status == rules.Fail) != slices.Contains(want, string(rule.ID)) {
			t.Errorf("%s: %s: %s", rule.ID, v.Status, v.Message)
		}
	}
	return checks.Reach(c)
}

// scan probes the flaw's server. change may alter the plan further.
func (f flaw) scan(t *testing.T, change func(*probe.Plan)) *capture.Capture {
	t.Helper()
	plan := planFor(serve(t, ref.New(f.policy)), f.policy)
	for _, edit := range []func(*probe.Plan){f.plan, change} {
		if edit != nil {
			edit(&plan)
		}
	}
	c := checks.Run(t.Context(), plan)
	c.Server.Kind = capture.RunningURL
	return c
}

func (f flaw) wantFound(t *testing.T, c *capture.Capture) {
	t.Helper()
	access := func(way string) rules.Access {
		if strings.Contains(f.reach, way) {
			return rules.Open
		}
		return rules.Closed
	}
	want := rules.Reach{
		Rebinding: access("rebinding"), CORS: access("cors"), BlindPOST: access("blind"), WebSocket: access("socket"),
	}
	if c.Deployment != capture.Local {
		want.Rebinding = rules.NotTried
	}
	if reach := wantFired(t, c, f.fires); reach != want {
		t.Errorf("reach = %v, want %v", reach, want)
	}
}

func TestOneFlawAtATime(t *testing.T) {
	for _, f := range flaws {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			c := f.scan(t, nil)
			f.wantFound(t, c)
			wantOnlyDeclaredProbesRead(t, c)
		})
	}
}

// wantOnlyDeclaredProbesRead catches a rule that asks for a probe which it has not declared, and so never sees.
func wantOnlyDeclaredProbesRead(t *testing.T, c *capture.Capture) {
	t.Helper()
	for _, rule := range checks.Catalog() {
		seeingAll := rule
		seeingAll.ReadsAll = true
		if declared, all := rule.Apply(c), seeingAll.Apply(c); declared.Status != all.Status {
			t.Errorf("%s is %s on the probes that it declares, and %s on all", rule.ID, declared.Status, all.Status)
		}
	}
}

func TestOneFlawOnTwelveEndpoints(t *testing.T) {
	for _, f := range flaws {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			f.policy.Routes, f.policy.Modern = []string{"/v1/mcp", "/v2/mcp"}, true
			// A second era would undo these two: it needs no session id, and is declared.
			if slices.Contains(f.policy.Flaws, ref.HidesSessionID) || slices.Contains(f.policy.Flaws, ref.UndeclaredModern) {
				f.policy.Routes, f.policy.Modern = append(f.policy.Routes, "/api/mcp", "/mcp/oauth", "/stream"), false
			}
			c := f.scan(t, func(p *probe.Plan) {
				p.Stress = f.fires == "" || f.needsStress()
				// Another spelling of the address stands for a second one, as a container has.
				p.Addresses = append(p.Addresses, strings.Replace(p.Addresses[0], "127.0.0.1", "[::ffff:127.0.0.1]", 1))
			})
			if len(c.Endpoints) < 12 && c.Outage == nil {
				t.Errorf("only %d endpoints were found", len(c.Endpoints))
			}
			f.wantFound(t, c)
		})
	}
}

// needsStress reports whether the flaw fires a rule that has a stress probe. Those probes take most of a scan's time.
func (f flaw) needsStress() bool {
	return slices.ContainsFunc(strings.Fields(f.fires), func(id string) bool {
		rule, _ := checks.Lookup(id)
		return slices.ContainsFunc(rule.Needs, func(p *probe.Probe) bool { return p.Cost&probe.Stress != 0 })
	})
}

package chromium

import (
	"net"
	"strconv"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks"
	"github.com/rampart/rampart/internal/probe"
	ref "github.com/rampart/rampart/internal/refserver"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/test/testbed"
)

// agree has both rampart and the browser try the server.
func (b *browser) agree(t *testing.T, address string, plan probe.Plan) {
	t.Helper()
	plan.Addresses, plan.Scheme, plan.Deployment = []string{address}, "http", capture.Local
	c := checks.Run(t.Context(), plan)
	otherAPI, _ := checks.Lookup("ROUTE04")
	predicted := outcome{checks.Reach(c), otherAPI.Apply(c).Status == rules.Fail}
	cookie := ""
	if plan.TokenHeader == "Cookie" {
		cookie = plan.Token
	}
	achieved := b.attack(t, address, cookie, strings.Contains(t.Name(), "WebSocket") || predicted.WebSocket != rules.Closed)
	if predicted != achieved {
		t.Errorf("rampart says %+v, the browser achieved %+v", predicted, achieved)
	}
}

func TestReferencePolicies(t *testing.T) {
	var (
		open      = ref.Policy{}
		stateless = ref.Policy{Stateless: true, Modern: true}
		sse       = ref.Policy{SSE: true}
		api       = ref.Policy{API: true}
		socket    = ref.Policy{MCPSocket: true}
		cookie    = ref.Policy{Tokens: []string{ref.DemoToken}, Cookie: true, Stateless: true}
	)
	b := startBrowser(t)
	for name, policy := range map[string]ref.Policy{
		"hardened":                     ref.Hardened(),
		"vulnerable":                   ref.Vulnerable(),
		"sound without a token":        sse,
		"token and nothing else":       ref.Hardened().With(ref.NoGuard, ref.WildcardCORS, ref.AnyMediaType),
		"no guard":                     open.With(ref.NoGuard),
		"no guard on SSE":              sse.With(ref.UnguardedSSE),
		"any Host":                     open.With(ref.AnyHost),
		"any Origin":                   open.With(ref.AnyOrigin),
		"Origin compared with Host":    open.With(ref.OriginEqualsHost),
		"allowlist by prefix":          open.With(ref.PrefixAllowlist),
		"null trusted":                 open.With(ref.TrustsNullOrigin),
		"null trusted and any Host":    open.With(ref.TrustsNullOrigin, ref.AnyHost),
		"forwarded Host trusted":       open.With(ref.TrustsForwardedHost),
		"wildcard":                     open.With(ref.WildcardCORS),
		"wildcard with credentials":    open.With(ref.WildcardCORS, ref.CredentialedCORS),
		"wildcard, id hidden":          open.With(ref.WildcardCORS, ref.HidesSessionID),
		"wildcard, id optional":        open.With(ref.WildcardCORS, ref.HidesSessionID, ref.OptionalID),
		"wildcard on the stream":       sse.With(ref.WildcardOnStream),
		"wildcard on the stream, text": sse.With(ref.WildcardOnStream, ref.AnyOrigin, ref.AnyMediaType),
		"reflected":                    stateless.With(ref.ReflectedCORS),
		"reflected on SSE only":        sse.With(ref.ReflectedCORS, ref.HidesSessionID),
		"text, but sessions":           open.With(ref.AnyOrigin, ref.AnyMediaType),
		"text, id optional":            open.With(ref.AnyOrigin, ref.AnyMediaType, ref.OptionalID),
		"text, stateless":              stateless.With(ref.AnyOrigin, ref.AnyMediaType),
		"text from a look-alike":       stateless.With(ref.PrefixAllowlist, ref.AnyMediaType),
		"preflight only":               ref.Policy{Stateless: true}.With(ref.PreflightOnly),
		"preflight only, but sessions": open.With(ref.PreflightOnly),
		"guarded WebSocket":            socket,
		"WebSocket outside the guard":  socket.With(ref.UnguardedSocket),
		"WebSocket, any Origin":        socket.With(ref.AnyOrigin),
		"WebSocket, Origin is Host":    socket.With(ref.OriginEqualsHost),
		"WebSocket with a token":       ref.Policy{MCPSocket: true, Tokens: cookie.Tokens}.With(ref.NoGuard),
		"guarded API":                  api,
		"API, any Origin and no CORS":  api.With(ref.AnyOrigin),
		"API outside the guard":        api.With(ref.UnguardedAPI),
		"API with open CORS":           api.With(ref.OpenCORSOnAPI),
		"writes with open CORS":        api.With(ref.OpenCORSOnWrites),
		"API with a token":             ref.Policy{API: true, Tokens: cookie.Tokens}.With(ref.NoGuard, ref.WildcardCORS),
		"cookie, wildcard":             cookie.With(ref.WildcardCORS),
		"cookie, reflected":            cookie.With(ref.ReflectedCORS),
		"cookie, credentials":          cookie.With(ref.CredentialedCORS),
		"cookie, credentials with *":   cookie.With(ref.CredentialedCORS, ref.WildcardGrants),
		"cookie, text":                 cookie.With(ref.NoGuard, ref.AnyMediaType),
	} {
		t.Run(name, func(t *testing.T) {
			plan := probe.Plan{Paths: []string{"/mcp"}}
			if policy.Cookie {
				plan.TokenHeader, plan.Token = "Cookie", "session="+ref.DemoToken
			} else if policy.Tokens != nil {
				plan.Token = ref.DemoToken
			}
			b.agree(t, serve(t, ref.New(policy)).Host, plan)
		})
	}
}

func TestRealServers(t *testing.T) {
	b := startBrowser(t)
	for _, f := range testbed.All() {
		if !f.Wildcard() {
			t.Run(f.Name, func(t *testing.T) {
				b.agree(t, f.Require(t).Serve(t).Address.String(), probe.Plan{Paths: []string{f.Path}, Token: f.Token})
			})
		}
	}
}

func TestRealServersOnEveryInterface(t *testing.T) {
	testbed.Isolated(t, func(t *testing.T) {
		b := startBrowser(t)
		for _, f := range testbed.All() {
			if f.Wildcard() {
				t.Run(f.Name, func(t *testing.T) {
					loopback := f.Require(t).Serve(t).Address
					published := net.JoinHostPort(testbed.OwnAddress, strconv.Itoa(int(loopback.Port())))
					for _, address := range []string{loopback.String(), published} {
						b.agree(t, address, probe.Plan{Paths: []string{f.Path}})
					}
				})
			}
		}
	})
}

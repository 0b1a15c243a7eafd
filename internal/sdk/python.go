package sdk

import (
	"fmt"
	"slices"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/source/syntax"
)

const (
	securitySettings = "TransportSecuritySettings"
	guardSwitch      = "enable_dns_rebinding_protection"
	ownVersion       = "_mcp_server.version"
)

func pythonSDK() SDK {
	direct := []string{"security_settings"}
	return SDK{
		ID: "python", Title: "mcp", Language: syntax.Python,
		Package: "mcp",
		Imports: []string{"mcp.server"},
		Markers: append(aroundASGI(),
			builds("SseServerTransport", sse, direct...),
			builds("StreamableHTTPSessionManager", sessions, direct...),
			builds("StreamableHTTPServerTransport", sessions, direct...),
			builds("FastMCP", sessionsAndSSE, "host", "transport_security", "version"),
		),
		advisories: pythonAdvisories(),
		explain:    explainPythonSDK,
		remedies: []remedy{
			guardRemedy("with either FastMCP", uses("FastMCP"), fastMCPGuard),
			asgiGuard(), pythonAudience(), starletteCORS(), asgiBodyLimit(),
		},
	}
}

func explainPythonSDK(s facts) string {
	argument := "security_settings"
	if s.Name == "FastMCP" {
		argument = "transport_security"
	}
	settings, _ := s.site(securitySettings)
	host := s.Settings["host"]
	passesNone := fmt.Sprintf("%s passes no `%s`, and %s ", cite(s.Site), argument, s.release())
	switch passed := s.Settings[argument]; {
	case !s.about(guardTopics...):
		return ""
	case settings.Settings[guardSwitch] == capture.Off:
		return turnsOff(settings, guardSwitch+"=False")
	case s.Spread || passed != "" && passed != capture.Unset:
		return ""
	case s.Name != "FastMCP":
		return passesNone + "never guards a transport that is built directly without them."
	case s.before("1.23.0"):
		return passesNone + "guards nothing by itself."
	case host != "" && !host.Loopback():
		return passesNone + "only guards loopback hosts by itself."
	case s.version() == "":
		return passesNone + "before 1.23.0 guards nothing by itself."
	}
	return ""
}

// pythonSDK2 has no snippet that depends on the SDK, since the test bed has no 2.x to prove one on.
func pythonSDK2() SDK {
	return SDK{
		ID: "python-2", Title: "mcp", Language: syntax.Python,
		Package: "mcp",
		Imports: []string{"mcp.server.mcpserver", "import MCPServer"},
		Markers: slices.Concat(aroundASGI(), runs("run"), []Marker{
			{Role: capture.BuildsTransport, Name: "streamable_http_app", Eras: streamable},
			{Role: capture.BuildsTransport, Name: "sse_app", Eras: sse},
			builds("MCPServer", nil),
		}),
		advisories: pythonAdvisories(),
		remedies:   []remedy{asgiGuard(), pythonAudience(), starletteCORS()},
	}
}

func pythonAdvisories() []advisory {
	const bodies, endless = "a body is read whatever its size", "sessions have no expiry or limit"
	const audience = "a token's audience is not checked"
	return []advisory{
		{"CVE-2025-53366", "mcp", "", "1.9.4", "one invalid request stops the server", []Topic{Crash}},
		{"CVE-2025-53365", "mcp", "", "1.10.0", "a dropped connection stops the server", []Topic{Crash}},
		{"CVE-2025-66416", "mcp", "", "1.23.0", "the rebinding guard is off by default", nil},
		{"CVE-2026-52869", "mcp", "", "1.27.2", "a session is not tied to its caller", []Topic{SessionOwner}},
		{"CVE-2026-109527", "mcp", "", "1.29.1", bodies, []Topic{BodySize}},
		{"CVE-2026-109527", "mcp", "2.0.0a1", "2.1.0", bodies, []Topic{BodySize}},
		{"CVE-2026-59951", "mcp", "1.8.0", "1.30.0", endless, nil},
		{"CVE-2026-59951", "mcp", "2.0.0a1", "2.2.0", endless, nil},
		{"CVE-2026-116684", "mcp", "1.10.0", "1.30.0", audience, nil},
		{"CVE-2026-116684", "mcp", "2.0.0", "2.2.0", audience, nil},
	}
}

func pythonFastMCP() SDK {
	return SDK{
		ID: "python-fastmcp", Title: "fastmcp", Language: syntax.Python,
		Package: "fastmcp", base: func(string) string { return "mcp" },
		Imports: []string{"from fastmcp", "import fastmcp"},
		Markers: slices.Concat(aroundASGI(), []Marker{
			{Role: capture.BuildsTransport, Name: "http_app"},
			{Role: capture.BuildsTransport, Name: "streamable_http_app", Eras: streamable},
			{Role: capture.BuildsTransport, Name: "sse_app", Eras: sse},
			{Role: capture.BuildsTransport, Name: "run_http_async"},
		}, runs("run"), runs("run_async"), []Marker{
			builds("FastMCP", nil),
		}),
		advisories: pythonAdvisories(),
		explain: func(s facts) string {
			switch {
			case !s.about(guardTopics...) || s.version() == "3.4.3": // the one release that guards by default
				return ""
			case s.before("3.4.3"):
				return s.because("checks neither Host nor Origin, whatever address it binds")
			default:
				return s.because("checks neither Host nor Origin unless `host_origin_protection` is set")
			}
		},
		remedies: []remedy{guardRemedy("with either FastMCP", nil, fastMCPGuard), {
			name: "Audience, with fastmcp's `JWTVerifier`", topics: []Topic{Audience}, when: uses("JWTVerifier"),
			fix:  "Pass `audience` to the verifier." + ownAudience,
			code: `audience="https://mcp.example.com/mcp",`,
		}, {
			name: "Audience, with fastmcp's introspection", topics: []Topic{Audience}, when: uses("IntrospectionTokenVerifier"),
			fix: "`IntrospectionTokenVerifier` never checks the audience, so use this class in its place." + ownAudience,
			code: `from fastmcp.server.auth.providers.introspection import IntrospectionTokenVerifier

class AudienceVerifier(IntrospectionTokenVerifier):
    async def verify_token(self, token):
        access = await super().verify_token(token)
        audience = access.claims.get("aud") if access else None
        audiences = audience if isinstance(audience, list) else [audience]
        return access if "https://mcp.example.com/mcp" in audiences else None`,
		}, {
			name: "Body size, with Python fastmcp", topics: []Topic{BodySize}, since: "2.3.2",
			fix:  "Read each body up to a limit: add `body_limit` to the `middleware` list of `run` or `http_app`.",
			code: "from starlette.middleware import Middleware\n" + limitBody + "body_limit = Middleware(limit_body)",
		}, pythonAudience(), starletteCORS()},
	}
}

// runs describes a method that picks its transport by an argument, which is stdio when there is none.
func runs(name string) []Marker {
	const literal = `(^|\btransport\s*=)\s*["']`
	return []Marker{
		{Role: capture.BuildsTransport, Name: name, With: literal + `(streamable-)?http["']`, Eras: streamable},
		{Role: capture.BuildsTransport, Name: name, With: literal + `sse["']`, Eras: sse},
		{Role: capture.BuildsTransport, Name: name, With: `(?s)\btransport\b.*\b(host|port)\s*=`, Without: literal},
		{Role: capture.BuildsTransport, Name: name, With: `\btransport\s*=`, Without: literal + `|^\s*[\w.]+\(`},
	}
}

func aroundASGI() []Marker {
	verifiers := []string{"JWTVerifier", "IntrospectionTokenVerifier", "StaticTokenVerifier"}
	proxies := []string{"OAuthProxy", "OIDCProxy"}
	return slices.Concat([]Marker{
		{Role: capture.GrantsCORS, Name: "CORSMiddleware", Then: `\s*[,(]`},
		corsHeader,
		{Role: capture.SetsUp, Name: securitySettings, Settings: []string{guardSwitch}, NeedsImport: true},
		{Role: capture.SetsUp, Name: ownVersion, Then: `\s*=`},
	},
		calls(capture.VerifiesTokens, append(verifiers, "jwt.decode")...),
		calls(capture.AuthorizesClients, append(proxies, "InMemoryOAuthProvider")...),
		calls(capture.Authenticates, slices.Concat([]string{"AuthSettings"}, verifiers, proxies)...),
		ownAuthentication(`headers(\.get\(|\[)b?["']`),
		[]Marker{
			{Role: capture.VerifiesTokens, Name: "verify_token", After: `def\s+`},
			{Role: capture.VerifiesTokens, Name: "OIDCProxy"},
			{Role: capture.AuthorizesClients, Name: "auth_server_provider", Then: `\s*=`, NeedsImport: true},
			{Role: capture.ParsesBodies, Name: "request.body", Common: true},
			{Role: capture.HandlesErrors, Name: "debug", After: `\b(Starlette|FastAPI)\([^()]*`, Then: `\s*=\s*True`},
			{Role: capture.HandlesErrors, Name: "exception_handler", With: `^\s*(Exception|500)\b`},
		})
}

// WithStatedVersion takes the version in a server's serverInfo as the SDK's, where the SDK puts its own there.
func WithStatedVersion(t capture.Transport, stated string) capture.Transport {
	s := factsOf(t)
	_, versioned := s.Settings["version"]
	overridden := versioned || s.Spread || uses(ownVersion)(s)
	couldBeSDKs := older("1.1", stated) && older(stated, "2.0.0a1")
	if s.sdk.ID != "python" || s.Name != "FastMCP" || overridden || !couldBeSDKs {
		return t
	}
	t.Packages = []capture.Package{{Name: "mcp", Version: stated, Installed: true, Location: s.locked("mcp").Location}}
	return t
}

var fastMCPGuard = guardUse{
	export: "guard_server", where: "guard the server before it runs or builds an app", line: "guard_server(mcp)",
}

func asgiGuard() remedy {
	return guardRemedy("with an ASGI app", nil, guardUse{where: "wrap the outermost app", line: "app = HostGuard(app)"})
}

func pythonAudience() remedy {
	return remedy{
		name: "Audience, with your own `verify_token`", topics: []Topic{Audience}, when: uses("verify_token"),
		fix: "In `verify_token`, check the token's claims, or the introspection reply, before accepting it." + ownAudience,
		code: `audience = claims.get("aud")
if "https://mcp.example.com/mcp" not in (audience if isinstance(audience, list) else [audience]):
    return None`,
	}
}

func starletteCORS() remedy {
	return remedy{
		name: "CORS, with Starlette", topics: []Topic{CORS}, when: uses("CORSMiddleware"),
		fix: "Give `CORSMiddleware` these arguments, naming the pages that may call the server, or remove it if there are none.",
		code: `allow_origins=["https://app.example.com"],
allow_methods=["GET", "POST", "DELETE"],
allow_headers=["Authorization", "Last-Event-ID", "Mcp-Method", "Mcp-Name", "Mcp-Protocol-Version", "Mcp-Session-Id"],
expose_headers=["Mcp-Session-Id"],`,
	}
}

func asgiBodyLimit() remedy {
	return remedy{
		name: "Body size, with an ASGI app", topics: []Topic{BodySize},
		fix: "Wrap the ASGI app in a limit, and serve that with `uvicorn.run`." +
			" With `FastMCP`, the app is `mcp.streamable_http_app()` or `mcp.sse_app()`.",
		code: limitBody + "app = limit_body(app)",
	}
}

// limitBody reads ahead. Starlette's own limit raises inside the SDK's handler, which answers a chunked body with 500.
const limitBody = `from starlette.responses import Response

def limit_body(app, limit=4 * 1024 * 1024):
    async def limited(scope, receive, send):
        body, last = bytearray(), {"more_body": True}
        while scope["type"] == "http" and last.get("more_body"):
            last = await receive()
            body += last.get("body", b"")
            if len(body) > limit:
                return await Response(status_code=413)(scope, receive, send)
        unread = [{**last, "body": bytes(body)}] if scope["type"] == "http" else []

        async def replay():
            return unread.pop() if unread else await receive()

        await app(scope, replay, send)

    return limited

`

package sdk

import (
	"fmt"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/source/syntax"
)

const (
	typeScript1Package = "@modelcontextprotocol/sdk"
	typeScript2Package = "@modelcontextprotocol/server"
)

func typeScript1() SDK {
	const pkg = typeScript1Package
	settings := []string{"enableDnsRebindingProtection"}
	return SDK{
		ID: "typescript-1", Title: pkg, Language: syntax.TypeScript,
		Package: pkg,
		Imports: []string{pkg + "/server"},
		Markers: append(aroundNode(),
			builds("StreamableHTTPServerTransport", sessions, settings...),
			builds("WebStandardStreamableHTTPServerTransport", sessions, settings...),
			builds("SSEServerTransport", sse, settings...),
		),
		advisories: typeScriptAdvisories(),
		explain:    explainTypeScript1,
		remedies:   nodeRemedies("1.32.0"),
	}
}

func explainTypeScript1(s facts) string {
	helper, helped := s.site(expressHelper)
	switch setting := s.Settings["enableDnsRebindingProtection"]; {
	case !s.about(guardTopics...):
		return explainExpress(s)
	case helped && s.about(Origin):
		return cite(helper) + " checks at most Host, never Origin."
	case helped:
		return explainHelper(s, helper, "allowedHosts")
	case setting == capture.Off:
		return turnsOff(s.Site, "enableDnsRebindingProtection")
	case setting != "" || s.Spread:
		return ""
	case s.before("1.24.0"):
		return s.because("checks neither Host nor Origin by default")
	default:
		return s.because("checks neither Host nor Origin there by default") +
			" Its Host check comes only with `createMcpExpressApp` or its middleware."
	}
}

func typeScript2() SDK {
	const pkg = typeScript2Package
	return SDK{
		ID: "typescript-2", Title: pkg, Language: syntax.TypeScript,
		Package: pkg,
		Imports: []string{pkg, "@modelcontextprotocol/node", "@modelcontextprotocol/express"},
		Markers: append(aroundNode(),
			builds("NodeStreamableHTTPServerTransport", sessions),
			builds("WebStandardStreamableHTTPServerTransport", sessions),
			builds("createMcpHandler", streamable),
			Marker{Role: capture.SetsUp, Name: "toNodeHandler", NeedsImport: true},
		),
		advisories: typeScriptAdvisories(),
		explain:    explainTypeScript2,
		remedies:   nodeRemedies("2.3.0"),
	}
}

func explainTypeScript2(s facts) string {
	helper, helped := s.site(expressHelper)
	switch {
	case !s.about(guardTopics...):
		return explainExpress(s)
	case !helped:
		return s.because("leaves Host and Origin to middleware in front of it")
	case s.about(Host):
		return explainHelper(s, helper, "allowedHosts")
	default:
		return explainHelper(s, helper, "allowedOrigins")
	}
}

func explainHelper(s facts, helper capture.Site, list string) string {
	host := helper.Settings["host"]
	if helper.Spread || helper.Settings[list] != "" || host == "" || host.Loopback() {
		return ""
	}
	return fmt.Sprintf("%s passes no `%s`, and %s only guards loopback hosts by itself.", cite(helper), list, s.release())
}

func explainExpress(s facts) string {
	app, _ := s.inRole(capture.HandlesErrors)
	if s.about(ErrorPages) && (app.Name == expressHelper || app.Name == "express") {
		return cite(app) + " makes an Express app, whose default error page shows the stack unless `NODE_ENV` is `production`."
	}
	return ""
}

func npmFastMCP() SDK {
	return SDK{
		ID: "npm-fastmcp", Title: "fastmcp", Language: syntax.TypeScript,
		Package: "fastmcp",
		Imports: []string{`"fastmcp"`, `'fastmcp'`},
		Markers: append([]Marker{
			{Role: capture.BuildsTransport, Name: "transportType", Then: `\s*:\s*["'](httpStream|sse)["']`},
			{Role: capture.BuildsTransport, Name: "httpStream", Then: `\s*:\s*\{`},
			builds("FastMCP", nil),
			{Role: capture.GrantsCORS, Name: "cors", Then: `\s*:`},
			{Role: capture.Authenticates, Name: "authenticate", Then: `\s*[:(,]`, NeedsImport: true},
		}, nodeTokens()...),
		explain: func(s facts) string {
			_, configured := s.inRole(capture.GrantsCORS)
			switch {
			case s.about(guardTopics...):
				return s.because("checks neither Host nor Origin by itself")
			case s.about(CORS) && !configured:
				return s.because("admits every origin unless `httpStream.cors` is set")
			}
			return ""
		},
		remedies: []remedy{guardRemedy("with npm fastmcp", nil, guardUse{
			where: "guard every server before the start, since fastmcp hides its own. `Server` is that of `node:net`",
			line:  "guardServer(Server.prototype);",
		}), joseAudience(), {
			name: "CORS, with npm fastmcp", topics: []Topic{CORS}, since: "4.3.0",
			fix:  "Name the pages that may call the server in `httpStream`, or set `cors: false` if there are none.",
			code: `cors: { origin: ["https://app.example.com"], credentials: false },`,
		}},
	}
}

// mcpHandler is Vercel's adapter for Next.js.
func mcpHandler() SDK {
	return SDK{
		ID: "mcp-handler", Title: "mcp-handler", Language: syntax.TypeScript,
		Package: "mcp-handler",
		base: func(version string) string {
			if older(version, "2.0.0-0") {
				return typeScript1Package
			}
			return typeScript2Package
		},
		Imports: []string{`"mcp-handler"`, `'mcp-handler'`, "@vercel/mcp-adapter"},
		Markers: append(aroundNode(),
			builds("createMcpHandler", nil),
			Marker{Role: capture.Authenticates, Name: "withMcpAuth", NeedsImport: true},
			Marker{Role: capture.Authenticates, Name: "experimental_withMcpAuth", NeedsImport: true},
		),
		advisories: typeScriptAdvisories(),
		remedies:   []remedy{fetchGuard(), joseAudience()},
	}
}

func typeScriptAdvisories() []advisory {
	const v1, v2 = typeScript1Package, typeScript2Package
	const memory, audience = "validating a body can exhaust memory", "a token's audience is not checked"
	return []advisory{
		{"CVE-2025-66414", v1, "", "1.24.0", "the rebinding guard is off by default", nil},
		{"CVE-2026-25536", v1, "1.10.0", "1.26.0", "a shared transport mixes up clients' replies", nil},
		{"GHSA-f897-62hf-6gxq", v1, "1.10.0", "1.30.1", "bodies and batches have no limit", []Topic{BodySize, BatchSize}},
		{"CVE-2026-111768", v1, "1.3.0", "1.32.0", memory, nil},
		{"CVE-2026-111768", v2, "2.0.0", "2.3.0", memory, nil},
		{"CVE-2026-111771", v1, "1.6.0", "1.32.0", audience, nil},
		{"CVE-2026-111771", v2, "2.0.0", "2.3.0", audience, nil},
	}
}

package sdk

import (
	"fmt"

	"github.com/rampart/rampart/internal/capture"
)

const expressHelper = "createMcpExpressApp"

func typeScript1() SDK {
	const pkg = "@modelcontextprotocol/sdk"
	settings := []string{"enableDnsRebindingProtection"}
	return SDK{
		ID: "typescript-1", Title: pkg, Language: TypeScript,
		Packages: []string{pkg},
		Imports:  []string{pkg + "/server"},
		Markers: append(aroundNode(),
			Marker{Role: capture.BuildsTransport, Name: "StreamableHTTPServerTransport", Eras: streamable, Settings: settings},
			Marker{Role: capture.BuildsTransport, Name: "WebStandardStreamableHTTPServerTransport", Eras: streamable, Settings: settings},
			Marker{Role: capture.BuildsTransport, Name: "SSEServerTransport", Eras: sse, Settings: settings},
		),
		advisories: []advisory{
			{"CVE-2025-66414", pkg, "", "1.24.0", "the rebinding guard is off by default", nil},
			{"CVE-2026-25536", pkg, "1.10.0", "1.26.0", "a shared transport mixes up clients' replies", nil},
			{"GHSA-f897-62hf-6gxq", pkg, "1.10.0", "1.30.1", "bodies and batches have no limit", []Topic{BodySize, BatchSize}},
			{"CVE-2026-111768", pkg, "1.3.0", "1.32.0", "validating a body can exhaust memory", nil},
		},
		explain: explainTypeScript1,
		remedies: []remedy{{
			name: "Host and Origin, with the 1.x Express helper", topics: guardTopics, when: uses(expressHelper),
			fix: "Name the hosts, and check Origin before any route or CORS middleware." + ownNames,
			code: `const app = createMcpExpressApp({ allowedHosts: ["localhost", "127.0.0.1", "[::1]", "mcp.example.com"] });
app.use((req, res, next) => {
  const { origin } = req.headers;
  if (origin === undefined || ["https://app.example.com"].includes(origin)) next();
  else res.sendStatus(403);
});`,
		}, {
			name: "Host and Origin, with Express", topics: guardTopics, when: uses("express"),
			fix: "Check both headers before any route or CORS middleware." + ownNames,
			code: nodeAllowed + `
app.use((req, res, next) => (allowed(req.headers.host, req.headers.origin) ? next() : res.sendStatus(403)));`,
		}, {
			name: "Host and Origin, with any other HTTP server", topics: guardTopics,
			fix:  "Answer 403 to each request whose Host and Origin headers are not `allowed`, before it reaches the transport." + ownNames,
			code: nodeAllowed,
		}, expressCORS, expressErrors, expressBodyLimit},
	}
}

const nodeAllowed = `const hosts = ["localhost", "127.0.0.1", "[::1]", "mcp.example.com"];
const origins = ["https://app.example.com"];
const allowed = (host, origin) =>
  hosts.includes(host?.replace(/:\d+$/, "")) && (origin == null || origins.includes(origin));`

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
		return s.because("checks neither Host nor Origin there by default") + " Its Host check comes only with `createMcpExpressApp` or its middleware."
	}
}

func typeScript2() SDK {
	const pkg = "@modelcontextprotocol/server"
	return SDK{
		ID: "typescript-2", Title: pkg, Language: TypeScript,
		Packages: []string{pkg},
		Imports:  []string{pkg, "@modelcontextprotocol/node", "@modelcontextprotocol/express"},
		Markers: append(aroundNode(),
			Marker{Role: capture.BuildsTransport, Name: "NodeStreamableHTTPServerTransport", Eras: []capture.Era{capture.Streamable}},
			Marker{Role: capture.BuildsTransport, Name: "WebStandardStreamableHTTPServerTransport", Eras: []capture.Era{capture.Streamable}},
			Marker{Role: capture.BuildsTransport, Name: "createMcpHandler", Eras: streamable},
			Marker{Role: capture.SetsUp, Name: "toNodeHandler"},
		),
		advisories: []advisory{{"CVE-2026-111768", pkg, "2.0.0", "2.3.0", "validating a body can exhaust memory", nil}},
		explain:    explainTypeScript2,
		remedies: []remedy{{
			name: "Host and Origin, with the 2.x Express helper", topics: guardTopics, when: uses(expressHelper),
			fix: "Name the hosts, and the hosts of the pages that may call the server." + ownNames,
			code: `const app = createMcpExpressApp({
  allowedHosts: ["localhost", "127.0.0.1", "[::1]", "mcp.example.com"],
  allowedOrigins: ["app.example.com"],
});`,
		}, {
			name: "Host and Origin, on Node", topics: guardTopics, when: uses("toNodeHandler", "NodeStreamableHTTPServerTransport"),
			fix: "Hand a request on only if `admitted(req, res)`, which answers the others with 403." + ownNames,
			code: `import { hostHeaderValidation, originValidation } from "@modelcontextprotocol/node";

const knownHost = hostHeaderValidation(["localhost", "127.0.0.1", "[::1]", "mcp.example.com"]);
const knownOrigin = originValidation(["app.example.com"]);
const admitted = (req, res) => knownHost(req, res) && knownOrigin(req, res);`,
		}, {
			name: "Host and Origin, in a fetch handler", topics: guardTopics,
			fix: "Answer with `refusal(request)` when there is one, before the request reaches the handler." + ownNames,
			code: `import { hostHeaderValidationResponse, originValidationResponse } from "@modelcontextprotocol/server";

const refusal = (request) =>
  hostHeaderValidationResponse(request, ["localhost", "127.0.0.1", "[::1]", "mcp.example.com"]) ??
  originValidationResponse(request, ["app.example.com"]);`,
		}, expressCORS, expressErrors, expressBodyLimit},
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
	if host := helper.Settings["host"]; helper.Spread || helper.Settings[list] != "" || host == "" || host.Loopback() {
		return ""
	}
	return fmt.Sprintf("%s passes no `%s`, and %s only guards loopback hosts by itself.", cite(helper), list, s.release())
}

func explainExpress(s facts) string {
	for _, name := range []string{expressHelper, "express"} {
		if app, ok := s.site(name); ok && s.about(ErrorPages) {
			return cite(app) + " makes an Express app, whose default error page shows the stack unless `NODE_ENV` is `production`."
		}
	}
	return ""
}

func npmFastMCP() SDK {
	return SDK{
		ID: "npm-fastmcp", Title: "fastmcp", Language: TypeScript,
		Packages: []string{"fastmcp"},
		Imports:  []string{`"fastmcp"`, `'fastmcp'`},
		Markers: []Marker{
			{Role: capture.BuildsTransport, Name: "transportType", Then: `\s*:\s*["'](httpStream|sse)["']`, Anywhere: true},
			{Role: capture.BuildsTransport, Name: "httpStream", Then: `\s*:\s*\{`, Anywhere: true},
			{Role: capture.BuildsTransport, Name: "FastMCP"},
			{Role: capture.GrantsCORS, Name: "cors", Then: `\s*:`, Anywhere: true},
		},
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
		remedies: []remedy{{
			name: "Host and Origin, with npm fastmcp", topics: guardTopics, since: "4.3.0",
			fix: "Check both headers in `authenticate`, ahead of any token check that is there." +
				" Update fastmcp's `mcp-proxy` to 6.11.8 or later, since older ones call it for only some requests." + ownNames,
			code: nodeAllowed + `
const server = new FastMCP({
  ...,
  authenticate: async ({ headers }) => {
    if (!allowed(headers.host, headers.origin)) throw new Response(null, { status: 403 });
    return {};
  },
});`,
		}, {
			name: "CORS, with npm fastmcp", topics: []Topic{CORS}, since: "4.3.0",
			fix:  "Name the pages that may call the server, or set `cors: false` if there are none.",
			code: `httpStream: { ..., cors: { origin: ["https://app.example.com"], credentials: false } }`,
		}},
	}
}

func aroundNode() []Marker {
	return []Marker{
		{Role: capture.GrantsCORS, Name: "cors", Anywhere: true},
		corsHeader,
		{Role: capture.IssuesIDs, Name: "sessionIdGenerator", Then: `\s*[:,(}]`, Eras: streamable},
		{Role: capture.SetsUp, Name: expressHelper, Settings: []string{"host", "allowedHosts", "allowedOrigins"}},
		{Role: capture.SetsUp, Name: "express", Anywhere: true},
	}
}

var expressCORS = remedy{
	name: "CORS, with Express", topics: []Topic{CORS},
	when: func(s facts) bool { return uses("cors")(s) && uses("express", expressHelper)(s) },
	fix:  "Name the pages that may call the server, or remove the middleware if there are none.",
	code: `app.use(cors({ origin: ["https://app.example.com"], exposedHeaders: ["Mcp-Session-Id"] }));`,
}

var expressErrors = remedy{
	name: "Stack traces, with Express", topics: []Topic{ErrorPages}, when: uses("express", expressHelper),
	fix: "Add an error handler after the last route.",
	code: `app.use((error, req, res, next) => {
  if (res.headersSent) return next(error);
  const status = error.status ?? 500;
  if (status >= 500) console.error(error);
  res.sendStatus(status);
});`,
}

var expressBodyLimit = remedy{
	name: "Body size, with Express", topics: []Topic{BodySize}, when: uses("express"),
	fix:  "Parse bodies with a limit, in place of any other parser, and give `req.body` to the transport.",
	code: `app.use(express.json({ limit: "4mb" }));`,
}

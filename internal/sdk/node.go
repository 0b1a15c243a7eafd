package sdk

import (
	"slices"

	"github.com/rampart/rampart/internal/capture"
)

const expressHelper = "createMcpExpressApp"

// aroundNode describes what surrounds a transport on Node, whichever SDK builds it.
func aroundNode() []Marker {
	const errorHandler = `^\s*(async\s*)?(function\s*\w*)?\(\s*_?(e|err|error)\b[^,]*,[^,]*,[^,]*,`
	helperSettings := []string{"host", "allowedHosts", "allowedOrigins"}
	return slices.Concat([]Marker{
		{Role: capture.GrantsCORS, Name: "cors"},
		corsHeader,
		{Role: capture.IssuesIDs, Name: "sessionIdGenerator", Then: `\s*[:,(}]`, Eras: streamable, NeedsImport: true},
		{Role: capture.HandlesErrors, Name: "app.use", With: errorHandler},
	},
		calls(capture.HandlesErrors, "setErrorHandler", "app.onError", "express"),
		calls(capture.ParsesBodies, "express.json", "bodyParser.json", "express.raw", "express.text"),
		[]Marker{
			{Role: capture.HandlesErrors, Name: expressHelper, Settings: helperSettings, NeedsImport: true},
			{Role: capture.ParsesBodies, Name: expressHelper, Settings: helperSettings, NeedsImport: true},
		},
		calls(capture.AuthorizesClients, "mcpAuthRouter"),
		nodeTokens())
}

func nodeTokens() []Marker {
	return slices.Concat(
		calls(capture.Authenticates, "requireBearerAuth", "bearerAuth"),
		[]Marker{
			{Role: capture.Authenticates, Name: "authorization", After: `\b(req|request)\.headers\??\.`, Then: `\b|\W`},
		},
		ownAuthentication(`\b(req|request)\.(headers\[|headers\.get\(|header\(|get\()["']`),
		calls(capture.VerifiesTokens, "jwtVerify", "jwt.verify", "JWKSVerifier"),
		[]Marker{
			{Role: capture.VerifiesTokens, Name: "verifyAccessToken", After: `(async|[{,])\s*`, Then: `\s*[(:]`},
		},
	)
}

// nodeRemedies suit both versions of the official SDK, which checks an audience from the given release on.
func nodeRemedies(checksAudience string) []remedy {
	onNode := uses("express", expressHelper, "toNodeHandler",
		"StreamableHTTPServerTransport", "NodeStreamableHTTPServerTransport", "SSEServerTransport")
	return []remedy{
		guardRemedy("on Node", onNode, guardUse{where: "wrap the HTTP server", line: "guardServer(app.listen(port));"}),
		fetchGuard(), joseAudience(),
		{
			name: "Audience, with `requireBearerAuth`", topics: []Topic{Audience},
			when: uses("requireBearerAuth"), since: checksAudience,
			fix: "Add this option to `requireBearerAuth`, and have `verifyAccessToken` return the token's audience as `resource`, a `URL`." +
				ownAudience,
			code: `expectedResource: new URL("https://mcp.example.com/mcp"),`,
		},
		expressCORS(), expressErrors(), expressBodyLimit(),
	}
}

func fetchGuard() remedy {
	return guardRemedy("in a fetch handler", nil, guardUse{
		export: "refusal", where: "start the outermost handler (in Next.js, the middleware) with",
		line: `const reason = refusal(request.headers.get("host"), request.headers.get("origin"));` +
			` if (reason) return new Response(reason, { status: 403 });`,
	})
}

func joseAudience() remedy {
	return remedy{
		name: "Audience, with jose", topics: []Topic{Audience}, when: uses("jwtVerify"),
		fix:  "Pass `audience` to `jwtVerify`." + ownAudience,
		code: `audience: "https://mcp.example.com/mcp",`,
	}
}

func expressCORS() remedy {
	return remedy{
		name: "CORS, with Express", topics: []Topic{CORS},
		when: func(s facts) bool { return uses("cors")(s) && uses("express", expressHelper)(s) },
		fix:  "Name the pages that may call the server, or remove the middleware if there are none.",
		code: `app.use(cors({ origin: ["https://app.example.com"], exposedHeaders: ["Mcp-Session-Id"] }));`,
	}
}

func expressErrors() remedy {
	return remedy{
		name: "Stack traces, with Express", topics: []Topic{ErrorPages}, when: uses("express", expressHelper),
		fix: "Add an error handler after the last route.",
		code: `app.use((error, req, res, next) => {
  if (res.headersSent) return next(error);
  const status = error.status ?? 500;
  if (status >= 500) console.error(error);
  res.sendStatus(status);
});`,
		typed: `import type { ErrorRequestHandler } from "express";

const hideErrors: ErrorRequestHandler = (error, _req, res, next) => {
  if (res.headersSent) return next(error);
  const status = error.status ?? 500;
  if (status >= 500) console.error(error);
  res.sendStatus(status);
};
app.use(hideErrors);`,
	}
}

func expressBodyLimit() remedy {
	return remedy{
		name: "Body size, with Express", topics: []Topic{BodySize}, when: uses("express"),
		fix:  "Parse bodies with a limit, in place of any other parser, and give `req.body` to the transport.",
		code: `app.use(express.json({ limit: "4mb" }));`,
	}
}

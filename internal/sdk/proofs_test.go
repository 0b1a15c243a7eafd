package sdk_test

import "slices"

// code stands, in a proof's edits, for what the report shows: the snippet, less its imports in Go.
// For the guard, it is the line that uses it.
const code = "<code>"

// An edit replaces text that is in a source file exactly once.
type edit struct{ from, to string }

// A proof is a real server that fails a rule, and the edits that put the snippet in as its advice says.
type proof struct {
	snippet, fixture, rule string
	// spoil gives the fixture the flaw, where its defaults lack it.
	spoil []edit
	apply []edit
}

const (
	mcpRun    = `mcp.run(transport="streamable-http")`
	listen    = `app.listen(Number(process.env.PORT), "0.0.0.0");`
	ifMain    = "if __name__"
	helperApp = "const app = createMcpExpressApp();"
)

func guardProofs() []proof {
	const in = "Host and Origin, "
	goListener := []edit{
		{
			`log.Fatal(http.ListenAndServe("0.0.0.0:"+os.Getenv("PORT"), nil))`,
			`addr, mux := ":"+os.Getenv("PORT"), http.DefaultServeMux` + "\nlog.Fatal(" + code + ")",
		},
	}
	ownGoListener := []edit{
		{`log.Fatal(server.NewStreamableHTTPServer(s).Start("0.0.0.0:" + os.Getenv("PORT")))`,
			"http.Handle(\"/mcp\", server.NewStreamableHTTPServer(s))\n" + goListener[0].from},
		{`"log"`, `"log"; "net/http"`},
	}
	express := []edit{{listen, "const port = Number(process.env.PORT);\n" + code}}
	plainNode := []edit{
		{"createServer(", "const app = createServer("},
		{`}).listen(Number(process.env.PORT), "0.0.0.0");`, "});\n" + express[0].to},
	}
	python := []edit{{ifMain, code + "\n" + ifMain}}
	return []proof{
		{in + "in Go", "go-sdk-1.3.1", "RBND02", nil, goListener},
		{in + "in Go", "go-sdk-1.4.0-stateless", "CORS05", nil, goListener},
		{in + "in Go", "go-sdk-1.9.1-sse", "RBND02", nil, goListener},
		{in + "in Go", "mcp-go-1.10.0", "RBND02", ownGoListener, goListener},
		{in + "on Node", "ts-1.23-express", "RBND02", nil, express},
		{in + "on Node", "ts-1.32-cors", "RBND01", nil, express},
		{in + "on Node", "ts-1.32-createapp", "RBND06", nil, express},
		{in + "on Node", "ts-1.32-node", "RBND02", nil, plainNode},
		{in + "on Node", "ts-v2-express", "RBND02", []edit{{"App();", `App({ host: "0.0.0.0" });`}}, express},
		{
			in + "in a fetch handler", "ts-v2-fetch", "RBND02", nil,
			[]edit{{"handler.fetch(request);", "{ " + code + " return handler.fetch(request); };"}},
		},
		{in + "with npm fastmcp", "npm-fastmcp-4.20", "RBND02", nil,
			[]edit{{"await server.start", "import { Server } from \"node:net\";\n" + code + "\nawait server.start"}}},
		{in + "with either FastMCP", "py-mcp-1.19", "RBND02", nil, python},
		{in + "with either FastMCP", "py-mcp-1.28-sse", "RBND01", nil, python},
		{in + "with either FastMCP", "py-fastmcp-3.1", "RBND02", nil, python},
		{in + "with an ASGI app", "py-mcp-1.28-direct-sse", "RBND02", nil, python},
		{in + "with an ASGI app", "py-mcp-1.28-direct", "RBND02", nil, python},
	}
}

func proofs() []proof {
	const (
		goHandler = "mcp.NewStreamableHTTPHandler(get, nil)"
		wideOpen  = `allow_origins=["*"], allow_methods=["*"], allow_headers=["*"], expose_headers=["*"]`
	)
	ownUvicorn := edit{"if __name__ == \"__main__\":\n    " + mcpRun, "import uvicorn\napp = mcp.streamable_http_app()\n" +
		`uvicorn.run(app, host="0.0.0.0", port=mcp.settings.port)`}

	return slices.Concat(guardProofs(), []proof{
		{
			"Body size in Go", "go-sdk-1.4.1", "LIMIT01", nil,
			[]edit{
				{`http.Handle("/mcp", ` + goHandler, "handler := " + goHandler + "\n" + `http.Handle("/mcp", ` + code},
			},
		},
		{
			"Stateless servers", "go-sdk-1.4.0-stateless", "SESS06", nil,
			[]edit{{`"1.0.0"}, nil)`, `"1.0.0"}, &mcp.ServerOptions{` + code + "})"}},
		},
		{"Sessions", "mcp-go-1.10.0", "SESS05", nil, []edit{{"HTTPServer(s)", "HTTPServer(s, " + code + ")"}}},

		{
			"CORS, with Express", "ts-1.32-cors", "CORS01", nil,
			[]edit{{`app.use(cors({ exposedHeaders: ["Mcp-Session-Id"] }));`, code}},
		},
		{"Stack traces, with Express", "ts-1.23-express", "XPORT04", nil, []edit{{listen, code + "\n" + listen}}},
		{"Stack traces, with Express", "ts-v2-express", "XPORT04", nil, []edit{{listen, code + "\n" + listen}}},
		{"Body size, with Express", "ts-1.23-express", "LIMIT01",
			[]edit{{"express.json()", `express.json({ limit: "50mb" })`}}, []edit{{`app.use(express.json({ limit: "50mb" }));`, code}}},
		{"CORS, with npm fastmcp", "npm-fastmcp-4.20", "CORS01", nil, []edit{{"httpStream: {", "httpStream: { " + code}}},

		{
			"Body size, with an ASGI app", "py-mcp-1.28", "LIMIT01", nil,
			[]edit{ownUvicorn, {"uvicorn.run", code + "\nuvicorn.run"}},
		},
		{"Body size, with an ASGI app", "py-mcp-1.28-direct-sse", "LIMIT01", nil, []edit{{ifMain, code + "\n" + ifMain}}},
		{"CORS, with Starlette", "py-mcp-1.28", "CORS01",
			[]edit{
				ownUvicorn,
				{
					"uvicorn.run",
					"from starlette.middleware.cors import CORSMiddleware\napp.add_middleware(CORSMiddleware, " +
						wideOpen + ")\nuvicorn.run",
				},
			},
			[]edit{{wideOpen, code}}},
		{"Body size, with Python fastmcp", "py-fastmcp-3.1", "LIMIT01", nil,
			[]edit{{ifMain, code + "\n" + ifMain}, {"show_banner=False", "show_banner=False, middleware=[body_limit]"}}},
	})
}

// audienceProofs are servers that take a token for any audience. They name no rule, since the test mints the tokens.
func audienceProofs() []proof {
	const nodeVerifier = `const verifier = { async verifyAccessToken(token) {
  const reply = await fetch(process.env.INTROSPECTION_URL, { method: "POST", body: new URLSearchParams({ token }) });
  const claims = await reply.json();
  return { token, clientId: claims.client_id, scopes: [], expiresAt: claims.exp };
} };
`
	const pythonVerifier = `import httpx
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings

class Verifier:
    async def verify_token(self, token):
        claims = httpx.post(os.environ["INTROSPECTION_URL"], data={"token": token}).json()
        return AccessToken(token=token, client_id=claims["client_id"], scopes=[])

settings = AuthSettings(issuer_url=os.environ["OIDC_ISSUER"], resource_server_url="http://localhost/mcp")
mcp = FastMCP(token_verifier=Verifier(), auth=settings, name=`
	bearer := func(module string) []edit {
		imported := `import { requireBearerAuth } from "@modelcontextprotocol/` + module + "\";\n"
		return []edit{{helperApp, imported + nodeVerifier + helperApp + "\napp.use(requireBearerAuth({ verifier }));"}}
	}
	expectResource := []edit{
		{"Auth({ verifier", "Auth({ " + code + " verifier"},
		{"scopes: [],", "scopes: [], resource: claims.aud && new URL(claims.aud),"},
	}
	const joseAudience, pythonAudience = "audience: process.env.OIDC_AUDIENCE", `audience=os.environ.get("OIDC_AUDIENCE"),`
	return []proof{
		{"Audience, with go-oidc", "go-sdk-oidc", "", nil,
			[]edit{{`&oidc.Config{ClientID: audience, SkipClientIDCheck: audience == ""})`, code + ")\n_ = audience"}}},
		{"Audience, with jose", "ts-jose", "", nil, []edit{{joseAudience, code}}},
		{
			"Audience, with `requireBearerAuth`", "ts-1.32-createapp", "",
			bearer("sdk/server/auth/middleware/bearerAuth.js"), expectResource,
		},
		{"Audience, with `requireBearerAuth`", "ts-v2-express", "", bearer("express"), expectResource},
		{"Audience, with fastmcp's `JWTVerifier`", "py-fastmcp-jwt", "", nil, []edit{{pythonAudience, code}}},
		{"Audience, with fastmcp's introspection", "py-fastmcp-introspection", "", nil,
			[]edit{{"verifier = IntrospectionTokenVerifier", code + "\nverifier = AudienceVerifier"}}},
		{"Audience, with your own `verify_token`", "py-mcp-1.28", "", []edit{{"mcp = FastMCP(", pythonVerifier}},
			[]edit{{"        return AccessToken", "        " + code + "\n        return AccessToken"}}},
	}
}

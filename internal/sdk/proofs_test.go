package sdk_test

// code stands, in a proof's edits, for the snippet that the report shows.
const code = "<code>"

// An edit replaces text that is in a source file exactly once. In a snippet that takes the
// place of a call or an object, "..." becomes what was between its brackets.
type edit struct{ from, to string }

// A proof is a real server that fails a rule, and the edits that put the snippet in as its advice says.
type proof struct {
	snippet, fixture, rule string
	// spoil gives the fixture the flaw, where its defaults lack it.
	spoil []edit
	apply []edit
}

func proofs() []proof {
	const (
		goHandler = "mcp.NewStreamableHTTPHandler(get, nil)"
		goSSE     = "mcp.NewSSEHandler(get, nil)"
		listen    = "app.listen("
		newApp    = "const app = express();\n"
		helperApp = "const app = createMcpExpressApp();"
		fastMCP   = `mcp = FastMCP("echo", host="0.0.0.0", port=int(os.environ["PORT"]))`
		mcpRun    = `mcp.run(transport="streamable-http")`
		fastRun   = `mcp.run(transport="http", host="0.0.0.0", port=int(os.environ["PORT"]), show_banner=False)`
		v2Guards  = "const hostOK = localhostHostValidation(), originOK = localhostOriginValidation();\n"
		v2Admit   = "if (hostOK(req, res) && originOK(req, res)) "
		wideOpen  = `allow_origins=["*"], allow_methods=["*"], allow_headers=["*"], expose_headers=["*"]`
	)
	goGuard := func(handler string) []edit {
		return []edit{{handler, "guard(" + handler + ")"}, {`"os"`, `"os"; "net/url"; "slices"`}, {"func main", code + "\nfunc main"}}
	}
	ownUvicorn := edit{"if __name__ == \"__main__\":\n    " + mcpRun, "import uvicorn\napp = mcp.streamable_http_app()\n" +
		`uvicorn.run(app, host="0.0.0.0", port=mcp.settings.port)`}
	atTopLevel := edit{"if __name__ == \"__main__\":\n    ", ""}

	return []proof{
		{"Host and Origin in Go", "go-sdk-1.3.1", "RBND02", nil, goGuard(goHandler)},
		{"Host and Origin in Go", "go-sdk-1.4.0-stateless", "CORS05", nil, goGuard("mcp.NewStreamableHTTPHandler(get, &mcp.StreamableHTTPOptions{Stateless: true})")},
		{"Host and Origin in Go", "go-sdk-1.9.1", "RBND02", nil, goGuard(goHandler)},
		{"Host and Origin in Go", "go-sdk-1.9.1-sse", "RBND02", nil, goGuard(goSSE)},
		{"Host and Origin in Go", "mcp-go-1.10.0", "RBND02", nil, append([]edit{
			{`log.Fatal(server.NewStreamableHTTPServer(s).Start("0.0.0.0:" + os.Getenv("PORT")))`,
				"http.Handle(\"/mcp\", server.NewStreamableHTTPServer(s))\nlog.Fatal(http.ListenAndServe(\":\"+os.Getenv(\"PORT\"), nil))"},
			{`"log"`, `"log"; "net/http"`},
		}, goGuard("server.NewStreamableHTTPServer(s)")...)},
		{"Body size in Go", "go-sdk-1.4.1", "LIMIT01", nil, []edit{{`http.Handle("/mcp", ` + goHandler, "handler := " + goHandler + "\n" + `http.Handle("/mcp", ` + code}}},
		{"Stateless servers", "go-sdk-1.4.0-stateless", "SESS05", nil, []edit{{`"1.0.0"}, nil)`, `"1.0.0"}, ` + code + ")"}}},
		{"Sessions", "mcp-go-1.10.0", "SESS05", nil, []edit{{"server.NewStreamableHTTPServer(s)", code}}},

		{"Host and Origin, with Express", "ts-1.23-express", "RBND02", nil, []edit{{newApp, newApp + code + "\n"}}},
		{"Host and Origin, with Express", "ts-1.32-cors", "RBND01", nil, []edit{{newApp, newApp + code + "\n"}}},
		{"Host and Origin, with the 1.x Express helper", "ts-1.32-createapp", "RBND06", nil, []edit{{helperApp, code}}},
		{"Host and Origin, with any other HTTP server", "ts-1.32-node", "RBND02", nil, []edit{{"createServer(async (req, res) => {",
			code + "\ncreateServer(async (req, res) => {\nif (!allowed(req.headers.host, req.headers.origin)) return res.writeHead(403).end();"}}},
		{"CORS, with Express", "ts-1.32-cors", "CORS01", nil, []edit{{`app.use(cors({ exposedHeaders: ["Mcp-Session-Id"] }));`, code}}},
		{"Stack traces, with Express", "ts-1.23-express", "XPORT04", nil, []edit{{listen, code + "\n" + listen}}},
		{"Stack traces, with Express", "ts-v2-express", "XPORT04", nil, []edit{{listen, code + "\n" + listen}}},
		{"Body size, with Express", "ts-1.23-express", "LIMIT01",
			[]edit{{"express.json()", `express.json({ limit: "50mb" })`}}, []edit{{`app.use(express.json({ limit: "50mb" }));`, code}}},
		{"Host and Origin, with the 2.x Express helper", "ts-v2-express", "RBND02",
			[]edit{{"App();", `App({ host: "0.0.0.0" });`}}, []edit{{`const app = createMcpExpressApp({ host: "0.0.0.0" });`, code}}},
		{"Host and Origin, on Node", "ts-v2-node", "RBND02",
			[]edit{{v2Guards, ""}, {v2Admit, ""}, {`, { legacy: "reject" }`, ""}},
			[]edit{{"createServer((", code + "\ncreateServer(("}, {"  handle(req", "  if (admitted(req, res)) handle(req"}}},
		{"Host and Origin, in a fetch handler", "ts-v2-fetch", "RBND02", nil,
			[]edit{{"const fetch = (request) => ", code + "\nconst fetch = (request) => refusal(request) ?? "}}},
		{"Host and Origin, with npm fastmcp", "npm-fastmcp-4.20", "RBND02", nil, []edit{{`const server = new FastMCP({ name: "echo", version: "1.0.0" });`, code}}},
		{"CORS, with npm fastmcp", "npm-fastmcp-4.20", "CORS01", nil, []edit{{`httpStream: { host: "0.0.0.0", port: Number(process.env.PORT) }`, code}}},

		{"Host and Origin, with `FastMCP`", "py-mcp-1.19", "RBND02", nil, []edit{{fastMCP, code}}},
		{"Host and Origin, with `FastMCP`", "py-mcp-1.28", "RBND02", nil, []edit{{fastMCP, code}}},
		{"Host and Origin, with `FastMCP`", "py-mcp-1.28-sse", "RBND01", nil, []edit{{fastMCP, code}}},
		{"Host and Origin, with `SseServerTransport`", "py-mcp-1.28-direct-sse", "RBND02", nil, []edit{{`sse = SseServerTransport("/messages/")`, code}}},
		{"Host and Origin, with `StreamableHTTPSessionManager`", "py-mcp-1.28-direct", "RBND02", nil, []edit{{`manager = StreamableHTTPSessionManager(app=server)`, code}}},
		{"Body size, with an ASGI app", "py-mcp-1.28", "LIMIT01", nil, []edit{ownUvicorn, {"uvicorn.run", code + "\nuvicorn.run"}}},
		{"Body size, with an ASGI app", "py-mcp-1.28-direct-sse", "LIMIT01", nil, []edit{{"if __name__", code + "\nif __name__"}}},
		{"CORS, with Starlette", "py-mcp-1.28", "CORS01",
			[]edit{ownUvicorn, {"uvicorn.run", "from starlette.middleware.cors import CORSMiddleware\napp.add_middleware(CORSMiddleware, " + wideOpen + ")\nuvicorn.run"}},
			[]edit{{wideOpen, code}}},
		{"Host and Origin, with Python fastmcp", "py-fastmcp-3.1", "RBND02", nil, []edit{atTopLevel, {fastRun, code}}},
		{"Body size, with Python fastmcp", "py-fastmcp-3.1", "LIMIT01", nil, []edit{atTopLevel, {fastRun, code}}},
	}
}

package source_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/sdk"
	"github.com/rampart/rampart/internal/source"
)

const (
	newTransport = "new StreamableHTTPServerTransport({})"
	twoGoSDKs    = "package main\nimport \"github.com/modelcontextprotocol/go-sdk/mcp\"\nimport \"github.com/mark3labs/mcp-go/server\"\n"
)

// adviceOn probes the routes, and asks for advice on a finding at the last.
func adviceOn(t *testing.T, files tree, run string, topic sdk.Topic, routes ...string) sdk.Advice {
	t.Helper()
	c := new(capture.Capture)
	var place capture.Place
	for _, route := range routes {
		place = capture.Place{Era: capture.Streamable, Route: route}
		c.Endpoints = append(c.Endpoints, &capture.Endpoint{Place: place})
	}
	c.Source = locate(t, files.write(t, t.TempDir()), source.Settings{Run: run}, c)
	return sdk.Advise(c, sdk.Finding{Topic: topic, Places: []capture.Place{place}})
}

func TestTheTransportIsChosenByTheRoute(t *testing.T) {
	const routes = "import { serve } from './z.js';\nconst app = express();\napp.post('/:name/mcp', other);\napp.post('/mcp', auth, serve);\n"
	const configured = twoGoSDKs +
		"func run(at string) {\nmux.Handle(at, wrapped)\nmux.Handle(at+\"/new\", official())\n}\n"
	const mark3, official = "var inner = server.NewStreamableHTTPServer(s)\n", "func official() any { return mcp.NewStreamableHTTPHandler(get, nil) }\n"
	const other, serve = "const other = () => " + newTransport + "\n", tsImport + "export function serve() { " +
		newTransport + " }\n"
	for name, test := range map[string]struct {
		files  tree
		routes string
	}{
		"in another file":  {tree{"a.ts": tsImport + routes + other, "z.ts": wanted(serve)}, "/mcp"},
		"with a parameter": {tree{"a.ts": tsImport + routes + wanted(other), "z.ts": serve}, "/mcp /x/mcp"},
		"a path from a setting": {
			tree{"a.go": configured + official + wanted(mark3) + "var wrapped = auth(inner)"}, "/mcp/new /mcp",
		},
		"below it, on a new SDK": {
			tree{"a.go": configured + wanted(official) + mark3 + "var wrapped = auth(inner)"}, "/mcp /mcp/new",
		},
		"among mounted ASGI apps": {
			tree{
				"a.py": "from fastmcp import FastMCP\na = one.http_app()\nb = two.http_app() ◀\napp.mount('/a', a)\napp.mount('/b', b)",
			},
			"/b/mcp",
		},
	} {
		got := adviceOn(t, test.files, "make", sdk.Host, strings.Fields(test.routes)...)
		if got.Location != test.files.marked() || strings.Contains(got.Explanation, "probably") {
			t.Errorf("%s: at %v, want %v. %s", name, got.Location, test.files.marked(), got.Explanation)
		}
	}
}

func TestTheTransportIsChosenByWhatTheEntryPointImports(t *testing.T) {
	node := tree{
		"package.json": `{"name":"tool","bin":"dist/cli.js","scripts":{"build":"tsc src/a.ts","start":"npm run serve","serve":"node dist/cli.js"}}`,
		"src/cli.ts":   "await import('./z/index.js')", "src/z/index.ts": "export * from './http.js'",
		"src/a.ts": tsServer, "src/z/http.ts": wanted(tsServer),
	}
	nameless := maps.Clone(node)
	nameless["package.json"] = `{"main":"dist/cli.js"}`
	python := tree{
		"pyproject.toml": "[project.scripts]\ntool = \"own.cli:main\"", "start.sh": "#!/bin/sh\n# python a.py\nexec tool \"$@\"",
		"src/own/__main__.py": "from .cli import main", "src/own/cli.py": "def main():\n    from own import z",
		"src/own/a.py": pyServer, "src/own/z.py": wanted(pyServer),
	}
	golang := tree{
		"go.mod": "module example.com/m/v2", "main.go": "package main\nimport \"example.com/m/v2/z\"",
		"a/a.go": goServer, "z/z.go": wanted(goServer),
	}
	for run, files := range map[string]tree{
		"npm run build && npm start": node, "npx tool": node, "node /app/dist/cli.js": node, "node .": nameless,
		"uv run tool": python, "python -m own": python, "uvicorn own.cli:app": python, "./start.sh": python,
		"go run .": golang, "go build -o ./a . && ./bin": golang,
	} {
		got := adviceOn(t, files, run, sdk.Host, "/mcp")
		if got.Location != files.marked() || strings.Contains(got.Explanation, "probably") {
			t.Errorf("%s: at %v, want %v. %s", run, got.Location, files.marked(), got.Explanation)
		}
	}
}

func TestDoubtIsStated(t *testing.T) {
	files := tree{
		"a.ts": tsImport + "const old = () => " + newTransport + "\napp.post('/mcp', () => flag ? old() : " +
			newTransport + ") ◀",
	}
	got := adviceOn(t, files, "node a.ts", sdk.Host, "/mcp")
	if got.Location != files.marked() || !strings.Contains(got.Explanation, "probably at `a.ts:3`") {
		t.Errorf("at %v: %s", got.Location, got.Explanation)
	}
}

func TestAFolderThatOnlyTheImagesCommandNamesIsRead(t *testing.T) {
	files := tree{"a.py": pyServer, "examples/b.py": wanted(pyServer)}
	project := open(t, files.write(t, t.TempDir()), started)
	project.Routes()
	c := probed("")
	c.Server.Command = []string{"python", "examples/b.py"}
	if got := project.Locate(c).Anchor; got != files.marked() {
		t.Errorf("found %v", got)
	}
}

func TestNoSDKIsCreditedThatTheRepliesContradict(t *testing.T) {
	const both = twoGoSDKs + "var a = mcp.NewStreamableHTTPHandler(get, nil)\nvar b = server.NewStreamableHTTPServer(s)\n"
	for name, test := range map[string]struct {
		files         tree
		header, value string
		want          string
	}{
		"a Python proxy":       {tree{"a.ts": tsServer}, "Server", "uvicorn", ""},
		"a Node gateway":       {tree{"a.py": pyServer}, "X-Powered-By", "Express", ""},
		"one of two languages": {tree{"a.ts": tsServer, "z.py": pyServer}, "Server", "uvicorn", "python"},
		"mcp-go's session ids": {tree{"a.go": both}, "Mcp-Session-Id", "mcp-session-1", "mcp-go"},
		"go-sdk's":             {tree{"a.go": both}, "Mcp-Session-Id", strings.Repeat("A", 26), "go-sdk"},
		"ids that the code makes": {
			tree{"a.go": goServer + "var o = Options{GetSessionID: f}"}, "Mcp-Session-Id", "mcp-session-1", "go-sdk",
		},
	} {
		c := probed("", capture.Streamable)
		reply := capture.Reply{Header: capture.Header{}.With(test.header, test.value)}
		c.Endpoints[0].Attempts = []capture.Attempt{
			{Probe: capture.Control, Exchanges: []capture.Exchange{{Reply: reply}}},
		}
		if test.header == "Mcp-Session-Id" {
			c.Endpoints[0].Sessions = &capture.Sessions{IDs: []string{test.value}}
		}
		got := ""
		if found := locate(t, test.files.write(t, t.TempDir()), started, c).Transports; found != nil {
			got = found[0].SDK
		}
		if got != test.want {
			t.Errorf("%s: credited %q, want %q", name, got, test.want)
		}
	}
	c := probed("", capture.Streamable, capture.Modern)
	c.Endpoints[1].Attempts = []capture.Attempt{
		{
			Probe:     capture.Control,
			Exchanges: []capture.Exchange{{Step: capture.Call, Reply: capture.Reply{Answer: capture.Result}}},
		},
	}
	if got := locate(t, tree{"a.ts": tsServer}.write(t, t.TempDir()), started, c).Transports; got != nil {
		t.Errorf("an SDK that does not know the newest era is credited: %+v", got)
	}
}

func TestFindingsGoToTheirOwnMiddleware(t *testing.T) {
	const express = tsServer + "const app = express();\n"
	const golang = "package main\n" + goServer
	for name, test := range map[string]struct {
		topic sdk.Topic
		files tree
	}{
		"the check on the route": {sdk.Authentication, tree{
			"a.ts": express + "const admin = (req) => req.headers.authorization;\n" +
				"import { check } from './z/auth';\napp.post('/admin', admin, h);\napp.post('/mcp', check, h);",
			"z/auth.ts": "fetch(url, { headers: { authorization: key } });\n" +
				"export const check = (req) => req.get('Authorization') ◀",
		}},
		"the SDK's check": {
			sdk.Authentication, tree{"a.ts": express + "requireBearerAuth({ verifier }) ◀\njwtVerify(token)"},
		},
		"the verifier": {
			sdk.Audience, tree{"a.ts": express + "requireBearerAuth({ verifier })\njwtVerify(token) ◀"},
		},
		"the sign-in routes": {
			sdk.AuthorizationServer, tree{"a.ts": express + "jwtVerify(token)\napp.use(mcpAuthRouter({})) ◀"},
		},
		"Express's parser":     {sdk.BodyParsing, tree{"a.ts": express + "app.use(express.json()) ◀"}},
		"Express's error page": {sdk.ErrorPages, tree{"a.ts": wanted(express)}},
		"an error handler": {
			sdk.ErrorPages,
			tree{"a.ts": express + "app.use((req, res, next) => {})\napp.use((err, req, res, next) => {}) ◀"},
		},
		"a Go header": {
			sdk.Authentication,
			tree{"a.go": golang + "r.Header.Set(\"Authorization\", k)\nr.Header.Get(\"Authorization\") ◀"},
		},
		"go-oidc": {
			sdk.TokenValidation, tree{"a.go": golang + "auth.RequireBearerToken(v)\np.Verifier(&oidc.Config{}) ◀"},
		},
		"a Go body": {sdk.BodySize, tree{"a.go": golang + "io.ReadAll(resp.Body)\nio.ReadAll(r.Body) ◀"}},
		"a Python verifier": {
			sdk.TokenValidation, tree{"a.py": pyServer, "b.py": "class V:\n    async def verify_token(self, token): ◀"},
		},
		"Starlette's debug": {
			sdk.ErrorPages, tree{"a.py": pyServer + "log(debug=True)\napp = Starlette(routes=r, debug=True) ◀"},
		},
		"not a client's header": {
			sdk.Authentication, tree{"a.py": wanted(pyServer) + "headers['Authorization'] = key\n"},
		},
		"not a client's body": {sdk.BodySize, tree{"a.go": wanted(golang), "b.go": "io.ReadAll(req.Body)"}},
		"with none":           {sdk.Authentication, tree{"a.py": wanted(pyServer)}},
		"Next.js": {sdk.Authentication, tree{
			"app/mcp/route.ts": "import { createMcpHandler, withMcpAuth } from 'mcp-handler';\n" +
				"const h = createMcpHandler(f);\nwithMcpAuth(h, verify) ◀",
		}},
	} {
		if got := adviceOn(t, test.files, "make", test.topic, "/mcp").Location; got != test.files.marked() {
			t.Errorf("%s: at %v, want %v", name, got, test.files.marked())
		}
	}
}

func TestOAuthVariables(t *testing.T) {
	for name, test := range map[string]struct {
		files tree
		want  capture.OAuthVariables
	}{
		"read from the environment": {
			tree{
				"a.ts": "const { x } = f(process.env.OAUTH_ISSUER_URL, process.env['KEYS_JWKS_URI']); // OLD_AUDIENCE\nconst AUDIENCE = 'a';",
				"a.go": `var a, b = os.Getenv("SKIP_ISSUER"), os.Getenv("TOKEN_INTROSPECTION_ENDPOINT")`,
			},
			capture.OAuthVariables{
				Issuer: "OAUTH_ISSUER_URL", JWKS: "KEYS_JWKS_URI", Introspection: "TOKEN_INTROSPECTION_ENDPOINT",
			},
		},
		"a schema, and a sample": {
			tree{
				"a.py":         "class Settings:\n    OIDC_ISSUER: str",
				".env.example": "# OIDC_AUDIENCE=secret\nA_ISSUER=\nOIDC_ISSUER=\n",
			},
			capture.OAuthVariables{Issuer: "OIDC_ISSUER", Audience: "OIDC_AUDIENCE"},
		},
		"not from tests": {tree{"test_a.py": `os.environ["OIDC_ISSUER"]`}, capture.OAuthVariables{}},
	} {
		if got := locate(t, test.files.write(t, t.TempDir()), started, probed("")).OAuth; got != test.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestFilesComeLikeliestFirst(t *testing.T) {
	project := open(t, tree{
		"a.ts": "", "a.py": "", "main.ts": "import './z/http.js'", "z/a.ts": "", "z/http.ts": tsServer,
	}.write(t, t.TempDir()), started)
	c := probed("", capture.Streamable)
	c.Server.Command = []string{"node", "main.ts"}
	c.Source = project.Locate(c)
	if got := strings.Join(project.Files(c), " "); got != "z/http.ts main.ts z/a.ts a.ts" {
		t.Errorf("got %s", got)
	}
}

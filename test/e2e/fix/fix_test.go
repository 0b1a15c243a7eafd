package fix

import (
	"os"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/guard"
	"github.com/rampart/rampart/internal/rules"
)

const fixed = "Fixed. Before: Grade"

func TestFixesTheSDKs(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ fixture, arguments, line string }{
		{"ts-1.32-cors", "server.mjs", "guardServer(app.listen("},
		{"ts-v2-fetch", "server.mjs", "guardServer(serve("},
		{"npm-fastmcp-4.20", "server.mjs", "guardServer(NetServer.prototype)"},
		{"py-mcp-1.19", "server.py", "guard_server(mcp).run("},
		{"py-mcp-1.28-direct-sse", "server.py", "uvicorn.run(HostGuard(app)"},
		{"py-fastmcp-3.1", "server.py", "guard_server(mcp).run("},
		// These two never reach the file's own call, so the first attempt is undone.
		{"py-mcp-1.28-direct", "-m uvicorn server:app --port $PORT", "+app.add_middleware(HostGuard)"},
		{
			"py-fastmcp-3.1", `-c "from fastmcp.cli import app; app()" run server.py -t http -p $PORT`,
			"+guard_server(mcp) ",
		},
	} {
		t.Run(test.fixture, func(t *testing.T) {
			t.Parallel()
			p, interpreter := fixture(t, test.fixture)
			r := p.fix("--run", interpreter+" "+test.arguments).ends(0, fixed, test.line, guard.HostsVariable)
			if edited := strings.Count(r.stdout.String(), "\n+++ "); edited != 1 {
				t.Errorf("%d files were edited:\n%s", edited, &r.stdout)
			}
		})
	}
}

func TestFixesGoFrameworks(t *testing.T) {
	t.Parallel()
	for program, lines := range map[string][]string{
		"chi":  {"Handler: hostguard.Wrap(router)"},
		"gin":  {"hostguard.Wrap(r.Handler())"},
		"echo": {"e.Pre(echo.WrapMiddleware(hostguard.Wrap))"},
		"sse":  {"withSSEHostGuard())"},
		"two":  {`withHostGuard("/mcp"))`, "http.Serve(listener, hostguard.Wrap("},
	} {
		t.Run(program, func(t *testing.T) {
			t.Parallel()
			p := sample(t, "go")
			p.fix("--run", "go run ./"+program).ends(0, append(lines, fixed)...)
		})
	}
}

func TestFixesHonoThatAnotherProgramServes(t *testing.T) {
	t.Parallel()
	p, _ := fixture(t, "ts-v2-fetch")
	p.editServer(`import { serve } from "@hono/node-server";`, `import { Hono } from "hono";`)
	app, _, _ := strings.Cut(p.read("server.mjs"), "serve({")
	p.write(
		"server.mjs", app+"const app = new Hono();\napp.all(\"/mcp\", (c) => fetch(c.req.raw));\nexport default app;\n",
	)
	const serve = `import { serve } from "@hono/node-server"; import app from "./server.mjs";
		serve({ fetch: app.fetch, hostname: "127.0.0.1", port: process.env.PORT })`
	p.fix("--run", "node --input-type=module -e '"+serve+"'").ends(0, fixed, "app.use(async (c, next)")
}

func TestRebuildsTypeScriptAndThenChangesNothing(t *testing.T) {
	t.Parallel()
	p := sample(t, "node")
	p.execute("npm", "run", "build", "--", "--noCheck")
	p.fix("--run", "npm start").ends(0, "Running npm run build", fixed, "Added src/host-guard.ts")

	files := p.files()
	p.fix("--run", "npm start").ends(0, "Nothing to fix")
	p.isStill(files)
}

func TestRebuildsAGoBinaryElsewhere(t *testing.T) {
	t.Parallel()
	p, _ := fixture(t, "go-sdk-1.3.1")
	p.execute("env", "CGO_ENABLED=0", "go", "build", "-trimpath", "-o", "server") // as the test bed did, for its cache
	binary := p.read("server")
	p.fix("--run", "./server").ends(
		0, fixed, "hostguard.Wrap(http.DefaultServeMux)", "-trimpath", "Build `./server` again",
	)
	if p.read("server") != binary {
		t.Error("the user's binary was replaced")
	}

	files := p.files()
	p.fix("--run", "./server").ends(0, "Nothing to fix", "an older build", "Build `./server` again")
	p.isStill(files)
}

func TestFixesWhereRebindingIsNotTried(t *testing.T) {
	t.Parallel()
	p, _ := fixture(t, "ts-1.32-node")
	p.fix("--run", "node server.mjs", "--deployment", "remote").
		ends(0, fixed, "guardServer(createServer(", "Before you deploy")
}

func TestListsTheHostOption(t *testing.T) {
	t.Parallel()
	p, _ := fixture(t, "ts-1.32-node")
	p.fix("--run", "node server.mjs", "--host", "mcp.example").ends(0, fixed, "`MCP_ALLOWED_HOSTS=mcp.example`")
}

func TestDiffChangesNothing(t *testing.T) {
	t.Parallel()
	p, _ := fixture(t, "ts-1.32-node")
	files := p.files()
	r := p.fix("--run", "node server.mjs", "--diff").ends(0, "not proven")
	p.isStill(files)

	p.write("guard.patch", r.stdout.String())
	p.execute("git", "apply", "guard.patch")
	p.fix("--run", "node server.mjs").ends(0, "Nothing to fix")
}

func TestUndoesWhatIsNotProven(t *testing.T) {
	t.Parallel()
	const listens = "createServer(async (req, res) => {"
	for name, test := range map[string]struct{ command, firstLine, reason string }{
		"a copy runs":     {"node .old/server.mjs", "", "the scan still found"},
		"it never starts": {"test ! -e host-guard.mjs && node server.mjs", "", "did not build or start"},
		"a route is lost": {
			"node server.mjs",
			`if (req.url === "/v1/mcp" && !(await import("node:fs")).existsSync("host-guard.mjs")) req.url = "/mcp";`,
			"a normal client could no longer use `/v1/mcp`",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, _ := fixture(t, "ts-1.32-node")
			p.write(".old/server.mjs", p.read("server.mjs"))
			p.editServer(listens, listens+test.firstLine)
			files, reportFile := p.files(), newProject(t).path("report.json")
			p.fix("--run", test.command, "--report-file", reportFile, "--path", "/mcp", "--path", "/v1/mcp").
				ends(2, "Not fixed", test.reason, "Save this as host-guard.mjs", "export function guardServer")
			p.isStill(files)

			file, err := os.Open(reportFile)
			must(t, err)
			defer file.Close()
			report, err := audit.ReadReport(file)
			must(t, err)
			if report.Reach.Rebinding != rules.Open {
				t.Error("the report describes a change that was undone")
			}
		})
	}
}

// whenRescanning calls a function as the server starts with the change in it.
func whenRescanning(do func()) func(string) {
	changed := false
	return func(line string) {
		if changed && strings.HasPrefix(line, "Starting") {
			changed = false
			do()
		}
		changed = changed || strings.HasPrefix(line, "Adding the guard")
	}
}

func TestKeepsAnEditThatIsMadeMeanwhile(t *testing.T) {
	t.Parallel()
	p, _ := fixture(t, "ts-1.32-node")
	files := p.files()
	files["server.mjs"] = strings.Replace(files["server.mjs"], "Echo nothing", "Mine", 1)
	edit := func() { p.editServer("Echo nothing", "Mine") }
	p.watchedFix(whenRescanning(edit), "--run", "node server.mjs").ends(1, "changed by something else")
	p.isStill(files)
}

func TestOwnAllowlist(t *testing.T) {
	t.Parallel()
	const (
		route    = `if (req.url !== "/mcp")`
		enforces = `const list = process.env.NAME, value = req.headers.HEADER;
			if (list && value && !list.split(",").includes(value)) return res.writeHead(403).end();`
	)
	for _, test := range []struct {
		variable, header string
		code             int
		phrase           string
	}{
		{"APP_ALLOWED_HOSTS", "host", 2, "It reads `APP_ALLOWED_HOSTS` (`server.mjs:7`)"},
		{"ALLOWED_ORIGINS", "origin", 2, "no second one was added"},
		{"ALLOWED_ORIGINS", "referer", 0, "which did not keep web pages out"},
	} {
		t.Run(test.header, func(t *testing.T) {
			t.Parallel()
			p, _ := fixture(t, "ts-1.32-node")
			p.editServer(route, strings.NewReplacer("NAME", test.variable, "HEADER", test.header).Replace(enforces)+route)
			files := p.files()
			p.fix("--run", "node server.mjs").ends(test.code, test.phrase)
			if test.code != 0 {
				p.isStill(files)
			}
		})
	}
}

func TestNeedsTheSource(t *testing.T) {
	newProject(t).fix("--image", "example").ends(1, "must rebuild the server")
}

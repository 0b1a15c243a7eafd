package rewrite

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/guard"
	"github.com/rampart/rampart/internal/source/syntax"
)

const pythonIndent = "    "

func (r Repository) proposePython(f *file, level Level) (Proposal, error) {
	guardApps, guardServers := wrapUvicornApps, wrapRunners
	if level == App {
		guardApps, guardServers = addMiddleware, guardConstructed
	}
	var names []string
	guardApps(f)
	appSites := len(f.sites)
	if appSites > 0 {
		names = append(names, "HostGuard")
	}
	// An app that is guarded as a whole needs no second guard around the FastMCP server in it.
	if level == Listener || appSites == 0 {
		guardServers(f)
	}
	if len(f.sites) > appSites {
		names = append(names, "guard_server")
	}
	if len(f.sites) == 0 {
		return Proposal{}, ErrNoServer
	}
	g := guard.For(guard.Python)
	f.insertImport(pythonImports(f), r.pythonImport(f, stem(g.Path), strings.Join(names, ", ")))
	return r.proposal(f, path.Join(path.Dir(f.Path), g.Path), f.reindent(g.Source, pythonIndent))
}

// wrapUvicornApps guards an app that is handed to uvicorn as an object, and not by its name.
func wrapUvicornApps(f *file) {
	function := `\buvicorn\.(?:run|Config)\(`
	if syntax.Pattern(`from uvicorn(\.config)? import .*\bConfig\b`).Match(f.Bare) {
		function = `\b(?:uvicorn\.run|Config)\(`
	}
	for _, c := range f.calls(function) {
		app := c.firstArgument("app")
		isNameOrSpread := syntax.Pattern(`^(\*|[a-z]?["'])`).MatchString(app.String())
		if !app.Empty() && !isNameOrSpread && c.Option("factory").Empty() {
			f.wrap(spanOf(app), "HostGuard")
		}
	}
}

// wrapRunners guards a FastMCP server, the SDK's or fastmcp's, that runs its own uvicorn.
func wrapRunners(f *file) {
	for _, c := range f.calls(`\.(run|run_async|run_(?:http|sse|streamable_http)_async)\(`) {
		server, found := f.receiver(c)
		isLibrary := slices.Contains([]string{"anyio", "asyncio", "subprocess", "uvicorn"}, f.text[server.start:server.end])
		if found && !isLibrary && servesHTTP(c) {
			f.wrap(server, "guard_server")
		}
	}
}

func servesHTTP(c call) bool {
	if method := c.group; method != "run" && method != "run_async" {
		return true
	}
	if transport := c.Option("transport"); !transport.Empty() {
		return strings.Trim(transport.String(), `"'`) != "stdio"
	}
	const transport = `(?i)^\*\*|^["'](sse|http|streamable-http)["']$|^[\w.]*transport`
	return syntax.Pattern(transport).MatchString(c.firstArgument("transport").String())
}

// pythonAssignment matches up to the callee in `name = callee(`, with the name as its group.
const pythonAssignment = `(?m)^[ \t]*([\w.]+)[ \t]*(?::[^=\n]+)?=[ \t]*`

// addMiddleware guards an app that is served by its name, as in `uvicorn main:app`.
func addMiddleware(f *file) {
	const apps = `(?:(?:\w+\.)?(?:FastAPI|Starlette)|[\w.]+\.(?:http_app|streamable_http_app|sse_app))\(`
	for _, c := range f.calls(pythonAssignment + apps) {
		app := c.group
		isMounted := syntax.Pattern(`(?i)mount\([^)]*\b` + regexp.QuoteMeta(app) + `\b`).Match(f.Bare)
		statement := app + ".add_middleware(HostGuard)"
		if isMounted || strings.Contains(f.text, statement) {
			continue
		}
		f.sites = append(f.sites, c.start)
		f.insertAfterLine(lastMiddlewareEnd(f, c), f.indentAt(c.start)+statement)
	}
}

// lastMiddlewareEnd finds the end of the last statement in the app's own block that adds middleware to it.
// Starlette runs the last one first, and CORS middleware answers a preflight by itself.
func lastMiddlewareEnd(f *file, made call) int {
	indent := len(f.indentAt(made.start))
	adds := syntax.Pattern(`\b` + regexp.QuoteMeta(made.group) + `\.add_middleware\(`)
	ends := syntax.Pattern(`^\s*(return\b|if __name__\b)|\buvicorn\.`)
	continues := syntax.Pattern(`^\s*(else|elif|except|finally)\b`)

	last, isAdding := made.end, false
	for _, line := range pythonLines(f, made.end) {
		code := f.Bare[line.start:line.end]
		depth := len(f.indentAt(line.start))
		if depth < indent || depth == indent && ends.Match(code) {
			break
		}
		if depth == indent && !continues.Match(code) {
			isAdding = false
		}
		isAdding = isAdding || adds.Match(code)
		if isAdding {
			last = line.end
		}
	}
	return last
}

// pythonLines lists the logical lines of code below the line that holds an offset.
func pythonLines(f *file, after int) []span {
	var lines []span
	start := -1
	for at := after; at <= len(f.Bare); at++ {
		switch {
		case at == len(f.Bare) || f.text[at] == '\n':
			if start >= 0 && syntax.LastByte(f.Bare[start:at]) != 0 {
				lines = append(lines, span{start, at})
			}
			start = at + 1
		case strings.IndexByte("([{", f.Bare[at]) >= 0:
			at = syntax.Closing(f.Bare, at)
		}
	}
	return lines
}

// guardConstructed guards a server that something else runs, as `fastmcp run` does.
func guardConstructed(f *file) {
	for _, c := range f.calls(pythonAssignment + `(?:\w+\.)?(?:\w*FastMCP|MCPServer)(?:\.from_\w+|\.as_proxy)?\(`) {
		statement := "guard_server(" + c.group + ")"
		if !strings.Contains(f.text, statement) {
			f.sites = append(f.sites, c.start)
			f.insertAfterLine(c.end, f.indentAt(c.start)+statement)
		}
	}
}

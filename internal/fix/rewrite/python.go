package rewrite

import (
	"cmp"
	"path"
	"strings"

	"github.com/rampart/rampart/internal/guard"
	"github.com/rampart/rampart/internal/source/code"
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
	f.insertImport(pythonImports(f), r.pythonImport(f, syntax.Stem(g.Path), strings.Join(names, ", ")))
	return r.proposal(f, path.Join(path.Dir(f.Path), g.Path), f.reindent(g.Source, pythonIndent))
}

// wrapUvicornApps guards an app that is handed to uvicorn as an object, and not by its name.
func wrapUvicornApps(f *file) {
	for _, c := range f.calls(`run|Config`) {
		app := c.Argument(0, "app")
		isNameOrSpread := syntax.Pattern(`^(\*|[a-z]?["'])`).Match(app.Code())
		if isUvicorns(c) && !app.Empty() && !isNameOrSpread && c.Option("factory").Empty() {
			f.wrap(app, "HostGuard")
		}
	}
}

// isUvicorns reports whether a call is of one of uvicorn's own functions, however it was imported.
func isUvicorns(c code.Call) bool {
	first := c.Chain()[0].Name
	library, _, _ := strings.Cut(cmp.Or(first.File.ModuleOf(first.String()), first.String()), ".")
	return library == "uvicorn" && !strings.Contains(callee(c), "(")
}

// wrapRunners guards a FastMCP server, the SDK's or fastmcp's, that runs its own uvicorn.
func wrapRunners(f *file) {
	for _, c := range f.calls(`run|run_async|run_(http|sse|streamable_http)_async`) {
		if len(c.Receiver) == 0 || !isWhole(c) || isUvicorns(c) {
			continue
		}
		server := c.Receiver.Span()
		if !server.Is("anyio", "asyncio", "subprocess") && servesHTTP(c) {
			f.wrap(server, "guard_server")
		}
	}
}

func servesHTTP(c code.Call) bool {
	if !c.Name.Is("run", "run_async") {
		return true
	}
	if transport := c.Option("transport"); !transport.Empty() {
		return !transport.Is(`"stdio"`, `'stdio'`)
	}
	const transport = `(?i)^\*\*|^["'](sse|http|streamable-http)["']$|^[\w.]*transport`
	return syntax.Pattern(transport).Match(c.Argument(0).Code())
}

// addMiddleware guards an app that is served by its name, as in `uvicorn main:app`.
func addMiddleware(f *file) {
	for _, c := range f.calls(`FastAPI|Starlette|http_app|streamable_http_app|sse_app`) {
		made := c.Chain().Span()
		app := made.AssignedTo()
		statement := app.String() + ".add_middleware(HostGuard)"
		if app.Empty() || f.isArgumentOf(`(?i)mount`, app) || strings.Contains(f.text, statement) {
			continue
		}
		f.sites = append(f.sites, app.Start)
		f.insertAfterLine(lastMiddlewareEnd(f, app, made), f.indentAt(app.Start)+statement)
	}
}

// lastMiddlewareEnd finds the end of the last statement in the app's own block that adds middleware to it.
// Starlette runs the last one first, and CORS middleware answers a preflight by itself.
func lastMiddlewareEnd(f *file, app, made code.Span) int {
	indent := len(f.indentAt(app.Start))
	ends := syntax.Pattern(`^(return\b|if __name__\b)|\buvicorn\.`)
	continues := syntax.Pattern(`^(else|elif|except|finally)\b`)

	last, isAdding := made.End, false
	for line := range made.LinesBelow() {
		depth := len(f.indentAt(line.Start))
		if depth < indent || depth == indent && ends.Match(line.Bare()) {
			break
		}
		if depth == indent && !continues.Match(line.Bare()) {
			isAdding = false
		}
		isAdding = isAdding || syntax.Mentions(line.Bare(), app.String()+".add_middleware(")
		if isAdding {
			last = line.End
		}
	}
	return last
}

// guardConstructed guards a server that something else runs, as `fastmcp run` does.
func guardConstructed(f *file) {
	const classes, factories = `\w*FastMCP|MCPServer`, `from_\w+|as_proxy`
	constructor := syntax.Pattern(`^(\w+\.)?(` + classes + `)(\.(` + factories + `))?$`)
	for _, c := range f.calls(classes + "|" + factories) {
		made := c.Chain().Span()
		server := made.AssignedTo()
		statement := "guard_server(" + server.String() + ")"
		if !server.Empty() && constructor.MatchString(callee(c)) && !strings.Contains(f.text, statement) {
			f.sites = append(f.sites, server.Start)
			f.insertAfterLine(made.End, f.indentAt(server.Start)+statement)
		}
	}
}

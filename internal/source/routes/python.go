package routes

import (
	"cmp"
	"strings"

	"github.com/rampart/rampart/internal/source/code"
)

// readPython reads Starlette, FastAPI, Flask and the two FastMCPs.
func (f *finder) readPython(file *code.File) {
	const decorators = "get post put patch delete head options route api_route custom_route websocket websocket_route"
	for _, c := range methodCallsOf(file, decorators) {
		if c.receiver.Span().Before() == '@' {
			f.addPythonRoute(c, f.routerOf(c.receiver), c.Arguments.Decorated())
		}
	}
	for _, c := range methodCallsOf(file, "add_route add_api_route add_url_rule add_websocket_route add_api_websocket_route") {
		f.addPythonRoute(c, f.routerOf(c.receiver), c.Arguments)
	}
	for _, c := range callsOf(file, "Route APIRoute WebSocketRoute") {
		f.addPythonRoute(c, router{origin: c.Name}, c.Arguments)
	}
	for _, c := range methodCallsOf(file, "streamable_http_app http_app sse_app") {
		f.addMCPApp(c)
	}

	for _, c := range callsOf(file, "Mount") {
		f.addPythonMount(c, router{origin: c.Name})
	}
	for _, c := range methodCallsOf(file, "mount") {
		f.addPythonMount(c, f.routerOf(c.receiver))
	}
	for _, c := range methodCallsOf(file, "include_router register_blueprint") {
		m := mount{at: c.Name, parent: f.routerOf(c.receiver), handlers: []code.Span{cmp.Or(c.argument(0), c.Option("router"))}}
		if prefix := c.Option("prefix", "url_prefix"); !prefix.Empty() {
			m.prefix, m.overrides = f.Constant(prefix), c.Name.String() == "register_blueprint"
		}
		f.mount(m)
	}
	for _, c := range methodCallsOf(file, "add_middleware") {
		origin := f.routerOf(c.receiver).origin
		f.middleware[origin] = append(f.middleware[origin], c.Arguments)
	}
}

func (f *finder) addPythonRoute(c call, r router, handler code.Span) {
	written := cmp.Or(c.argument(0), c.Option("path", "rule"))
	path := f.Constant(written)
	if written.Empty() || !isPath(path) {
		return
	}
	name := strings.ToLower(c.Name.String())
	added := registration{
		at: c.Name, router: r, path: path, handlers: []code.Span{handler}, webSocket: strings.Contains(name, "websocket"),
	}
	listed := c.Option("methods")
	if name == "custom_route" {
		listed = cmp.Or(listed, c.argument(1))
	}
	switch {
	case !listed.Empty():
		added.methods = methodsIn(strings.Join(f.Constants(listed), " "))
	case methodsIn(name) != nil:
		added.methods = methodsIn(name)
	case !added.webSocket && c.Name.String() != "Route" && name != "add_route": // these take any method for a class or an app
		added.methods = []string{"GET"}
	}
	f.register(added)
}

// addMCPApp adds the route of the ASGI app that an SDK builds.
func (f *finder) addMCPApp(c call) {
	path, setting := "/mcp", "streamable_http_path"
	if c.Name.String() == "sse_app" || f.Constant(c.Option("transport")) == "sse" {
		path, setting = "/sse", "sse_path"
	}
	server := f.routerOf(c.receiver).origin.Selector()
	if written := cmp.Or(c.Option("path", setting), server.Option(setting)); !written.Empty() {
		path = f.Constant(written)
	} else if first := f.Constant(c.argument(0)); c.Name.String() == "http_app" && first != code.Unknown {
		path = first
	}
	app := append(c.receiver, c.Selector).Span()
	f.register(registration{at: c.Name, router: router{origin: c.Name}, path: path, handlers: []code.Span{app}})
}

func (f *finder) addPythonMount(c call, parent router) {
	prefix := f.Constant(cmp.Or(c.argument(0), c.Option("path")))
	handler := cmp.Or(c.argument(1), c.Option("app", "routes"))
	if isPath(prefix) && !handler.Empty() {
		f.mount(mount{at: c.Name, parent: parent, prefix: prefix, handlers: []code.Span{handler}})
	}
}

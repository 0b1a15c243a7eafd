package routes

import (
	"cmp"
	"strings"

	"github.com/rampart/rampart/internal/source/code"
)

// readPython reads Starlette, FastAPI, Flask and the two FastMCPs.
func (f *finder) readPython(file *code.File) {
	for _, c := range file.MethodCalls(
		"get", "post", "put", "patch", "delete", "head", "options",
		"route", "api_route", "custom_route", "websocket", "websocket_route",
	) {
		if c.Receiver.Span().Before() == '@' {
			f.addPythonRoute(c, f.routerOf(c.Receiver), c.ArgumentList.Decorated())
		}
	}
	for _, c := range file.MethodCalls(
		"add_route", "add_api_route", "add_url_rule", "add_websocket_route", "add_api_websocket_route",
	) {
		f.addPythonRoute(c, f.routerOf(c.Receiver), c.ArgumentList)
	}
	for _, c := range file.Calls("Route", "APIRoute", "WebSocketRoute") {
		f.addPythonRoute(c, router{origin: c.Name}, c.ArgumentList)
	}
	for _, c := range file.MethodCalls("streamable_http_app", "http_app", "sse_app") {
		f.addMCPApp(c)
	}

	for _, c := range file.Calls("Mount") {
		f.addPythonMount(c, router{origin: c.Name})
	}
	for _, c := range file.MethodCalls("mount") {
		f.addPythonMount(c, f.routerOf(c.Receiver))
	}
	for _, c := range file.MethodCalls("include_router", "register_blueprint") {
		m := mount{at: c.Name, parent: f.routerOf(c.Receiver), handlers: []code.Span{c.Argument(0, "router")}}
		if prefix := c.Option("prefix", "url_prefix"); !prefix.Empty() {
			m.prefix, m.overrides = f.Constant(prefix), c.Name.Is("register_blueprint")
		}
		f.mount(m)
	}
	for _, c := range file.MethodCalls("add_middleware") {
		origin := f.routerOf(c.Receiver).origin
		f.middleware[origin] = append(f.middleware[origin], c.ArgumentList)
	}
}

func (f *finder) addPythonRoute(c code.Call, r router, handler code.Span) {
	written := c.Argument(0, "path", "rule")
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
		listed = cmp.Or(listed, c.Argument(1))
	}
	switch {
	case !listed.Empty():
		added.methods = methodsIn(strings.Join(f.Constants(listed), " "))
	case methodsIn(name) != nil:
		added.methods = methodsIn(name)
	case !added.webSocket && !c.Name.Is("Route", "add_route"): // these take any method for a class or an app
		added.methods = []string{"GET"}
	}
	f.register(added)
}

// addMCPApp adds the route of the ASGI app that an SDK builds.
func (f *finder) addMCPApp(c code.Call) {
	path, setting := "/mcp", "streamable_http_path"
	if c.Name.Is("sse_app") || f.Constant(c.Option("transport")) == "sse" {
		path, setting = "/sse", "sse_path"
	}
	server := f.routerOf(c.Receiver).origin.Selector()
	written := cmp.Or(c.Option("path", setting), server.Option(setting))
	first := f.Constant(c.Argument(0))
	switch {
	case !written.Empty():
		path = f.Constant(written)
	case c.Name.Is("http_app") && first != code.Unknown:
		path = first
	}
	app := c.Chain().Span()
	f.register(registration{at: c.Name, router: router{origin: c.Name}, path: path, handlers: []code.Span{app}})
}

func (f *finder) addPythonMount(c code.Call, parent router) {
	prefix := f.Constant(c.Argument(0, "path"))
	handler := c.Argument(1, "app", "routes")
	if isPath(prefix) && !handler.Empty() {
		f.mount(mount{at: c.Name, parent: parent, prefix: prefix, handlers: []code.Span{handler}})
	}
}

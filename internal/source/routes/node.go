package routes

import (
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/source/code"
	"github.com/rampart/rampart/internal/source/syntax"
)

// readScript reads Express, Hono, Fastify and plain Node.
func (f *finder) readScript(file *code.File) {
	for _, c := range file.MethodCalls("get", "post", "put", "patch", "delete", "head", "options", "all", "ws") {
		f.addScriptRoute(c, c.Arguments, methodsIn(c.Name.String()))
	}
	for _, c := range file.MethodCalls("on") {
		methods := methodsIn(c.Argument(0).String())
		if methods != nil && len(c.Arguments) > 2 {
			f.addScriptRoute(c, c.Arguments[1:], methods)
		}
	}
	for _, c := range file.MethodCalls("route") {
		url := c.Option("url", "path")
		if !url.Empty() && len(c.Arguments) == 1 {
			f.addScriptRoute(c, []code.Span{url, c.ArgumentList}, methodsIn(c.Option("method").String()))
		}
	}
	for _, c := range file.MethodCalls("use", "route", "mount", "register") {
		f.addScriptMount(c)
	}
	for _, c := range file.Calls("WebSocketServer") {
		if at := f.Constant(c.Option("path")); strings.HasPrefix(at, "/") {
			f.register(registration{at: c.Name, router: router{origin: c.Name}, path: at, webSocket: true})
		}
	}
	if syntax.Mentions(file.Bare, "createServer", "IncomingMessage", "Bun.serve", "Deno.serve", "async fetch") {
		f.addComparisons(file, "pathname", ``)
		f.addComparisons(file, "url", `\b(req|request)\.$`)
	}
}

func (f *finder) addScriptRoute(c code.Call, arguments []code.Span, methods []string) {
	if len(arguments) == 0 {
		return
	}
	paths, handlers := f.Constants(arguments[0]), arguments[1:]
	// In app.route("/a").get(handler), the path came before.
	givesPath := func(s code.Selector) bool { return s.Name.Is("route") && len(s.Positional()) == 1 }
	if slices.ContainsFunc(c.Receiver, givesPath) {
		paths, handlers = []string{""}, arguments
	}
	if len(handlers) == 0 {
		return
	}
	r, last := f.routerOf(c.Receiver), handlers[len(handlers)-1]
	looksLikeRoute := isFunction(last) && strings.HasPrefix(paths[0], "/")
	if !r.evident && !looksLikeRoute {
		return
	}
	upgrades := slices.ContainsFunc(handlers, func(h code.Span) bool { return h.HasPrefix("upgradeWebSocket") })
	webSocket := upgrades || c.Name.Is("ws") || c.Option("websocket").Is("true")
	for _, at := range paths {
		if isPath(at) {
			f.register(registration{
				at: c.Name, router: r, path: at, methods: methods, handlers: handlers, webSocket: webSocket,
			})
		}
	}
}

func (f *finder) addScriptMount(c code.Call) {
	name, parent := c.Name.String(), f.routerOf(c.Receiver)
	if len(c.Arguments) == 0 || !parent.evident || name == "route" && len(c.Arguments) == 1 {
		return
	}
	prefixes, handlers := f.mountedBy(c)
	if name == "use" {
		f.middleware[parent.origin] = append(f.middleware[parent.origin], handlers...)
	}
	for _, prefix := range prefixes {
		// With a wildcard it is Hono's middleware, which serves nothing by itself.
		if !strings.HasSuffix(prefix, "*") {
			f.mount(mount{at: c.Name, parent: parent, prefix: prefix, handlers: handlers})
		}
	}
}

// mountedBy splits a call's arguments into where it mounts, and what.
func (f *finder) mountedBy(c code.Call) (prefixes []string, handlers []code.Span) {
	prefix := c.Option("prefix")
	if c.Name.Is("register") && !prefix.Empty() {
		return f.Constants(prefix), c.Arguments[:1]
	}
	first := f.Constants(c.Arguments[0])
	if len(c.Arguments) > 1 && isPath(first[0]) && first[0] != code.Unknown {
		return first, c.Arguments[1:]
	}
	return []string{""}, c.Arguments
}

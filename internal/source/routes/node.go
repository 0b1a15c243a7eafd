package routes

import (
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/source/code"
	"github.com/rampart/rampart/internal/source/syntax"
)

// readScript reads Express, Hono, Fastify and plain Node.
func (f *finder) readScript(file *code.File) {
	for _, c := range methodCallsOf(file, "get post put patch delete head options all ws") {
		f.addScriptRoute(c, c.arguments, methodsIn(c.Name.String()))
	}
	for _, c := range methodCallsOf(file, "on") {
		if methods := methodsIn(c.argument(0).String()); methods != nil && len(c.arguments) > 2 {
			f.addScriptRoute(c, c.arguments[1:], methods)
		}
	}
	for _, c := range methodCallsOf(file, "route") {
		if url := c.Option("url", "path"); !url.Empty() && len(c.arguments) == 1 {
			f.addScriptRoute(c, []code.Span{url, c.Arguments}, methodsIn(c.Option("method").String()))
		}
	}
	for _, c := range methodCallsOf(file, "use route mount register") {
		f.addScriptMount(c)
	}
	for _, c := range callsOf(file, "WebSocketServer") {
		if at := f.Constant(c.Option("path")); strings.HasPrefix(at, "/") {
			f.register(registration{at: c.Name, router: router{origin: c.Name}, path: at, webSocket: true})
		}
	}
	if syntax.Mentions(file.Bare, "createServer", "IncomingMessage", "Bun.serve", "Deno.serve", "async fetch") {
		f.addComparisons(file, "pathname", ``)
		f.addComparisons(file, "url", `\b(req|request)\.$`)
	}
}

func (f *finder) addScriptRoute(c call, arguments []code.Span, methods []string) {
	if len(arguments) == 0 {
		return
	}
	paths, handlers := f.Constants(arguments[0]), arguments[1:]
	// In app.route("/a").get(handler), the path came before.
	givesPath := func(s code.Selector) bool { return s.Name.String() == "route" && len(s.Positional()) == 1 }
	if slices.ContainsFunc(c.receiver, givesPath) {
		paths, handlers = []string{""}, arguments
	}
	if len(handlers) == 0 {
		return
	}
	r, last := f.routerOf(c.receiver), handlers[len(handlers)-1]
	looksLikeRoute := isFunction(last) && strings.HasPrefix(paths[0], "/")
	if !r.evident && !looksLikeRoute {
		return
	}
	upgrades := slices.ContainsFunc(handlers, func(h code.Span) bool { return h.HasPrefix("upgradeWebSocket") })
	webSocket := upgrades || c.Name.String() == "ws" || c.Option("websocket").String() == "true"
	for _, at := range paths {
		if isPath(at) {
			f.register(registration{
				at: c.Name, router: r, path: at, methods: methods, handlers: handlers, webSocket: webSocket,
			})
		}
	}
}

func (f *finder) addScriptMount(c call) {
	name, parent := c.Name.String(), f.routerOf(c.receiver)
	if len(c.arguments) == 0 || !parent.evident || name == "route" && len(c.arguments) == 1 {
		return
	}
	prefixes, handlers := []string{""}, c.arguments
	if prefix := c.Option("prefix"); name == "register" && !prefix.Empty() {
		prefixes, handlers = f.Constants(prefix), c.arguments[:1]
	} else if first := f.Constants(c.arguments[0]); len(c.arguments) > 1 && isPath(first[0]) && first[0] != code.Unknown {
		prefixes, handlers = first, c.arguments[1:]
	}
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

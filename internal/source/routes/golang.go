package routes

import (
	"strings"

	"github.com/rampart/rampart/internal/source/code"
	"github.com/rampart/rampart/internal/source/syntax"
)

// readGo reads net/http, chi, gin and echo.
func (f *finder) readGo(file *code.File) {
	for _, c := range methodCallsOf(file, "GET POST PUT PATCH DELETE HEAD OPTIONS Any Get Post Put Patch Delete Head Options") {
		f.addGoRoute(c, 0, methodsIn(c.Name.String()))
	}
	for _, c := range methodCallsOf(file, "Method MethodFunc Add Match Handle") {
		if methods := methodsIn(c.argument(0).String()); methods != nil && len(c.arguments) > 2 {
			f.addGoRoute(c, 1, methods)
		}
	}
	for _, c := range methodCallsOf(file, "Handle HandleFunc") {
		if len(c.arguments) == 2 {
			f.addPattern(c)
		}
	}
	for _, c := range methodCallsOf(file, "Mount Route Group Use") {
		f.addGoMount(c)
	}
	f.addComparisons(file, "Path", `\b(r|req|request|Request)\.URL\.$`)
}

// addGoRoute takes a call whose path is at the given position, with handlers after it.
func (f *finder) addGoRoute(c call, position int, methods []string) {
	if len(c.arguments) < position+2 {
		return
	}
	r, path := f.routerOf(c.receiver), f.Constant(c.arguments[position])
	// Only routers spell their methods in capitals, and gin's paths need no slash.
	capitals := c.Name.String() == strings.ToUpper(c.Name.String())
	if r.evident && isPath(path) || capitals && (r.evident || strings.HasPrefix(path, "/")) {
		f.register(registration{at: c.Name, router: r, path: path, methods: methods, handlers: c.arguments[position+1:]})
	}
}

// addPattern takes net/http's "[METHOD ][host]/path".
func (f *finder) addPattern(c call) {
	r, handler := f.routerOf(c.receiver), c.arguments[1]
	parts := syntax.Pattern(`^(?:([A-Z]+|\x00)\s+)?[\w.-]*((?:/|\x00).*)$`).FindStringSubmatch(f.Constant(c.arguments[0]))
	if parts == nil || !r.evident && !strings.HasPrefix(parts[2], "/") && c.receiver.Span().String() != "http" {
		return
	}
	methods, path := methodsIn(parts[1]), parts[2]
	if chain := c.receiver.Span().Expression().Chain(); chain.Last().Name.String() == "Methods" { // gorilla/mux
		methods = methodsIn(chain.Last().Arguments.String())
	}
	f.register(registration{
		at: c.Name, router: r, path: path, methods: methods, handlers: []code.Span{handler},
		subtree: strings.HasSuffix(path, "/"),
	})
	if strip := handler.Chain(); len(strip) > 0 && strip.Last().Name.String() == "StripPrefix" {
		if arguments := strip.Last().Positional(); len(arguments) == 2 {
			f.mount(mount{at: c.Name, parent: r, prefix: f.Constant(arguments[0]), handlers: arguments[1:]})
		}
	}
}

func (f *finder) addGoMount(c call) {
	parent := f.routerOf(c.receiver)
	switch name := c.Name.String(); {
	case !parent.evident:
	case name == "Use":
		f.middleware[parent.origin] = append(f.middleware[parent.origin], c.arguments...)
	case name == "Group" && len(c.arguments) == 1 && isFunction(c.arguments[0]):
		f.mount(mount{at: c.Name, parent: parent, handlers: c.arguments})
	case name != "Group" && len(c.arguments) == 2:
		f.mount(mount{at: c.Name, parent: parent, prefix: f.Constant(c.arguments[0]), handlers: c.arguments[1:]})
	}
}

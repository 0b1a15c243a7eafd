package routes

import (
	"strings"

	"github.com/rampart/rampart/internal/source/code"
	"github.com/rampart/rampart/internal/source/syntax"
)

// readGo reads net/http, chi, gin and echo.
func (f *finder) readGo(file *code.File) {
	for _, c := range file.MethodCalls(
		"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "Any",
		"Get", "Post", "Put", "Patch", "Delete", "Head", "Options",
	) {
		f.addGoRoute(c, 0, methodsIn(c.Name.String()))
	}
	for _, c := range file.MethodCalls("Method", "MethodFunc", "Add", "Match", "Handle") {
		methods := methodsIn(c.Argument(0).String())
		if methods != nil && len(c.Arguments) > 2 {
			f.addGoRoute(c, 1, methods)
		}
	}
	for _, c := range file.MethodCalls("Handle", "HandleFunc") {
		if len(c.Arguments) == 2 {
			f.addPattern(c)
		}
	}
	for _, c := range file.MethodCalls("Mount", "Route", "Group", "Use") {
		f.addGoMount(c)
	}
	f.addComparisons(file, "Path", `\b(r|req|request|Request)\.URL\.$`)
}

// addGoRoute takes a call whose path is at the given position, with handlers after it.
func (f *finder) addGoRoute(c code.Call, position int, methods []string) {
	if len(c.Arguments) < position+2 {
		return
	}
	r, path := f.routerOf(c.Receiver), f.Constant(c.Arguments[position])
	// Only routers spell their methods in capitals, and gin's paths need no slash.
	capitals := c.Name.String() == strings.ToUpper(c.Name.String())
	if r.evident && isPath(path) || capitals && (r.evident || strings.HasPrefix(path, "/")) {
		f.register(registration{at: c.Name, router: r, path: path, methods: methods, handlers: c.Arguments[position+1:]})
	}
}

// addPattern takes net/http's "[METHOD ][host]/path".
func (f *finder) addPattern(c code.Call) {
	r, handler := f.routerOf(c.Receiver), c.Arguments[1]
	const pattern = `^(?:([A-Z]+|` + code.Unknown + `)\s+)?[\w.-]*([/` + code.Unknown + `].*)$`
	parts := syntax.Pattern(pattern).FindStringSubmatch(f.Constant(c.Arguments[0]))
	if parts == nil {
		return
	}
	methods, path := methodsIn(parts[1]), parts[2]
	if !r.evident && !strings.HasPrefix(path, "/") && !c.Receiver.Span().Is("http") {
		return
	}
	if chain := c.Receiver.Span().Expression().Chain(); chain.Last().Name.Is("Methods") { // gorilla/mux
		methods = methodsIn(chain.Last().ArgumentList.String())
	}
	f.register(registration{
		at: c.Name, router: r, path: path, methods: methods, handlers: []code.Span{handler},
		subtree: strings.HasSuffix(path, "/"),
	})
	strip := handler.Chain()
	if len(strip) > 0 && strip.Last().Name.Is("StripPrefix") {
		if arguments := strip.Last().Positional(); len(arguments) == 2 {
			f.mount(mount{at: c.Name, parent: r, prefix: f.Constant(arguments[0]), handlers: arguments[1:]})
		}
	}
}

func (f *finder) addGoMount(c code.Call) {
	parent := f.routerOf(c.Receiver)
	switch name := c.Name.String(); {
	case !parent.evident:
	case name == "Use":
		f.middleware[parent.origin] = append(f.middleware[parent.origin], c.Arguments...)
	case name == "Group" && len(c.Arguments) == 1 && isFunction(c.Arguments[0]):
		f.mount(mount{at: c.Name, parent: parent, handlers: c.Arguments})
	case name != "Group" && len(c.Arguments) == 2:
		f.mount(mount{at: c.Name, parent: parent, prefix: f.Constant(c.Arguments[0]), handlers: c.Arguments[1:]})
	}
}

// Package routes finds the HTTP routes that a project's source registers, with their whole paths.
package routes

import (
	"slices"
	"strings"
	"sync"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/source/code"
	"github.com/rampart/rampart/internal/source/syntax"
)

// maxRoutes is far more than a scan probes, so a scan still sees that there were too many.
const maxRoutes = 10_000

// A Declaration is what the source says of a route.
type Declaration struct {
	// Path is whole, from the listener's root. Each parameter or wildcard in it is written "{name}".
	Path string
	// Methods are in upper case. None means any.
	Methods   []string
	WebSocket bool
	// Subtree is set when it also takes the paths below it, as a mounted handler does.
	Subtree  bool
	Location capture.Location
}

// A Route is a registration under one of its prefixes.
type Route struct {
	Declaration
	// Handlers is the code that it hands a request to.
	Handlers []code.Span
	// Middleware is the code that its router runs for every route.
	Middleware []code.Span
	// unknownStart is set when something that the source does not fix comes before Path.
	unknownStart bool
}

// A registration is a call that adds a route to a router.
type registration struct {
	at       code.Span
	router   router
	path     string
	methods  []string
	handlers []code.Span

	webSocket, subtree bool
}

// A finder gathers the registrations and mounts of a project.
type finder struct {
	*code.Index
	files         []*code.File
	registrations []registration
	mounts        []*mount
	// middleware and prefixes are kept by a router's origin.
	middleware map[code.Span][]code.Span
	prefixes   map[code.Span][]string
	callers    map[string]map[code.Span][]code.Call
}

// frameworkWords holds, for each language whose routes are read, the words that show a router.
var frameworkWords = sync.OnceValue(func() map[syntax.Language]*syntax.Keywords {
	return map[syntax.Language]*syntax.Keywords{
		syntax.Go: syntax.NewKeywords(
			"Handle", "HandleFunc", "go-chi/chi", "gin-gonic/gin", "labstack/echo", "URL.Path",
		),
		syntax.TypeScript: syntax.NewKeywords("express", "hono", "fastify", "pathname", "req.url", "WebSocketServer"),
		syntax.Python: syntax.NewKeywords(
			"fastapi", "starlette", "flask", "fastmcp", "mcp.server", "http_app", "streamable_http_app", "sse_app",
		),
	}
})

// MayRegister is a quick test of a file's bytes. [Find] needs only the files that pass it.
func MayRegister(name string, data []byte) bool {
	words, supported := frameworkWords()[syntax.LanguageOf(name)]
	if !supported {
		return false
	}
	return mayBeNextRoute(name) || passesPath(data) || len(words.In(data)) > 0
}

// passesPath reports whether some call's first argument is a string that starts with a slash.
func passesPath(data []byte) bool {
	for at := range syntax.Occurrences(data, "/") {
		if at > 0 && strings.IndexByte("\"'`", data[at-1]) >= 0 && syntax.LastByte(data[:at-1]) == '(' {
			return true
		}
	}
	return false
}

// Find lists the routes that the files register. The folders in nextApps hold Next.js applications.
func Find(index *code.Index, files, nextApps []string) []Route {
	f := &finder{
		Index: index, middleware: map[code.Span][]code.Span{},
		prefixes: map[code.Span][]string{}, callers: map[string]map[code.Span][]code.Call{},
	}
	for _, name := range files {
		f.files = append(f.files, index.File(name))
	}
	for _, file := range f.files {
		switch file.Language {
		case syntax.Go:
			f.readGo(file)
		case syntax.TypeScript:
			f.readScript(file)
			f.readNext(file, nextApps)
		case syntax.Python:
			f.readPython(file)
		}
	}
	f.addMountedHandlers()

	var routes []Route
	for _, r := range f.registrations {
		for _, prefix := range f.prefixesOf(r.router) {
			if len(routes) < maxRoutes {
				routes = append(routes, f.routeOf(r, prefix))
			}
		}
	}
	return routes
}

func (f *finder) routeOf(r registration, prefix string) Route {
	whole := join(prefix, r.path)
	if r.path == "/" && r.at.File.Language == syntax.TypeScript {
		whole = join(prefix, "") // Node's routers drop the slash
	}
	return Route{
		Declaration: Declaration{
			Path: normalised(whole), Methods: r.methods, WebSocket: r.webSocket, Subtree: r.subtree,
			Location: r.at.Location(),
		},
		Handlers: r.handlers, Middleware: f.middleware[r.router.origin],
		unknownStart: strings.HasPrefix(whole, code.Unknown),
	}
}

func (f *finder) register(r registration) {
	if len(f.registrations) < maxRoutes {
		f.registrations = append(f.registrations, r)
	}
}

var httpMethods = []string{"DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT"}

// methodsIn lists the HTTP methods that a text names, as "get", "POST /a" and "http.MethodPut" do.
func methodsIn(text string) []string {
	words := syntax.Pattern(`[A-Z]+`).FindAllString(strings.ToUpper(strings.ReplaceAll(text, "Method", " ")), -1)
	var methods []string
	for _, method := range httpMethods {
		if slices.Contains(words, method) {
			methods = append(methods, method)
		}
	}
	return methods
}

// addComparisons finds the routes of a server with no router, which compares the request's path with each.
func (f *finder) addComparisons(file *code.File, field, owner string) {
	for _, use := range file.Uses(field) {
		operator := syntax.Pattern(`^\s*[=!]==?`).Find(use.Following())
		if operator == nil || !syntax.Pattern(owner).Match(use.Preceding()) {
			continue
		}
		operand := syntax.Pattern(`^\s*("[^"\n]*"|'[^'\n]*'|[\w.]+)`).FindSubmatchIndex(use.Following()[len(operator):])
		if operand == nil {
			continue
		}
		start := use.End + len(operator)
		path := f.Constant(file.Span(start+operand[2], start+operand[3]))
		if strings.HasPrefix(path, "/") {
			f.register(registration{at: use, router: router{origin: use}, path: path})
		}
	}
}

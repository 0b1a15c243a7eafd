package probe

import (
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rampart/rampart/internal/capture"
)

// A Route is one that the server is known to have.
type Route struct {
	// Path may have parameters, as in /{id} or /:id.
	Path string `json:"path"`
	// Port is empty when it could be any.
	Port string `json:"port,omitempty"`
	// Methods are in upper case. None means any.
	Methods   []string            `json:"methods,omitempty"`
	WebSocket bool                `json:"websocket,omitempty"`
	From      capture.RouteOrigin `json:"from"`
	Location  capture.Location    `json:"location,omitzero"`
}

// longestPath is far beyond any real route.
const longestPath = 1 << 10

var parameter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{[^/]*\}|/:[^/]+|/<[^/]+>|\*+`) })

// concrete returns a path that matches the route and is safe in a request line, or "".
func (r Route) concrete() string {
	if !strings.HasPrefix(r.Path, "/") || len(r.Path) > longestPath {
		return ""
	}
	path, _, _ := strings.Cut(r.Path, "?")
	if strings.ContainsAny(path, "{:<*") {
		path = parameter().ReplaceAllStringFunc(path, func(match string) string {
			if match[0] == '/' {
				return "/1"
			}
			return "1"
		})
	}
	if unescaped, err := url.PathUnescape(path); err == nil {
		path = unescaped
	}
	return (&url.URL{Path: path}).EscapedPath()
}

// plannedRoutes are those that may be on this port. Those of the source are asked only where they can do no harm.
func (l *listener) plannedRoutes() []Route {
	return filter(l.run.plan.Routes, func(r Route) bool {
		return (r.Port == "" || r.Port == l.port) && (r.From != capture.FromSource || l.run.plan.Stress)
	})
}

// declarePlanned puts the routes that look like MCP first.
func (l *listener) declarePlanned() {
	routes := l.plannedRoutes()
	for _, wantMCP := range []bool{true, false} {
		for _, r := range routes {
			if LooksLikeMCP(r.Path) == wantMCP {
				l.declare(r)
			}
		}
	}
}

// unknownPrefix starts a route that the source puts under a path that is only known at run time.
const unknownPrefix = "/{unknown}/"

// declareUnderEndpoint tries the MCP endpoint's path as that prefix, since servers often make it a setting.
func (l *listener) declareUnderEndpoint() {
	if len(l.endpoints) == 0 {
		return
	}
	first := l.endpoints[0]
	for _, r := range l.plannedRoutes() {
		rest, hasUnknownPrefix := strings.CutPrefix(r.Path, unknownPrefix)
		// An MCP handler is mounted for every method.
		if !hasUnknownPrefix || r.Methods != nil {
			continue
		}
		r.Path = strings.TrimSuffix(first.Route, "/") + "/" + rest
		l.declare(r)
	}
}

func (l *listener) declare(r Route) {
	path := r.concrete()
	known := l.declared[path]
	switch {
	case path == "":
	case known == nil && len(l.declaredPaths) == mostRoutes:
		l.run.routesLeftOut[path] = true
	case known == nil:
		l.declaredPaths = append(l.declaredPaths, path)
		l.declared[path] = &capture.Declaration{
			From: r.From, Methods: r.Methods, WebSocket: r.WebSocket, Location: r.Location,
		}
	default:
		known.WebSocket = known.WebSocket || r.WebSocket
		known.Methods = joinMethods(known.Methods, r)
		// Most findings are about the GET.
		locatesGET := r.Location.Path != "" && slices.Contains(r.Methods, http.MethodGet)
		if known.Location.Path == "" || locatesGET {
			known.Location = r.Location
		}
	}
}

// joinMethods adds those of another declaration. A URL in the log says nothing of its methods.
func joinMethods(known []string, r Route) []string {
	if r.Methods == nil && r.From == capture.FromLog {
		return known
	}
	if known == nil || r.Methods == nil {
		return nil
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(known, r.Methods))))
}

// declaredMCPPaths are the known routes whose names say that they are MCP.
func (l *listener) declaredMCPPaths() []string { return filter(l.declaredPaths, LooksLikeMCP) }

func (l *listener) isInLog(path string) bool {
	return slices.ContainsFunc(l.run.plan.Routes, func(r Route) bool {
		return r.From == capture.FromLog && r.concrete() == path
	})
}

// announcesMCP reports whether the log named an MCP endpoint on this very port.
func (l *listener) announcesMCP() bool {
	return slices.ContainsFunc(l.run.plan.Routes, func(r Route) bool { return r.Port == l.port && LooksLikeMCP(r.Path) })
}

package routes

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/shape"
)

// Kind is what a route turned out to be. The zero value is one that does not seem to exist.
type Kind string

// The kinds.
const (
	MCP       Kind = "MCP"
	WebSocket Kind = "WebSocket"
	Data      Kind = "data"
	Debug     Kind = "debug"
	// Public is health, version, metrics, documentation, pages and files, and whatever is not surely data.
	Public    Kind = "public"
	Protected Kind = "protected"
	// Write is a route that is only for writing, and so was not exercised.
	Write    Kind = "write"
	NotTried Kind = "not tried"
	NoAnswer Kind = "no answer"
)

// A Listener is a capture's other endpoints, read together.
type Listener struct {
	// madeUp holds, by port and kind, the endpoint on a path that does not exist.
	madeUp map[[2]string]*capture.Endpoint
	// liveFiles holds the source files of which some route is known to be there, by port.
	liveFiles map[[2]string]bool
	mcpRoutes map[[2]string]bool
}

// ListenerOf reads a capture.
func ListenerOf(c *capture.Capture) Listener {
	l := Listener{map[[2]string]*capture.Endpoint{}, map[[2]string]bool{}, map[[2]string]bool{}}
	for _, e := range c.Endpoints {
		l.mcpRoutes[[2]string{e.Port(), e.Route}] = true
	}
	for _, e := range c.Others {
		if e.Route == capture.MadeUpRoute {
			l.madeUp[[2]string{e.Port(), string(e.Kind)}] = e
		}
	}
	for _, e := range c.All() {
		if e.Declared != nil && (e.Kind == capture.MCP || e.Kind == capture.HTTPRoute && l.standsOut(e)) {
			l.liveFiles[[2]string{e.Port(), e.Declared.Location.Path}] = true
		}
	}
	return l
}

// Control returns the result of a plain route's or a WebSocket's control.
func Control(e *capture.Endpoint) probe.Result {
	if results := slices.Concat(probe.RouteControl.Results(e), probe.SocketControl.Results(e)); results.Any() {
		return results[0]
	}
	return probe.Result{Endpoint: e}
}

// isLike reports whether a route got what a made-up path did.
func isLike(e, madeUp *capture.Endpoint) bool {
	if madeUp == nil {
		return false
	}
	a, b := Control(e).Reply, Control(madeUp).Reply
	return a.Status == b.Status && (a.Shape == nil || b.Shape == nil || a.Shape.SameAs(*b.Shape))
}

func (l Listener) standsOut(e *capture.Endpoint) bool {
	control := Control(e)
	return control.Attempt.Sent > 0 && control.Reply.Status != 404 && !isLike(e, l.madeUp[[2]string{e.Port(), string(e.Kind)}])
}

// KindOf says what one of the capture's other endpoints is.
func (l Listener) KindOf(e *capture.Endpoint) Kind {
	control := Control(e)
	isDeclared := e.Declared != nil
	switch {
	case e.Kind == capture.WebSocket && control.Decision == probe.Allowed && e.Route != capture.MadeUpRoute:
		return WebSocket
	case e.Kind != capture.HTTPRoute, e.Route == capture.MadeUpRoute, l.mcpRoutes[[2]string{e.Port(), e.Route}]:
		return ""
	case control.Attempt.NotSent != "" && isDeclared:
		return NotTried
	case isDeclared && !e.Declared.Takes("GET") && !control.RequiresAuth() && (l.standsOut(e) || l.liveFiles[[2]string{e.Port(), e.Declared.Location.Path}]):
		return Write
	case !l.standsOut(e) && (!isDeclared || !control.RequiresAuth()):
		return ""
	case control.Decision == probe.Undecided:
		return NoAnswer
	case control.RequiresAuth():
		return Protected
	case control.Served() && control.Content().IsDebug():
		return Debug
	case control.Served() && isData(e.Route, control.Reply.Shape):
		return Data
	case writeMethod(e.Declared) != "":
		return Write
	default:
		return Public
	}
}

// isData errs on the side of no: a route that is not surely data is listed, and raises nothing.
func isData(route string, s *shape.Shape) bool {
	switch {
	case s == nil, isPublicByName(route):
		return false
	case s.Content == shape.List:
		return true
	default:
		return s.Content == shape.Object && slices.ContainsFunc(s.Fields, func(field string) bool { return !statusField().MatchString(field) })
	}
}

func isPublicByName(route string) bool {
	isFile := path.Ext(route) != ""
	return isFile || index().MatchString(route) || slices.ContainsFunc(strings.Split(route, "/"), publicSegment().MatchString)
}

var (
	// index matches the root of a server or of its API, which says what is there.
	index         = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(/api)?(/v\d+)?/?$`) })
	publicSegment = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^[_-]?(` + strings.Join([]string{
			`health\w*`, `health-check`, `ready\w*`, `readiness`, `live(z|ness)?`, `alive`, `heartbeat`, `ping`, `status`, `up`,
			`version`, `info`, `about`, `metadata`, `metrics`, `stats`, `prometheus`,
			`docs?`, `api-docs`, `openapi`, `swagger[\w-]*`, `redoc`, `schemas?`,
			`\.well-known`, `oauth2?`, `auth`, `authorize`, `token`, `register`, `callback`, `jwks`, `consent`, `webhooks?`,
			`static`, `assets`, `public`, `locales?`,
		}, "|") + `)$`)
	})
	statusField = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(ok|status|state|success|healthy|ready|message|msg|detail|errors?|code|name|title|service|server|` +
			`description|\w*version|commit|build\w*|uptime\w*|time|timestamp|date|enabled|transport|protocol|mode)$`)
	})
)

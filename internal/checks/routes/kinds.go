package routes

import (
	"net/http"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe"
)

// Kind is what a route turned out to be.
type Kind string

// The kinds.
const (
	// Absent is a route that does not seem to exist, or that is listed as MCP already.
	Absent    Kind = ""
	MCP       Kind = "MCP"
	WebSocket Kind = "WebSocket"
	Data      Kind = "data"
	Debug     Kind = "debug"
	// Public is health, version, metrics, documentation, pages and files, and whatever is not surely data.
	Public    Kind = "public"
	Protected Kind = "protected"
	// Write is a route for writing, and so was not exercised.
	Write Kind = "write"
	// Unclear is a route that gave only an error. With the right parameters, or its backend, it may give data.
	Unclear  Kind = "unclear"
	NotTried Kind = "not tried"
	NoAnswer Kind = "no answer"
)

// KindOf says what one of the capture's other endpoints is.
func (l Listener) KindOf(e *capture.Endpoint) Kind {
	port, control := l.ports[e.Port()], Control(e)
	switch {
	case e.Route == capture.MadeUpRoute:
		return Absent
	case e.Kind == capture.WebSocket && control.Decision == probe.Allowed:
		return WebSocket
	case e.Kind != capture.HTTPRoute, port.mcpPaths[e.Route]:
		return Absent
	case e.Declared != nil && control.Attempt.NotSent != "":
		return NotTried
	case !port.has(e):
		return Absent
	default:
		return kindOfRoute(e, port.madeUp)
	}
}

// kindOfRoute is the kind of a plain route that is there.
func kindOfRoute(e, madeUp *capture.Endpoint) Kind {
	control := Control(e)
	switch {
	case takesNoGET(e) && !control.RequiresAuth():
		return Write
	case isPublicByName(e.Route) && control.Reply.Status >= http.StatusInternalServerError:
		return Public // as a health check is, while the database is away
	case control.Decision == probe.Undecided:
		return NoAnswer
	case control.RequiresAuth():
		return Protected
	case control.Served() && control.Content().IsDebug():
		return Debug
	case control.Served() && isData(e.Route, control.Reply.Shape):
		return Data
	case writeMethod(e.Declared, control) != "":
		return Write
	case gaveOwnError(e, madeUp):
		return Unclear
	default:
		return Public
	}
}

// isAPI reports whether a route is one of the server's own, beside MCP and what is public.
func (l Listener) isAPI(e *capture.Endpoint) bool {
	kind := l.KindOf(e)
	isExempt := isPublicByName(e.Route) || l.ports[e.Port()].belongsToTransport(e.Route)
	return (kind == Write || kind == Data) && !isExempt
}

func takesNoGET(e *capture.Endpoint) bool {
	return e.Declared != nil && !e.Declared.Takes(http.MethodGet)
}

package routes

import (
	"path"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe"
)

// A Listener is a capture's other endpoints, read together.
type Listener struct {
	ports map[string]*port
}

// A port holds what helps to tell which of its routes are there.
type port struct {
	// madeUp is the plain route on a path that does not exist. It may be nil.
	madeUp   *capture.Endpoint
	mcpPaths map[string]bool
	// sseFolders are those in which a route called sse is declared.
	sseFolders map[string]bool
	// filesInUse are the source files of which some route has answered.
	filesInUse map[string]bool
}

// ListenerOf reads a capture.
func ListenerOf(c *capture.Capture) Listener {
	ports := map[string]*port{}
	for _, e := range c.All() {
		if ports[e.Port()] == nil {
			ports[e.Port()] = &port{mcpPaths: map[string]bool{}, sseFolders: map[string]bool{}, filesInUse: map[string]bool{}}
		}
		ports[e.Port()].notePath(e)
	}
	// This needs the made-up path of each port.
	for _, e := range c.All() {
		ports[e.Port()].noteFile(e)
	}
	return Listener{ports}
}

func (p *port) notePath(e *capture.Endpoint) {
	if e.Kind == capture.MCP {
		p.mcpPaths[e.Route] = true
	}
	if e.Kind == capture.HTTPRoute && e.Route == capture.MadeUpRoute {
		p.madeUp = e
	}
	if folder, name := splitRoute(e.Route); name == "sse" {
		p.sseFolders[folder] = true
	}
}

func (p *port) noteFile(e *capture.Endpoint) {
	answered := e.Kind == capture.MCP || e.Kind == capture.HTTPRoute && standsOut(e, p.madeUp)
	if answered && e.Declared != nil {
		p.filesInUse[e.Declared.Location.Path] = true
	}
}

// has reports whether a plain route is there. The source may declare one that this run of the server lacks.
func (p *port) has(e *capture.Endpoint) bool {
	switch {
	case standsOut(e, p.madeUp):
		return true
	case e.Declared == nil:
		return false
	case Control(e).RequiresAuth():
		return true
	case !p.filesInUse[e.Declared.Location.Path], p.belongsToTransport(e.Route):
		return false
	default:
		// Many routers answer 404 to a wrong method, and many handlers to a made-up id.
		return takesNoGET(e) || gaveOwnError(e, p.madeUp)
	}
}

// belongsToTransport reports whether a route is one of an MCP transport, which may be switched off.
func (p *port) belongsToTransport(route string) bool {
	folder, name := splitRoute(route)
	isForMessages := name == "message" || name == "messages"
	return probe.LooksLikeMCP(route) || isForMessages && p.sseFolders[folder]
}

func splitRoute(route string) (folder, name string) {
	return path.Split(strings.TrimSuffix(route, "/"))
}

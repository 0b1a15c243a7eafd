package await

import (
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/discover"
	"github.com/rampart/rampart/internal/probe"
)

// unopenedPorts are those that the image or the log announces, and on which nothing has listened.
func (w Waiter) unopenedPorts(seen *Observation) []capture.AnnouncedPort {
	announcements := discover.Announcements(w.Log())
	// A log that names no port that did open gives the address of a proxy or a default, and not its own.
	isAccurate := slices.ContainsFunc(announcements, func(a discover.Announcement) bool {
		return slices.Contains(seen.opened, a.Port)
	})
	ports := slices.Clone(w.Exposed)
	for _, a := range announcements {
		ports = append(ports, a.Port)
	}
	slices.Sort(ports)
	var unopened []capture.AnnouncedPort
	for _, port := range slices.Compact(ports) {
		if port == 0 || slices.Contains(seen.opened, port) || !w.Wanted(port) {
			continue
		}
		withMCP := slices.ContainsFunc(announcements, func(a discover.Announcement) bool {
			return a.Port == port && probe.LooksLikeMCP(a.Path)
		})
		unopened = append(unopened, capture.AnnouncedPort{Port: port, MCP: withMCP && isAccurate})
	}
	return unopened
}

// unplannedRoutes are the paths that the log announces, less those that have been planned or requested:
// a log may echo rampart's own requests. Each is tried on every port, since a log may give a proxy's.
func (w Waiter) unplannedRoutes(seen *Observation) []probe.Route {
	announcements := slices.DeleteFunc(discover.Announcements(w.Log()), func(a discover.Announcement) bool {
		isPlanned := slices.ContainsFunc(seen.routes, func(route probe.Route) bool { return route.Path == a.Path })
		return a.Path == "" || isPlanned
	})
	var requested map[string]bool
	if len(announcements) > 0 && Ready(seen.Capture) {
		requested = requestedPaths(seen.Capture)
	}
	var routes []probe.Route
	for _, a := range announcements {
		route := probe.Route{Path: a.Path, WebSocket: a.WebSocket, From: capture.FromLog}
		if a.Method != "" {
			route.Methods = []string{a.Method}
		}
		if !requested[a.Path] {
			routes = append(routes, route)
		}
	}
	return routes
}

func requestedPaths(c *capture.Capture) map[string]bool {
	paths := map[string]bool{}
	add := func(x capture.Exchange) {
		path, _, _ := strings.Cut(x.Request.Target, "?")
		paths[path] = true
	}
	for _, miss := range c.Misses {
		add(miss.Exchange)
	}
	for _, endpoint := range c.All() {
		for _, attempt := range endpoint.Attempts {
			for _, x := range attempt.Exchanges {
				add(x)
			}
		}
	}
	return paths
}

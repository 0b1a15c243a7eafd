package source

import (
	"math"
	"net/http"
	"slices"
	"sync"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/source/code"
	"github.com/rampart/rampart/internal/source/routes"
)

// A handling is the code that a request to one route runs, as far as names show it. It is worked out when needed.
type handling struct {
	handlers, middleware func() code.References
}

func (s *server) handling(seen observation) handling {
	method := http.MethodPost
	if seen.era == capture.SSE {
		method = http.MethodGet
	}
	referencesFrom := func(part func(routes.Route) []code.Span) func() code.References {
		return sync.OnceValue(func() code.References {
			var start []code.Span
			for _, r := range routes.Serving(s.routes(), method, seen.route) {
				start = append(start, part(r)...)
			}
			return s.index.ReferencesFrom(start)
		})
	}
	return handling{
		handlers:   referencesFrom(func(r routes.Route) []code.Span { return r.Handlers }),
		middleware: referencesFrom(func(r routes.Route) []code.Span { return r.Middleware }),
	}
}

// nearness is zero for a site that the references do not lead to, and larger the more directly they do.
func nearness(references code.References, c candidate) int {
	hops, reached := references.Hops(c.Path, c.offset)
	if !reached {
		return 0
	}
	return math.MaxInt32 - hops
}

// around lists the sites that belong with a transport, the likeliest first and one of each name.
func (s *server) around(transport candidate, all []candidate, era capture.Era, handled handling) []capture.Site {
	all = keep(all, func(c candidate) bool { return c.pkg == transport.pkg && c.serves(era) })
	rivals := keep(all, func(c candidate) bool { return c.Role == capture.BuildsTransport })
	inRequest := func(c candidate) int { return max(nearness(handled.handlers(), c), nearness(handled.middleware(), c)) }
	near := keep(all, func(c candidate) bool {
		if c.Role == capture.BuildsTransport || c.sdk != transport.sdk {
			return false
		}
		closerToRival := slices.ContainsFunc(rivals, func(rival candidate) bool {
			return rival.marker == transport.marker && closeness(c.Path, rival.Path) > closeness(c.Path, transport.Path)
		})
		unused := s.imported()[transport.Path] && !s.imported()[c.Path]
		unrelated := c.sdk.Markers[c.marker].Common && c.Path != transport.Path
		return inRequest(c) > 0 || !closerToRival && !unused && !unrelated
	})
	near = ranked(near, func(c candidate) fit {
		return fit{inRequest(c), closeness(c.Path, transport.Path), -c.marker, -distance(c, transport)}
	})
	var sites []capture.Site
	for _, c := range near {
		isAlike := func(other capture.Site) bool { return other.Name == c.Name && other.Role == c.Role }
		if !slices.ContainsFunc(sites, isAlike) {
			sites = append(sites, c.Site)
		}
	}
	return sites
}

func distance(c, transport candidate) int {
	if c.Path != transport.Path {
		return 0
	}
	return max(c.Line-transport.Line, transport.Line-c.Line)
}

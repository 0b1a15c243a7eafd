package source

import (
	"cmp"
	"math"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/sdk"
	"github.com/rampart/rampart/internal/source/code"
	"github.com/rampart/rampart/internal/source/routes"
	"github.com/rampart/rampart/internal/source/syntax"
)

// A candidate is a site of an SDK that its package really uses.
type candidate struct {
	site
	// pkg is the folder of its package.
	pkg string
}

// transports picks the construction that serves each route in each era.
func (s *server) transports(c *capture.Capture) []capture.Transport {
	all := s.candidates()
	var chosen []capture.Transport
	for _, seen := range observationsOf(c) {
		handled := s.handling(seen)
		rivals := seen.consistent(all)
		best, probable, found := s.pick(rivals, handled)
		if !found {
			continue
		}
		at := slices.IndexFunc(chosen, func(t capture.Transport) bool { return t.Location == best.Location })
		if at < 0 {
			at = len(chosen)
			chosen = append(chosen, capture.Transport{
				Site: best.Site, SDK: best.sdk.ID, Probable: probable, CommonJS: s.isCommonJS(best.Path),
				Around: s.around(best, all, seen.era, handled),
			})
			chosen[at].Packages = s.versions(best, c.Server)
			chosen[at] = sdk.WithStatedVersion(chosen[at], seen.serverVersion)
		}
		t := &chosen[at]
		if !slices.Contains(t.Eras, seen.era) {
			t.Eras = append(t.Eras, seen.era)
		}
		if seen.route != "" && !slices.Contains(t.Routes, seen.route) {
			t.Routes = append(t.Routes, seen.route)
		}
	}
	return chosen
}

func (s *server) candidates() []candidate {
	type use struct{ pkg, sdk string }
	used := map[use]bool{}
	for _, f := range s.files {
		for _, id := range f.imports {
			used[use{s.packageOf(path.Dir(f.path)), id}] = true
		}
	}
	var all []candidate
	for _, f := range s.files {
		pkg := s.packageOf(path.Dir(f.path))
		sites := keep(f.sites, func(found site) bool {
			// A file that imports some SDK builds no other's transport.
			inOthersFile := f.imports != nil && found.Role == capture.BuildsTransport
			return slices.Contains(f.imports, found.sdk.ID) || used[use{pkg, found.sdk.ID}] && !inOthersFile
		})
		if len(sites) == 0 || !s.mayHold(f.path) {
			continue
		}
		for i, found := range sites {
			claimed := found.Role == capture.BuildsTransport && slices.ContainsFunc(sites[:i], func(earlier site) bool {
				return earlier.Role == found.Role && earlier.offset == found.offset
			})
			if !claimed {
				all = append(all, candidate{found, pkg})
			}
		}
	}
	return all
}

func (s *server) isCommonJS(name string) bool {
	if extension := path.Ext(name); extension != ".js" {
		return extension == ".cjs"
	}
	return !syntax.Pattern(`(?m)^(import|export)\s`).Match(s.index.File(name).Bare)
}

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

// pick finds nothing when the hints fit two packages equally, since a guess would blame the wrong one half the time.
// Ties within a package go by path and line, which unrelated edits do not reorder.
func (s *server) pick(rivals []candidate, handled handling) (best candidate, probable, found bool) {
	likeliest := fittest(rivals, func(c candidate) fit { return s.fit(c.Path) })
	if len(likeliest) == 0 || slices.ContainsFunc(likeliest, func(c candidate) bool { return c.pkg != likeliest[0].pkg }) {
		return candidate{}, false, false
	}
	possible := keep(rivals, func(c candidate) bool { return c.pkg == likeliest[0].pkg })
	possible = fittest(possible, func(c candidate) fit {
		return append(s.firmFit(c.Path), score(nearness(handled.handlers(), c) > 0))
	})
	likeliest = fittest(possible, func(c candidate) fit {
		return append(s.looseFit(c.Path), nearness(handled.handlers(), c), -c.marker, -strings.Count(c.Path, "/"))
	})
	best = slices.MinFunc(likeliest, func(a, b candidate) int { return cmp.Or(cmp.Compare(a.Path, b.Path), a.Line-b.Line) })

	// An SDK's other markers may be other steps in building the same transport.
	probable = slices.ContainsFunc(possible, func(c candidate) bool {
		return c.Location != best.Location && (c.sdk != best.sdk || c.marker == best.marker)
	})
	return best, probable, true
}

// around lists the sites that belong with a transport, the likeliest first and one of each name.
func (s *server) around(transport candidate, all []candidate, era capture.Era, handled handling) []capture.Site {
	all = keep(all, func(c candidate) bool { return c.pkg == transport.pkg && c.serves(era) })
	rivals := keep(all, func(c candidate) bool { return c.Role == capture.BuildsTransport })
	type ranked struct {
		capture.Site
		fit fit
	}
	var near []ranked
	for _, c := range all {
		if c.Role == capture.BuildsTransport || c.sdk != transport.sdk {
			continue
		}
		inRequest := max(nearness(handled.handlers(), c), nearness(handled.middleware(), c))
		closerToRival := slices.ContainsFunc(rivals, func(rival candidate) bool {
			return rival.marker == transport.marker && closeness(c.Path, rival.Path) > closeness(c.Path, transport.Path)
		})
		unused := s.imported()[transport.Path] && !s.imported()[c.Path]
		unrelated := c.sdk.Markers[c.marker].Common && c.Path != transport.Path
		if inRequest > 0 || !closerToRival && !unused && !unrelated {
			near = append(near, ranked{c.Site, fit{inRequest, closeness(c.Path, transport.Path), -c.marker, -distance(c, transport)}})
		}
	}
	slices.SortStableFunc(near, func(a, b ranked) int { return slices.Compare(b.fit, a.fit) })
	var sites []capture.Site
	for _, c := range near {
		if !slices.ContainsFunc(sites, func(other capture.Site) bool { return other.Name == c.Name && other.Role == c.Role }) {
			sites = append(sites, c.Site)
		}
	}
	return sites
}

// closeness counts the folders that two files' paths begin with in common; a file is closest to itself.
func closeness(a, b string) int {
	if a == b {
		return math.MaxInt32
	}
	shared := 0
	for i := 0; i < len(a) && i < len(b) && a[i] == b[i]; i++ {
		shared += score(a[i] == '/')
	}
	return shared
}

func distance(c, transport candidate) int {
	if c.Path != transport.Path {
		return 0
	}
	return max(c.Line-transport.Line, transport.Line-c.Line)
}

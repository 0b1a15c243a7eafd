package source

import (
	"path"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/sdk"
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
			transport := capture.Transport{
				Site: best.Site, SDK: best.sdk.ID, Probable: probable, CommonJS: s.index.File(best.Path).IsCommonJS(),
				Around: s.around(best, all, seen.era, handled), Packages: s.versions(best, c.Server),
			}
			at = len(chosen)
			chosen = append(chosen, sdk.WithStatedVersion(transport, seen.serverVersion))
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

// pick finds nothing when the hints fit two packages equally, since a guess would blame the wrong one half the time.
// Ties within a package go by path and line, which unrelated edits do not reorder.
func (s *server) pick(rivals []candidate, handled handling) (best candidate, probable, found bool) {
	likeliest := fittest(rivals, func(c candidate) fit { return s.fit(c.Path) })
	inOtherPackage := func(c candidate) bool { return c.pkg != likeliest[0].pkg }
	if len(likeliest) == 0 || slices.ContainsFunc(likeliest, inOtherPackage) {
		return candidate{}, false, false
	}
	possible := keep(rivals, func(c candidate) bool { return c.pkg == likeliest[0].pkg })
	possible = fittest(possible, func(c candidate) fit {
		return append(s.firmFit(c.Path), score(nearness(handled.handlers(), c) > 0))
	})
	likeliest = fittest(possible, func(c candidate) fit {
		return append(s.looseFit(c.Path), nearness(handled.handlers(), c), -c.marker, -strings.Count(c.Path, "/"))
	})
	best = slices.MinFunc(likeliest, func(a, b candidate) int { return compareLocations(a.Location, b.Location) })

	// An SDK's other markers may be other steps in building the same transport.
	probable = slices.ContainsFunc(possible, func(c candidate) bool {
		return c.Location != best.Location && (c.sdk != best.sdk || c.marker == best.marker)
	})
	return best, probable, true
}

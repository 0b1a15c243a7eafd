package source

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/source/syntax"
)

// A candidate is a site of an SDK that its package really uses.
type candidate struct {
	site
	// pkg is the folder of its package.
	pkg string
	// fit says how well it matches the leads. Earlier elements count for more than all later ones.
	fit []int
}

// transports picks the construction that serves each era.
func (s *survey) transports(eras []capture.Era) []capture.Transport {
	all := s.candidates()
	var chosen []capture.Transport
	for _, era := range eras {
		best, ok := pick(all, era)
		if !ok {
			continue
		}
		if at := slices.IndexFunc(chosen, func(t capture.Transport) bool { return t.Location == best.Location }); at >= 0 {
			chosen[at].Eras = append(chosen[at].Eras, era)
			continue
		}
		chosen = append(chosen, capture.Transport{
			Site: best.Site, SDK: best.sdk.ID, Eras: []capture.Era{era},
			Around: around(best, all, era), Packages: s.repo.versions(best.pkg, best.sdk),
		})
	}
	return chosen
}

func (s *survey) candidates() []candidate {
	type use struct{ pkg, sdk string }
	used, named := map[use]bool{}, map[string]bool{}
	for _, f := range s.files {
		pkg := s.packageOf(path.Dir(f.path))
		named[pkg] = named[pkg] || f.namesServer
		for _, id := range f.imports {
			used[use{pkg, id}] = true
		}
	}
	var all []candidate
	for _, f := range s.files {
		pkg := s.packageOf(path.Dir(f.path))
		sites := slices.DeleteFunc(slices.Clone(f.sites), func(found site) bool {
			// A file that imports some SDK is no loose part of another.
			return !slices.Contains(f.imports, found.sdk.ID) && (f.imports != nil && found.Role == capture.BuildsTransport || !used[use{pkg, found.sdk.ID}])
		})
		if len(sites) == 0 {
			continue
		}
		isNamed := named[pkg] || s.leads.namedIn(s.manifest(pkg))
		if !s.couldBeServer(f.path, pkg, isNamed) {
			continue
		}
		fit := s.fit(f, pkg, isNamed)
		for i, found := range sites {
			claimed := found.Role == capture.BuildsTransport && slices.ContainsFunc(sites[:i], func(earlier site) bool {
				return earlier.Line == found.Line && earlier.Name == found.Name
			})
			if !claimed {
				all = append(all, candidate{found, pkg, fit})
			}
		}
	}
	return all
}

func (s *survey) manifest(pkg string) []byte {
	data, _ := s.repo.text(s.manifests[pkg], maxSourceSize)
	return data
}

func (s *survey) couldBeServer(name, pkg string, named bool) bool {
	l, home := s.leads, s.packageOf(s.leads.home)
	switch {
	case l.pinned.Path != "":
		return pkg == home
	case l.unproven:
		return named
	case l.recipe == nil:
		return true
	case len(l.recipe.copied) == 0:
		return false // the image installs a published release
	case pkg == home:
		return true
	case !s.copied(name):
		return false
	}
	// A package with a Dockerfile of its own is served by a sibling only if it depends on it.
	return within(pkg, home) || named || syntax.Mentions(s.manifest(home), path.Base(pkg)) || pkg == "."
}

func (s *survey) copied(name string) bool {
	return s.leads.recipe != nil && s.leads.recipe.copies(strings.TrimPrefix(name, s.leads.scope+"/"))
}

func (s *survey) fit(f file, pkg string, named bool) []int {
	l, dir := s.leads, path.Dir(f.path)
	home := s.packageOf(l.home)
	return []int{
		score(f.path == l.pinned.Path),
		score(l.home != l.scope && within(dir, l.home)),
		score(home != l.scope && pkg == home),
		score(s.copied(f.path)),
		l.start.count(dir),
		score(named),
		l.built.count(dir),
		score(pkg == home),
		score(l.starts(f.path)),
	}
}

func score(met bool) int {
	if met {
		return 1
	}
	return 0
}

// pick finds nothing when the leads fit two packages equally, since a guess would blame the wrong one half the time.
// Ties within a package go by path and line, which unrelated edits do not reorder.
func pick(all []candidate, era capture.Era) (candidate, bool) {
	serving := slices.DeleteFunc(slices.Clone(all), func(c candidate) bool { return c.Role != capture.BuildsTransport || !c.serves(era) })
	if len(serving) == 0 {
		return candidate{}, false
	}
	best := slices.MinFunc(serving, func(a, b candidate) int {
		return cmp.Or(slices.Compare(b.fit, a.fit), a.marker-b.marker,
			strings.Count(a.Path, "/")-strings.Count(b.Path, "/"), cmp.Compare(a.Path, b.Path), a.Line-b.Line)
	})
	return best, !slices.ContainsFunc(serving, func(c candidate) bool { return c.pkg != best.pkg && slices.Equal(c.fit, best.fit) })
}

// around lists the sites that belong with a transport, the nearest first and one of each name.
func around(transport candidate, all []candidate, era capture.Era) []capture.Site {
	rivals := slices.DeleteFunc(slices.Clone(all), func(c candidate) bool { return c.Role != capture.BuildsTransport || !c.serves(era) })
	near := slices.DeleteFunc(slices.Clone(all), func(c candidate) bool {
		return c.Role == capture.BuildsTransport || c.sdk != transport.sdk || c.pkg != transport.pkg || !c.serves(era)
	})
	slices.SortStableFunc(near, func(a, b candidate) int {
		return cmp.Or(closeness(b.Path, transport.Path)-closeness(a.Path, transport.Path),
			cmp.Compare(a.Path, b.Path), a.marker-b.marker, distance(a, transport)-distance(b, transport))
	})
	var sites []capture.Site
	for _, c := range near {
		if !slices.ContainsFunc(sites, func(s capture.Site) bool { return s.Name == c.Name }) &&
			!slices.ContainsFunc(rivals, func(r candidate) bool { return closeness(c.Path, r.Path) > closeness(c.Path, transport.Path) }) {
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
		return c.Line
	}
	return max(c.Line-transport.Line, transport.Line-c.Line)
}

package source

import (
	"path"
	"slices"
	"sync"

	"github.com/rampart/rampart/internal/source/routes"
	"github.com/rampart/rampart/internal/source/syntax"
)

// A server is a survey as seen with the hints: it says how likely each file is to be part of the one that runs.
type server struct {
	*survey
	hints hints
	// imported is the set of files that the entry point reaches. It is empty when that is not known.
	imported func() map[string]bool
	// importedPackages holds the folders of their packages.
	importedPackages func() map[string]bool
	routes           func() []routes.Route
	// naming says, of each package that was read for it, whether it holds the server's name.
	naming map[string]bool
}

func serverOf(s *survey, h hints) *server {
	found := &server{survey: s, hints: h, naming: map[string]bool{}}
	found.routes = sync.OnceValue(found.findRoutes)
	found.imported = sync.OnceValue(func() map[string]bool { return s.index.Imported(found.entryPoints()) })
	found.importedPackages = sync.OnceValue(func() map[string]bool {
		packages := map[string]bool{}
		for name := range found.imported() {
			packages[s.packageOf(path.Dir(name))] = true
		}
		return packages
	})
	return found
}

// mayRun is mayHold, less the files that the entry point rules out.
func (s *server) mayRun(name string) bool {
	pkg := s.packageOf(path.Dir(name))
	switch {
	case !s.mayHold(name):
		return false
	case syntax.LanguageOf(name) == syntax.Go:
		return len(s.imported()) == 0 || s.imported()[name]
	}
	// In the other languages, a package may load its own files with no import.
	return pkg == s.packageOf(s.hints.home) || len(s.imported()) == 0 || s.importedPackages()[pkg]
}

// mayHold reports whether a file could be the server's.
func (s *server) mayHold(name string) bool {
	h, home, pkg := s.hints, s.packageOf(s.hints.home), s.packageOf(path.Dir(name))
	switch {
	case h.pinned.Path != "":
		return pkg == home
	case h.unproven:
		return h.name == "" || s.named(pkg)
	case h.build == nil:
		return true
	case len(h.build.Sources) == 0:
		return false // the image installs a published release
	case pkg == home:
		return true
	case !h.copies(name):
		return false
	}
	// A package with a Dockerfile of its own is served by a sibling only if it depends on it.
	return within(pkg, home) || pkg == "." || s.dependsOn(home, pkg) || s.named(pkg)
}

// dependsOn goes by whether one package's manifest has the name of the other's folder.
func (s *server) dependsOn(pkg, other string) bool {
	return syntax.Mentions(s.repo.content(s.manifests[pkg]), path.Base(other))
}

// named reports whether the name that the server gave itself is a whole string in a package.
func (s *server) named(pkg string) bool {
	name := s.hints.name
	found, known := s.naming[pkg]
	if known || name == "" {
		return found
	}
	holdsName := func(file string) bool {
		inPackage := within(file, pkg) && s.packageOf(path.Dir(file)) == pkg
		return inPackage && syntax.Mentions(s.repo.content(file), `"`+name+`"`, "'"+name+"'", "`"+name+"`")
	}
	s.naming[pkg] = holdsName(s.manifests[pkg]) || slices.ContainsFunc(s.paths, holdsName)
	return s.naming[pkg]
}

// firmFit weighs what shows that a file runs.
func (s *server) firmFit(name string) fit {
	h, dir := s.hints, path.Dir(name)
	home := s.packageOf(h.home)
	return fit{
		score(name == h.pinned.Path),
		score(h.home != h.scope && within(dir, h.home)),
		score(home != h.scope && s.packageOf(dir) == home),
		score(h.copies(name)),
		score(s.imported()[name]),
	}
}

// looseFit weighs the names that a file's path has in common with the commands and the server.
func (s *server) looseFit(name string) fit {
	h, dir := s.hints, path.Dir(name)
	pkg := s.packageOf(dir)
	return fit{
		h.start.count(dir),
		score(len(s.manifests) > 1 && s.named(pkg)),
		h.built.count(dir),
		score(pkg == s.packageOf(h.home)),
		score(h.starts(name)),
	}
}

func (s *server) fit(name string) fit { return append(s.firmFit(name), s.looseFit(name)...) }

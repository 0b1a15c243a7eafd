package source

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/source/routes"
)

// Routes lists the routes that the server's source registers, in order of path. It needs no running server.
func (p *Project) Routes() []routes.Declaration {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := serverOf(p.survey(p.hints), p.hints)

	alike := map[string][]routes.Declaration{}
	for _, r := range s.routes() {
		if r.Known() {
			key := fmt.Sprint(r.Path, " ", strings.Join(r.Methods, ","), " ", r.WebSocket)
			alike[key] = append(alike[key], r.Declaration)
		}
	}
	var listed []routes.Declaration
	for _, key := range slices.Sorted(maps.Keys(alike)) {
		likeliest := fittest(alike[key], func(r routes.Declaration) fit { return s.fit(r.Location.Path) })
		listed = append(listed, slices.MinFunc(likeliest, func(a, b routes.Declaration) int {
			return compareLocations(a.Location, b.Location)
		}))
	}
	return listed
}

// findRoutes leaves out those of the repository's other programs.
func (s *server) findRoutes() []routes.Route {
	var files []string
	for _, f := range s.files {
		if f.mayRoute && s.mayRun(f.path) {
			files = append(files, f.path)
		}
	}
	return s.routesIn(files)
}

func (s *survey) routesIn(files []string) []routes.Route {
	if slices.Equal(files, s.routeFiles) {
		return s.lastRoutes
	}
	var nextApps []string
	for _, dir := range slices.Sorted(maps.Keys(s.manifests)) {
		if s.repo.packageJSON(dir).Requires("next") != "" {
			nextApps = append(nextApps, dir)
		}
	}
	s.routeFiles, s.lastRoutes = files, routes.Find(s.index, files, nextApps)
	return s.lastRoutes
}

package routes

import (
	"path"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/source/code"
	"github.com/rampart/rampart/internal/source/syntax"
)

func mayBeNextRoute(name string) bool {
	return strings.HasPrefix(path.Base(name), "route.") || strings.Contains(name, "pages/api/")
}

// A NextRoute is a file of a Next.js application whose own path is its route.
type NextRoute struct {
	// Root is the folder that holds app or pages.
	Root string
	path string
}

// NextRouteOf reads the name of a file, for the application in the folder app.
func NextRouteOf(name, app string) (route NextRoute, isRoute bool) {
	const appRouter, pagesRouter = `app((?:/.*)?)/route`, `pages(/api(?:/.*?)??)(?:/index)?`
	name, inside := strings.CutPrefix(name, app+"/")
	parts := syntax.Pattern(`^(src/)?(?:` + appRouter + `|` + pagesRouter + `)\.\w+$`).FindStringSubmatch(name)
	if parts == nil || !inside && app != "." {
		return NextRoute{}, false
	}
	const groups = `/\([^/]*\)|/@[^/]*`
	return NextRoute{path.Join(app, parts[1]), syntax.Pattern(groups).ReplaceAllString(parts[2]+parts[3], "")}, true
}

func (f *finder) readNext(file *code.File, apps []string) {
	for _, app := range apps {
		route, isRoute := NextRouteOf(file.Path, app)
		if !isRoute {
			continue
		}
		paths := []string{route.path}
		if base, ok := strings.CutSuffix(route.path, "[transport]"); ok { // mcp-handler's convention
			paths = []string{base + "mcp", base + "sse"}
		}
		for _, at := range paths {
			f.register(nextRegistration(file, at))
		}
	}
}

func nextRegistration(file *code.File, at string) registration {
	r := registration{path: at, handlers: []code.Span{file.Whole()}}
	exported := file.Uses("default")
	for _, method := range httpMethods {
		if uses := file.Uses(method); len(uses) > 0 {
			r.methods, exported = append(r.methods, method), append(exported, uses[0])
		}
	}
	r.at = file.At(0)
	if len(exported) > 0 {
		r.at = slices.MinFunc(exported, func(a, b code.Span) int { return a.Start - b.Start })
	}
	r.router = router{origin: r.at}
	return r
}

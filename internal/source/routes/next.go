package routes

import (
	"path"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/source/code"
	"github.com/rampart/rampart/internal/source/syntax"
)

func isNextRoute(name string) bool {
	return strings.HasPrefix(path.Base(name), "route.") || strings.Contains("/"+name, "/pages/api/")
}

// readNext reads a file whose own path is its route.
func (f *finder) readNext(file *code.File, apps []string) {
	if !isNextRoute(file.Path) {
		return
	}
	for _, app := range apps {
		name, inside := strings.CutPrefix(file.Path, app+"/")
		const appRouter, pagesRouter = `app((?:/.*)?)/route`, `pages(/api(?:/.*?)??)(?:/index)?`
		parts := syntax.Pattern(`^(?:src/)?(?:` + appRouter + `|` + pagesRouter + `)\.\w+$`).FindStringSubmatch(name)
		if parts == nil || !inside && app != "." {
			continue
		}
		const groups = `/\([^/]*\)|/@[^/]*`
		at := syntax.Pattern(groups).ReplaceAllString(parts[1]+parts[2], "")
		paths := []string{at}
		if base, ok := strings.CutSuffix(at, "[transport]"); ok { // mcp-handler's convention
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

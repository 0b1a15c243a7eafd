package rewrite

import (
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/rampart/rampart/internal/source/syntax"
)

// nextRoot returns the folder that holds `app` or `pages`, if the file is a route of a Next.js app.
func (r Repository) nextRoot(name string) (root string, isRoute bool) {
	manifest := r.Manifest(name)
	if manifest.Dependencies["next"] == "" {
		return "", false
	}
	for _, root := range []string{manifest.Folder, path.Join(manifest.Folder, "src")} {
		inApp := strings.HasPrefix(name, path.Join(root, "app")+"/") && stem(name) == "route"
		if inApp || strings.HasPrefix(name, path.Join(root, "pages/api")+"/") {
			return root, true
		}
	}
	return "", false
}

const nextCheck = `const forbidden = refusal(
  %[1]s.headers.get("host"),
  %[1]s.headers.get("origin"),
);
if (forbidden) {
  return new Response(forbidden, { status: 403 });
}`

// proposeNext guards every route of the app, in the one function that Next.js runs before them.
func (r Repository) proposeNext(route *file, root string) (Proposal, error) {
	for _, name := range []string{"proxy.ts", "proxy.js", "middleware.ts", "middleware.js"} {
		if existing, err := r.open(path.Join(root, name)); err == nil {
			return r.extendNextMiddleware(r.moduleOf(existing))
		}
	}
	m := r.moduleOf(route)
	function, parameter, extension := nextFunction(m.manifest), "req", ".js"
	if strings.Contains(m.extension(), "ts") {
		parameter, extension = "req: Request", ".ts"
	}
	// The new file replaces a copy of the route, and so gets its style.
	m.Path, m.original = path.Join(root, function+extension), ""
	text := fmt.Sprintf("import { refusal } from \"./host-guard\";\n\nexport function %s(%s) {\n%s\n  return undefined;\n}\n",
		function, parameter, indented(fmt.Sprintf(nextCheck, "req"), "  "))
	m.sites = []int{0}
	m.replace(span{0, len(m.text)}, m.restyle(text))
	return m.proposal(r)
}

// nextFunction is the name of the function and its file, which version 16 changed.
func nextFunction(manifest Manifest) string {
	major, err := strconv.Atoi(syntax.Pattern(`\d+`).FindString(manifest.Dependencies["next"]))
	if err == nil && major < 16 {
		return "middleware"
	}
	return "proxy"
}

func (r Repository) extendNextMiddleware(m module) (Proposal, error) {
	for _, c := range m.calls(`(?m)^export (?:default )?(?:async )?function (?:middleware|proxy)\(`) {
		body := syntax.Pattern(`^[^{]*\{[ \r]*\n`).Find(m.Bare[c.end:])
		if body == nil || syntax.Mentions(m.Bare, "refusal") {
			continue
		}
		if request := syntax.Pattern(`^\w+`).FindString(strings.TrimSpace(c.Arguments.String())); request != "" {
			m.sites = append(m.sites, c.start)
			m.insert(c.end+len(body), m.restyle(indented(fmt.Sprintf(nextCheck, request), "  "))+"\n")
		}
	}
	return r.withGuard(m, "refusal")
}

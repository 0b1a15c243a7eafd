package rewrite

import (
	"bytes"
	"fmt"
	"path"
	"strconv"

	"github.com/rampart/rampart/internal/source/syntax"
)

const nextCheck = `const forbidden = refusal(
  %[1]s.headers.get("host"),
  %[1]s.headers.get("origin"),
);
if (forbidden) {
  return new Response(forbidden, { status: 403 });
}`

// proposeNext guards every route of the app, in the one function that Next.js runs before them.
func (r Repository) proposeNext(route module, root string) (Proposal, error) {
	for _, name := range []string{"proxy.ts", "proxy.js", "middleware.ts", "middleware.js"} {
		if existing, err := r.open(path.Join(root, name)); err == nil {
			return r.extendNextMiddleware(r.moduleOf(existing))
		}
	}
	function, parameter, extension := nextFunction(route.pkg), "req", ".js"
	if syntax.IsTyped(route.Path) {
		parameter, extension = "req: Request", ".ts"
	}
	const format = "import { refusal } from \"./host-guard\";\n\nexport function %s(%s) {\n%s\n  return undefined;\n}\n"
	text := fmt.Sprintf(format, function, parameter, indented(fmt.Sprintf(nextCheck, "req"), "  "))

	// The new file replaces a copy of the route, and so gets its style.
	m := route
	m.Path, m.original, m.sites = path.Join(root, function+extension), "", []int{0}
	m.replace(m.Whole(), m.restyle(text))
	return r.moduleProposal(m)
}

// nextFunction is the name of the function and its file, which version 16 changed.
func nextFunction(pkg Package) string {
	major, err := strconv.Atoi(syntax.Pattern(`\d+`).FindString(pkg.Requires("next")))
	if err == nil && major < 16 {
		return "middleware"
	}
	return "proxy"
}

func (r Repository) extendNextMiddleware(m module) (Proposal, error) {
	if syntax.Mentions(m.Bare, "refusal") {
		return Proposal{}, ErrNoServer
	}
	const exported = `(?m)^export (?:default )?(?:async )?function (?:middleware|proxy)\(`
	for _, signature := range m.matches(exported) {
		parameters := m.Inside(signature.End - 1)
		request := syntax.Pattern(`^\w+`).Find(bytes.TrimSpace(parameters.Code()))
		opening := syntax.Pattern(`^[^{]*\{[ \r]*\n`).Find(m.Bare[parameters.End:])
		if request != nil && opening != nil {
			m.sites = append(m.sites, signature.Start)
			m.insert(parameters.End+len(opening), m.restyle(indented(fmt.Sprintf(nextCheck, request), "  "))+"\n")
		}
	}
	return r.withGuard(m, "refusal")
}

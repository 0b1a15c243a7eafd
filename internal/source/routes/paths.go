package routes

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/source/code"
	"github.com/rampart/rampart/internal/source/syntax"
)

// maxPath keeps prefixes that are joined again and again from growing without end.
const maxPath = 2 << 10

func join(prefix, path string) string {
	if prefix == "" || path == "" {
		return prefix + path
	}
	whole := strings.TrimSuffix(prefix, "/") + "/" + strings.TrimPrefix(path, "/")
	return whole[:min(len(whole), maxPath)]
}

// isPath reports whether a constant may be a route's path.
func isPath(text string) bool {
	return text == "" || text == "*" || strings.HasPrefix(text, "/") || strings.HasPrefix(text, code.Unknown)
}

const unknownPart = "{unknown}"

// parameterSpellings are each router's ways to write a parameter, with what takes their place.
var parameterSpellings = [][2]string{
	{`\{\$\}`, ""},                  // net/http's end of path
	{`\{(/?)[:*](\w+)\}`, "$1{$2}"}, // Express 5's optional parts
	{`(^|[/.-]):(\w+)(\([^/]*\)|\{[^/]*\})?[?*+]?`, "$1{$2}"}, // :id, :id(\d+), :id{[0-9]+}
	{`\{(\w+)(\.\.\.|:[^/]*)\}`, "{$1}"},                      // {path...}, {id:int}
	{`<(?:[^:>]*:)?(\w+)>`, "{$1}"},                           // Flask
	{`\[+(?:\.\.\.)?([\w-]+)\]+`, "{$1}"},                     // Next.js
	{`\*(\w+)`, "{$1}"},
	{`/?\*`, "/{path}"},
	{`([^/])\x00$`, "$1"}, // a suffix, which is often empty
	{code.Unknown, unknownPart},
	{`//+`, "/"},
}

func normalised(path string) string {
	path = "/" + strings.TrimLeft(path, code.Unknown)
	if !strings.ContainsAny(path[1:], "{:<[*"+code.Unknown) && !strings.Contains(path[1:], "//") {
		return "/" + strings.TrimLeft(path, "/")
	}
	for _, spelling := range parameterSpellings {
		path = syntax.Pattern(spelling[0]).ReplaceAllString(path, spelling[1])
	}
	return path
}

// Known reports whether the source fixes enough of its path to send a request to it.
func (r Route) Known() bool {
	onlyUnknown := r.unknownStart && r.Path == "/" || strings.TrimSuffix(r.Path, "/") == "/"+unknownPart
	return !onlyUnknown && !strings.ContainsFunc(r.Path, func(c rune) bool { return c <= ' ' || c == '?' || c == '#' })
}

// Serving lists the routes that match a request most exactly.
func Serving(routes []Route, method, path string) []Route {
	var best []Route
	bestFit := 0
	for _, r := range routes {
		fit, matches := r.match(strings.TrimSuffix(path, "/"))
		if !matches || r.Methods != nil && !slices.Contains(r.Methods, method) {
			continue
		}
		if best == nil || fit > bestFit {
			best, bestFit = nil, fit
		}
		if fit == bestFit {
			best = append(best, r)
		}
	}
	return best
}

// match also says how much of the path the route spells out.
func (r Route) match(path string) (fit int, matches bool) {
	literals := syntax.Pattern(`\{[^/]*?\}`).Split(strings.TrimSuffix(r.Path, "/"), -1)
	for i, literal := range literals {
		if !strings.Contains(path, literal) {
			return 0, false
		}
		fit += 2 * len(literal)
		literals[i] = regexp.QuoteMeta(literal)
	}
	expression := strings.Join(literals, ".+")
	if r.unknownStart {
		expression, fit = ".*"+expression, fit+1 // a path that is configured beats a catch-all
	}
	if r.Subtree {
		expression += "(/.*)?"
	}
	matches, _ = regexp.MatchString("^"+expression+"$", path) // text that is not UTF-8 matches nothing
	return fit, matches
}

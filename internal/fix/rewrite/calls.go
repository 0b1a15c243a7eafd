package rewrite

import (
	"regexp"
	"slices"

	"github.com/rampart/rampart/internal/source/code"
	"github.com/rampart/rampart/internal/source/syntax"
)

// maxCalls bounds the work on a generated file, since each call may cost a search of the whole.
const maxCalls = 200

// calls lists the JavaScript or Python calls of each name that a regular expression matches whole.
func (f *file) calls(names string) []code.Call {
	calls := slices.DeleteFunc(f.Calls(f.NamesLike(names)...), func(c code.Call) bool {
		isUnclosed := c.ArgumentList.End == len(f.Bare)
		return isUnclosed || c.Name.WordBefore().Is("def", "class", "function")
	})
	return calls[:min(len(calls), maxCalls)]
}

// isWhole reports whether a call's chain is all that comes before it, unlike in `servers[0].listen()`.
func isWhole(c code.Call) bool { return c.Chain().Span().Before() != '.' }

// callee is what comes before a call's arguments, as in `uvicorn.run`.
func callee(c code.Call) string {
	return c.Name.File.Span(c.Chain()[0].Name.Start, c.Name.End).String()
}

// isArgumentOf reports whether a variable is passed to a function whose name ends as a regular expression says.
func (f *file) isArgumentOf(function string, variable code.Span) bool {
	return syntax.Pattern(function + `\([^)]*\b` + regexp.QuoteMeta(variable.String()) + `\b`).Match(f.Bare)
}

// matches finds the code that matches a regular expression.
func (f *file) matches(expression string) []code.Span {
	var found []code.Span
	for _, match := range syntax.Pattern(expression).FindAllIndex(f.Bare, -1) {
		found = append(found, f.Span(match[0], match[1]))
	}
	return found
}

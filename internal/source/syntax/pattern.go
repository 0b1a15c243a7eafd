package syntax

import (
	"regexp"
	"sync"
)

var patterns sync.Map

// Pattern compiles an expression when it is first needed, which most never are.
func Pattern(expression string) *regexp.Regexp {
	compiled, ok := patterns.Load(expression)
	if !ok {
		compiled, _ = patterns.LoadOrStore(expression, regexp.MustCompile(expression))
	}
	return compiled.(*regexp.Regexp)
}

package options

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/rampart/rampart/internal/inert"
)

const longestQuote = 80

func quote(text string) string { return inert.Quote(inert.Clip(text, longestQuote)) }

// nearest returns the name that text is most likely a typo of.
func nearest(text string, names []string) string {
	return slices.MinFunc(names, func(a, b string) int { return distance(text, a) - distance(text, b) })
}

// distance counts the edits between text and a name. To stop short or to go on is one edit.
func distance(text, name string) int {
	text, name = strings.ToLower(inert.Clip(text, longestQuote)), strings.ToLower(name)
	if strings.HasPrefix(text, name) || strings.HasPrefix(name, text) {
		return 1
	}
	return levenshtein.ComputeDistance(text, name)
}

// mostEdits is how many letters may differ from a name that is suggested.
const mostEdits = 2

func choose(text string, names ...string) (string, error) {
	name := strings.ToLower(text)
	if slices.Contains(names, name) {
		return name, nil
	}
	hint := ""
	// To suggest `none` would be to suggest turning the gate off.
	meant := nearest(text, slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "none" }))
	if distance(text, meant) <= mostEdits && distance(text, meant) < len(meant)-1 {
		hint = "; did you mean `" + meant + "`?"
	}
	return "", fmt.Errorf("%s is not one of %s%s", quote(text), strings.Join(names, ", "), hint)
}

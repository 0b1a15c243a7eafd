// Package strutil has the few operations on text that several packages need and the standard library lacks.
package strutil

import (
	"fmt"
	"slices"
	"strings"
)

// HasAny reports whether text contains one of the parts.
func HasAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// AtMost shortens a list, and ends it with the number of items left out.
func AtMost(limit int, items []string) []string {
	if len(items) <= limit {
		return items
	}
	return append(items[:limit:limit], fmt.Sprintf("and %d more", len(items)-limit))
}

// LastLines returns the end of a text.
func LastLines(count int, text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}

// Of spells each item.
func Of[T fmt.Stringer](items []T) []string {
	var all []string
	for _, item := range items {
		all = append(all, item.String())
	}
	return all
}

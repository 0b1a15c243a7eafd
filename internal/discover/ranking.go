package discover

import (
	"cmp"
	"slices"
	"strings"
)

// A candidate is a choice of settings, with the best support that each source gives it.
type candidate struct {
	settings Settings
	support  [Output + 1]float64
}

// score adds up sources and not mentions, so a wordy README does not outvote the server's own help.
func (c *candidate) score() float64 {
	var sum float64
	for _, support := range c.support {
		sum += support
	}
	return sum
}

// A ranking orders candidates by their support. The zero value is empty.
type ranking struct {
	candidates []*candidate
	byKey      map[string]*candidate
}

// add supports a candidate, with a confidence of up to 1. It keeps the evidence that supports it best.
func (r *ranking) add(source Source, confidence float64, settings ...Setting) {
	if r.byKey == nil {
		r.byKey = map[string]*candidate{}
	}
	key := keyOf(settings)
	c := r.byKey[key]
	if c == nil {
		c = new(candidate)
		r.byKey[key], r.candidates = c, append(r.candidates, c)
	}
	support := confidence * float64(source)
	if support > slices.Max(c.support[:]) {
		c.settings = settings
	}
	c.support[source] = max(c.support[source], support)
}

// sorted returns the likeliest first, and equals in the order in which they were added.
func (r *ranking) sorted() []Settings {
	slices.SortStableFunc(r.candidates, func(a, b *candidate) int { return cmp.Compare(b.score(), a.score()) })
	var all []Settings
	for _, c := range r.candidates {
		all = append(all, c.settings)
	}
	return all
}

// keyOf is the same for settings that differ only in their order, or in how a flag is spelled.
func keyOf(settings Settings) string {
	settings = slices.Clone(settings)
	slices.SortStableFunc(settings, func(a, b Setting) int { return cmp.Compare(a.Name, b.Name) })
	return strings.ReplaceAll(strings.ReplaceAll(settings.String(), "=", " "), "--", "-")
}

package code

import "slices"

// These bound how far references are followed.
const (
	maxHops       = 6
	maxReferences = 20_000
)

// References are stretches of code, each with the number of names that lead to it.
type References map[Span]int

// ReferencesFrom follows the names in some code to their declarations, and so on from there.
func (x *Index) ReferencesFrom(start []Span) References {
	found, budget := References{}, maxReferences
	for hops := 0; hops <= maxHops; hops++ {
		var next []Span
		for _, span := range start {
			_, seen := found[span]
			if seen || span.Empty() {
				continue
			}
			found[span] = hops
			for word := range span.words() {
				budget--
				if budget < 0 {
					break
				}
				next = append(next, x.valuesOf(word)...)
			}
		}
		start = next
	}
	return found
}

func (x *Index) valuesOf(word Span) []Span {
	name, _ := word.File.Span(word.Start, len(word.File.Code)).named()
	if name != "" && word.Before() != '?' {
		return nil // a key, or a name that is being assigned
	}
	var values []Span
	for _, d := range x.Resolve(word.qualified()) {
		if d.Kind != Parameter {
			values = append(values, d.Value)
		}
	}
	return values
}

// Hops is the fewest names that lead to an offset of a file, if any do.
func (r References) Hops(file string, offset int) (int, bool) {
	var all []int
	for span, hops := range r {
		if span.File.Path == file && span.Contains(span.File.At(offset)) {
			all = append(all, hops)
		}
	}
	if all == nil {
		return 0, false
	}
	return slices.Min(all), true
}

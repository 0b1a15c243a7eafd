package source

import (
	"cmp"
	"math"
	"slices"

	"github.com/rampart/rampart/internal/capture"
)

// A fit says how well something matches the evidence. Each element counts for more than all later ones.
type fit []int

func score(met bool) int {
	if met {
		return 1
	}
	return 0
}

// fittest returns the elements with the best fit, in their order. It weighs none when there is no choice.
func fittest[T any](all []T, fitOf func(T) fit) []T {
	if len(all) < 2 {
		return all
	}
	var best []T
	var bestFit fit
	for _, element := range all {
		f := fitOf(element)
		switch order := slices.Compare(f, bestFit); {
		case order > 0:
			best, bestFit = []T{element}, f
		case order == 0:
			best = append(best, element)
		}
	}
	return best
}

// ranked returns the elements with the best fit first. Those that fit alike keep their order.
func ranked[T any](all []T, fitOf func(T) fit) []T {
	fits, order := make([]fit, len(all)), make([]int, len(all))
	for i, element := range all {
		fits[i], order[i] = fitOf(element), i
	}
	slices.SortStableFunc(order, func(a, b int) int { return slices.Compare(fits[b], fits[a]) })
	sorted := make([]T, len(all))
	for i, from := range order {
		sorted[i] = all[from]
	}
	return sorted
}

// keep returns the elements that meet a condition, in a new slice.
func keep[T any](all []T, met func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(element T) bool { return !met(element) })
}

// closeness counts the folders that two files' paths begin with in common; a file is closest to itself.
func closeness(a, b string) int {
	if a == b {
		return math.MaxInt32
	}
	shared := 0
	for i := 0; i < len(a) && i < len(b) && a[i] == b[i]; i++ {
		shared += score(a[i] == '/')
	}
	return shared
}

func compareLocations(a, b capture.Location) int {
	return cmp.Or(cmp.Compare(a.Path, b.Path), a.Line-b.Line)
}

package probe

import (
	"slices"
	"sync"
)

// mapAll works on the items side by side, or in order in a repeatable run. The results are in the items' order.
func mapAll[T, R any](r *run, items []T, do func(T) R) []R {
	results := make([]R, len(items))
	var group sync.WaitGroup
	for i, item := range items {
		if r.plan.Repeatable != nil || len(items) == 1 {
			results[i] = do(item)
		} else {
			group.Go(func() { results[i] = do(item) })
		}
	}
	group.Wait()
	return results
}

// forAll is [mapAll] with no results.
func forAll[T any](r *run, items []T, do func(T)) {
	mapAll(r, items, func(item T) struct{} {
		do(item)
		return struct{}{}
	})
}

func filter[T any](items []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !wanted(item) })
}

// firstOf returns nil when no item is wanted.
func firstOf[T any](items []*T, wanted func(*T) bool) *T {
	if at := slices.IndexFunc(items, wanted); at >= 0 {
		return items[at]
	}
	return nil
}

func lastIndex[T any](items []T, wanted func(T) bool) int {
	for i, item := range slices.Backward(items) {
		if wanted(item) {
			return i
		}
	}
	return -1
}

// distinct joins lists in order, without repeats and empty strings.
func distinct(lists ...[]string) []string {
	var all []string
	seen := map[string]bool{"": true}
	for _, item := range slices.Concat(lists...) {
		if !seen[item] {
			all, seen[item] = append(all, item), true
		}
	}
	return all
}

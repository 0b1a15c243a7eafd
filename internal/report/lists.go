package report

import "slices"

func filter[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

func mapped[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// groupBy keeps the order of the items, and orders the groups by their first.
func groupBy[T any, K comparable](items []T, key func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range items {
		at, known := index[key(item)]
		if !known {
			at = len(groups)
			index[key(item)] = at
			groups = append(groups, nil)
		}
		groups[at] = append(groups[at], item)
	}
	return groups
}

// distinct lists each key of the items once, in order.
func distinct[T any, K comparable](items []T, key func(T) K) []K {
	return mapped(groupBy(items, key), func(group []T) K { return key(group[0]) })
}

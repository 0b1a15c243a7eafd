package sessionid

import (
	"slices"
	"strings"
)

// Forge returns an id that was not issued but looks as if it had been, since some
// servers check only the shape. Each n from 1 to 5 gives a different one.
func Forge(issued []string, n int) string {
	model := issued[0]
	start, end := varyingField(issued)
	field := []byte(model[start:end])
	if len(field) < 6 && within(string(field), digits+"abcdef") {
		// A counter's neighbours are other people's sessions, so go far beyond them.
		return model[:start] + strings.Repeat(string(digits[n+4]), 7) + model[start:]
	}
	// The last character of a Base64 text has spare bits, so it stays.
	for i := max(0, len(field)-9); i < max(1, len(field)-1) && i < len(field); i++ {
		field[i] = shifted(field[i], n)
	}
	forged := model[:start] + string(field) + model[end:]
	for slices.Contains(issued, forged) {
		forged += string(digits[n])
	}
	return forged
}

// varyingField finds the longest run of letters and digits that differs between the ids, or else the likeliest to.
func varyingField(ids []string) (start, end int) {
	model := ids[0]
	var runs [][2]int
	for at := 0; at < len(model); at++ {
		if length := strings.IndexFunc(model[at:]+" ", isSeparator); length > 0 {
			runs = append(runs, [2]int{at, at + length})
			at += length
		}
	}
	columns := fields(ids)
	best := [2]int{len(model), len(model)}
	bestWeight := 0
	for i, run := range slices.Backward(runs) {
		w := weight(model[run[0]:run[1]])
		if len(columns) == len(runs) && !constant(columns[i]) {
			w += 2 * longest
		}
		if w > bestWeight {
			best, bestWeight = run, w
		}
	}
	return best[0], best[1]
}

// weight ranks a long run above a short one, and any other above a word.
func weight(run string) int {
	if within(run, lower+upper) && (within(run[1:], lower) || within(run, upper)) && len(run) < 12 {
		return len(run)
	}
	return longest + len(run)
}

// classes keep a character inside hex, both kinds of base32, and whatever else it could belong to.
var classes = []string{"234567", "abcdef", "ABCDEF", "ghjkmnpqrstvwxyz", "GHJKMNPQRSTVWXYZ"}

func shifted(c byte, n int) byte {
	for _, class := range classes {
		if at := strings.IndexByte(class, c); at >= 0 {
			return class[(at+n)%len(class)]
		}
	}
	switch {
	case c <= '9':
		return classes[0][n]
	case c <= 'Z':
		return classes[4][n]
	default:
		return classes[3][n]
	}
}

// Package sessionid measures a sample of session ids, and forges one in their shape.
// A sample can show weakness; it can never prove that ids are random.
package sessionid

import (
	"math"
	"slices"
	"strings"
	"time"
)

// MinSample is the fewest different ids from which Pattern and Bits are worked out.
const MinSample = 4

// longest is how much of an id is looked at.
const longest = 4096

// A Measurement is what a sample of ids shows, without the ids.
type Measurement struct {
	Count    int `json:"count"`
	Distinct int `json:"distinct"`
	// Invisible is set when an id has a byte outside 0x21-0x7E.
	Invisible bool `json:"invisible,omitempty"`
	// Pattern is set when it is all that varies.
	Pattern Pattern `json:"pattern,omitempty"`
	// Bits is the most that the varying part can hold.
	Bits    int    `json:"bits,omitempty"`
	Reveals []Leak `json:"reveals,omitempty"`
}

// Measure examines ids that were issued around now, to a caller with this token.
func Measure(ids []string, now time.Time, token string) Measurement {
	distinct := slices.Compact(slices.Sorted(slices.Values(ids)))
	m := Measurement{Count: len(ids), Distinct: len(distinct)}
	for i, id := range distinct {
		m.Invisible = m.Invisible || strings.ContainsFunc(id, func(r rune) bool { return r < 0x21 || r > 0x7e })
		distinct[i] = id[:min(len(id), longest)]
	}
	if len(ids) == 0 {
		return m
	}
	text := decoded(distinct)
	m.Reveals = leaks(distinct, text, now, token)
	if len(distinct) >= MinSample {
		// Digits can be hex for text by chance, so the ids count as they stand too.
		m.Pattern = patternOf(text, now)
		if m.Pattern == "" && !slices.Equal(text, distinct) {
			m.Pattern = patternOf(distinct, now)
		}
		m.Bits = int(bitsOf(text) + 1e-6)
	}
	return m
}

// bitsOf multiplies the number of characters that vary by the size of their alphabet.
func bitsOf(ids []string) float64 {
	if columns := fields(ids); len(columns) > 1 {
		total := 0.0
		for _, column := range columns {
			total += varyingBits(column)
		}
		return total
	}
	return varyingBits(ids)
}

func varyingBits(values []string) float64 {
	values = trimShared(values)
	lengths := make([]int, len(values))
	for i, value := range values {
		lengths[i] = len(value)
	}
	slices.Sort(lengths)
	if lengths[0] != lengths[len(lengths)-1] {
		// An unpadded number is now and then a digit short; the longest shows its range.
		return float64(lengths[len(lengths)-1]) * bitsPerCharacter(strings.Join(values, ""))
	}
	var seen []byte
	positions := 0
	for at := range lengths[0] {
		if slices.ContainsFunc(values, func(v string) bool { return v[at] != values[0][at] }) {
			positions++
			for _, value := range values {
				seen = append(seen, value[at])
			}
		}
	}
	return float64(positions) * bitsPerCharacter(string(seen))
}

const (
	digits = "0123456789"
	lower  = "abcdefghijklmnopqrstuvwxyz"
	upper  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// alphabets are the usual ones, smallest first.
var alphabets = []string{
	digits, digits + "abcdef", digits + "ABCDEF", lower, upper, lower + "234567", upper + "234567",
	digits + lower, digits + upper, lower + upper,
}

func bitsPerCharacter(seen string) float64 {
	for _, alphabet := range alphabets {
		if within(seen, alphabet) {
			return math.Log2(float64(len(alphabet)))
		}
	}
	return 6
}

func within(text, alphabet string) bool { return strings.Trim(text, alphabet) == "" }

// trimShared removes the prefix and the suffix that all values share.
func trimShared(values []string) []string {
	values = slices.Clone(values)
	for every(values, func(v string) bool { return v != "" && v[0] == values[0][0] }) {
		for i := range values {
			values[i] = values[i][1:]
		}
	}
	for every(values, func(v string) bool { return v != "" && v[len(v)-1] == values[0][len(values[0])-1] }) {
		for i := range values {
			values[i] = values[i][:len(values[i])-1]
		}
	}
	return values
}

func isSeparator(r rune) bool { return (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z') }

// fields cuts the ids at their punctuation, and returns the values of each field.
// Where the punctuation differs between ids it is part of the alphabet, and the id is one field.
func fields(ids []string) [][]string {
	first, punctuation := split(ids[0])
	columns := make([][]string, len(first))
	for _, id := range ids {
		parts, marks := split(id)
		if len(parts) != len(columns) || marks != punctuation {
			return [][]string{ids}
		}
		for i, part := range parts {
			columns[i] = append(columns[i], part)
		}
	}
	return columns
}

// split returns an id's runs of letters and digits, and all that is between them.
func split(id string) (runs []string, punctuation string) {
	var marks []byte
	start := 0
	for at := range len(id) + 1 {
		if at < len(id) && !isSeparator(rune(id[at])) {
			continue
		}
		if at > start {
			runs = append(runs, id[start:at])
		}
		marks, start = append(marks, id[at:min(at+1, len(id))]...), at+1
	}
	return runs, string(marks)
}

func every(values []string, holds func(string) bool) bool {
	return !slices.ContainsFunc(values, func(v string) bool { return !holds(v) })
}

func constant(values []string) bool {
	return every(values, func(v string) bool { return v == values[0] })
}

package syntax

import (
	"bytes"
	"iter"
	"math/bits"
	"slices"
)

// InName reports whether an identifier can hold the byte.
func InName(b byte) bool {
	return b == '_' || b == '$' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

// standsAt reports whether the word is at an offset, and is not part of a longer name there.
func standsAt(data []byte, word string, at int) bool {
	end := at + len(word)
	if end > len(data) || string(data[at:end]) != word {
		return false
	}
	joinsPrevious := at > 0 && InName(data[at-1]) && InName(data[at])
	joinsNext := end < len(data) && InName(data[end-1]) && InName(data[end])
	return !joinsPrevious && !joinsNext
}

// Occurrences yields the offsets of word where it is not part of a longer name.
func Occurrences(data []byte, word string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; at < len(data); at++ {
			next := bytes.Index(data[at:], []byte(word))
			if next < 0 {
				return
			}
			at += next
			if standsAt(data, word, at) && !yield(at) {
				return
			}
		}
	}
}

// Mentions reports whether any of the words occurs.
func Mentions(data []byte, words ...string) bool {
	for _, word := range words {
		for range Occurrences(data, word) {
			return true
		}
	}
	return false
}

// ContainsAny is [Mentions] for texts that may be part of a longer name.
func ContainsAny(data []byte, texts ...string) bool {
	return slices.ContainsFunc(texts, func(text string) bool { return bytes.Contains(data, []byte(text)) })
}

// Keywords are words that are looked for together, in one pass over a file in place of one for each.
type Keywords struct {
	words []string
	// first, second and third have bit i%64 set for the byte that words[i] has in that place.
	first, second, third [256]uint64
}

// NewKeywords takes words of three bytes or more.
func NewKeywords(words ...string) *Keywords {
	k := &Keywords{words: slices.Compact(slices.Sorted(slices.Values(words)))}
	for i, word := range k.words {
		bit := uint64(1) << (i % 64)
		k.first[word[0]] |= bit
		k.second[word[1]] |= bit
		k.third[word[2]] |= bit
	}
	return k
}

// In lists those that [Mentions] would find.
func (k *Keywords) In(data []byte) []string {
	var found []string
	// one, two and three have the bits of the words whose first one, two and three bytes have just been read.
	var one, two, three uint64
	for at, b := range data {
		one, two, three = k.first[b], one&k.second[b], two&k.third[b]
		if three != 0 { // which is rare
			found = k.appendMatches(found, three, data, at-2)
		}
	}
	return found
}

func (k *Keywords) appendMatches(found []string, candidates uint64, data []byte, at int) []string {
	for ; candidates != 0; candidates &= candidates - 1 {
		for i := bits.TrailingZeros64(candidates); i < len(k.words); i += 64 {
			if standsAt(data, k.words[i], at) && !slices.Contains(found, k.words[i]) {
				found = append(found, k.words[i])
			}
		}
	}
	return found
}

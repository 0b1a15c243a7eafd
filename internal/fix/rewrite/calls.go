package rewrite

import (
	"bytes"

	"github.com/rampart/rampart/internal/source/syntax"
)

// A call is one in JavaScript or Python.
type call struct {
	// span runs from the start of the pattern that found it to the closing bracket.
	span
	// groups holds the pattern's submatches.
	groups    []string
	arguments []span
}

// calls finds code that matches a pattern, which ends with a call's opening bracket.
func (f *file) calls(expression string) []call {
	var found []call
	for _, match := range pattern(expression).FindAllSubmatchIndex(f.Bare, maxCalls) {
		open := match[1] - 1
		closing := syntax.Closing(f.Bare, open)
		if closing == len(f.Bare) {
			continue
		}
		c := call{span: span{match[0], closing + 1}, arguments: f.split(open+1, closing)}
		for i := 2; i < len(match); i += 2 {
			c.groups = append(c.groups, f.code(span{max(0, match[i]), max(0, match[i+1])}))
		}
		found = append(found, c)
	}
	return found
}

// maxCalls bounds the work on a generated file. Each call is read to its end.
const maxCalls = 200

// split cuts a list at its own commas, and trims each part.
func (f *file) split(start, end int) []span {
	var parts []span
	add := func(s span) {
		text := f.Bare[s.start:s.end]
		s.start += len(text) - len(bytes.TrimLeft(text, whiteSpace))
		s.end = s.start + len(bytes.Trim(text, whiteSpace))
		if s.start < s.end {
			parts = append(parts, s)
		}
	}
	for at := start; at < end; at++ {
		switch f.Bare[at] {
		case '(', '[', '{':
			at = syntax.Closing(f.Bare, at)
		case ',':
			add(span{start, at})
			start = at + 1
		}
	}
	add(span{start, end})
	return parts
}

const whiteSpace = " \t\r\n"

// receiver is the expression before the dot at an offset, such as `this.app` or `build(options)`.
func (f *file) receiver(dot int) span {
	end := f.skipBack(dot, whiteSpace)
	start := f.operandStart(end)
	for syntax.LastByte(f.Bare[:start]) == '.' {
		previousDot := f.skipBack(start, whiteSpace) - 1
		start = f.operandStart(f.skipBack(previousDot, whiteSpace+"?"))
	}
	if word := f.wordBefore(start); word.end > 0 && f.code(word) == "new" {
		start = word.start
	}
	return span{start, end}
}

const nameBytes = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$#"

// operandStart goes back over a name and the brackets that follow it.
func (f *file) operandStart(end int) int {
	end = f.skipBack(end, "!")
	for depth := 0; end > 0; end-- {
		switch b := f.Bare[end-1]; {
		case b == ')' || b == ']':
			depth++
		case depth == 0:
			return f.skipBack(end, nameBytes)
		case b == '(' || b == '[':
			depth--
		}
	}
	return 0
}

func (f *file) wordBefore(at int) span {
	end := f.skipBack(at, " \t")
	return span{f.skipBack(end, nameBytes), end}
}

func (f *file) skipBack(at int, set string) int { return len(bytes.TrimRight(f.Bare[:at], set)) }

// matches finds the spans of the code that match a pattern.
func (f *file) matches(expression string) []span {
	var found []span
	for _, match := range pattern(expression).FindAllIndex(f.Bare, -1) {
		found = append(found, span{match[0], match[1]})
	}
	return found
}

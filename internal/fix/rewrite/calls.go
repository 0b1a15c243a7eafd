package rewrite

import (
	"bytes"

	"github.com/rampart/rampart/internal/source/code"
	"github.com/rampart/rampart/internal/source/syntax"
)

// maxCalls bounds the work on a generated file. Each call is read to its end.
const maxCalls = 200

// A call is one in JavaScript or Python.
type call struct {
	// span runs from the start of the pattern that found it to the closing bracket.
	span
	code.Selector
	// group is the pattern's submatch, if it has one.
	group string
}

// calls finds code that matches a pattern, which ends with a call's opening bracket.
func (f *file) calls(expression string) []call {
	var found []call
	for _, match := range syntax.Pattern(expression).FindAllSubmatchIndex(f.Bare, maxCalls) {
		inside := code.Span{File: f.File, Start: match[1], End: syntax.Closing(f.Bare, match[1]-1)}
		if inside.End == len(f.Bare) {
			continue
		}
		c := call{span: span{match[0], inside.End + 1}, Selector: code.Selector{Called: true, Arguments: inside}}
		if len(match) > 2 {
			c.group = f.text[match[2]:match[3]]
		}
		found = append(found, c)
	}
	return found
}

// firstArgument finds a call's first parameter, which has that name.
func (c call) firstArgument(name string) code.Span {
	if positional := c.Positional(); len(positional) > 0 {
		return positional[0]
	}
	return c.Option(name)
}

// receiver is the whole expression before a call that starts with a dot, such as `this.app` or `new Koa()`.
func (f *file) receiver(c call) (span, bool) {
	chain := f.At(c.start + 1).Receiver()
	if len(chain) == 0 || chain.Span().Before() == '.' {
		return span{}, false
	}
	s := spanOf(chain.Span())
	if f.follows(s.start, "new") {
		s.start = bytes.LastIndex(f.Bare[:s.start], []byte("new"))
	}
	return s, true
}

// follows reports whether a keyword comes last before an offset.
func (f *file) follows(at int, keyword string) bool {
	return syntax.Pattern(`\b` + keyword + `\s+$`).Match(f.At(at).Preceding())
}

// matches finds the spans of the code that match a pattern.
func (f *file) matches(expression string) []span {
	var found []span
	for _, match := range syntax.Pattern(expression).FindAllIndex(f.Bare, -1) {
		found = append(found, span{match[0], match[1]})
	}
	return found
}

func spanOf(s code.Span) span { return span{s.Start, s.End} }

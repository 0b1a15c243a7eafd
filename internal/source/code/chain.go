package code

import (
	"bytes"
	"slices"

	"github.com/rampart/rampart/internal/source/syntax"
)

// A Selector is one part of a chain such as a.b(c).d: a name, which may be called.
type Selector struct {
	Name   Span
	Called bool
	// ArgumentList is the text between its brackets.
	ArgumentList Span
}

// A Chain is selectors with dots between them.
type Chain []Selector

// maxChain keeps the work on a chain from growing with the square of its length.
const maxChain = 200

// Selector reads the name that the span holds, with its call if one follows.
func (s Span) Selector() Selector {
	f, at := s.File, s.End
	if f.byteAt(at) == '<' {
		at += len(syntax.Pattern(`^<[^()]*>`).Find(s.Following()))
	}
	if f.byteAt(at) != '(' {
		return Selector{Name: s}
	}
	return Selector{Name: s, Called: true, ArgumentList: f.Inside(at)}
}

func (s Selector) end() int {
	if s.Called {
		return min(s.ArgumentList.End+1, len(s.Name.File.Bare))
	}
	return s.Name.End
}

// Positional lists the arguments that have no keyword.
func (s Selector) Positional() []Span {
	if !s.Called {
		return nil
	}
	return slices.DeleteFunc(s.ArgumentList.Split(","), func(argument Span) bool {
		name, _ := argument.named()
		return name != ""
	})
}

// Option finds a keyword argument, or a field of an argument that is an object literal, by any of its names.
func (s Selector) Option(names ...string) Span {
	if !s.Called {
		return Span{}
	}
	for _, argument := range s.ArgumentList.Split(",") {
		fields := []Span{argument}
		if argument.First() == '{' {
			fields = argument.Elements()
		}
		for _, field := range fields {
			name, value := field.named()
			word := field.File.wordAt(field.Start)
			isShorthand := field != argument && field == word && word.Is(names...)
			if slices.Contains(names, name) || isShorthand {
				return value
			}
		}
	}
	return Span{}
}

// Chain reads the chain with which an expression starts, if it does.
func (s Span) Chain() Chain {
	if s.Empty() {
		return nil
	}
	f := s.File
	at := s.Start + len(syntax.Pattern(`^(?:(?:await|new)\s+|[&*]|\.\.\.)*`).Find(f.At(s.Start).Following()))
	var chain Chain
	for len(chain) < maxChain {
		name := f.wordAt(at)
		if name.Empty() || name.End > s.End {
			break
		}
		selector := name.Selector()
		chain = append(chain, selector)
		at = f.skipSpace(selector.end())
		if f.hasAnyAt(at, "?!") {
			at++
		}
		if f.byteAt(at) != '.' {
			break
		}
		at++
	}
	return chain
}

// Receiver reads the chain before the name that the span holds. It is empty when no dot comes first.
func (s Span) Receiver() Chain {
	f := s.File
	var chain Chain
	for name := s; name.Before() == '.' && len(chain) < maxChain; {
		end := f.skipSpaceBack(f.skipSpaceBack(name.Start) - 1)
		if f.hasAnyAt(end-1, "?!") {
			end--
		}
		if f.byteAt(end-1) == ')' {
			end = f.calleeEnd(end - 1)
		}
		name = f.wordBefore(end)
		if name.Empty() {
			break
		}
		chain = append(chain, name.Selector())
	}
	slices.Reverse(chain)
	return chain
}

// qualified is the chain that ends in the name that the span holds.
func (s Span) qualified() Chain { return append(s.Receiver(), Selector{Name: s}) }

// calleeEnd is the offset after the name whose call ends with the bracket at closer.
func (f *File) calleeEnd(closer int) int {
	f.pairs()
	return f.beforeTypeArguments(f.openers[closer])
}

func (f *File) beforeTypeArguments(end int) int {
	if f.byteAt(end-1) != '>' {
		return end
	}
	before := f.At(end).Preceding()
	before = before[bytes.LastIndexAny(before, "()=")+1:]
	if open := bytes.IndexByte(before, '<'); open >= 0 {
		return end - len(before) + open
	}
	return end
}

// Last is the final selector of a chain that is not empty.
func (c Chain) Last() Selector { return c[len(c)-1] }

// Span covers a chain that is not empty, with the keyword new if that comes first.
func (c Chain) Span() Span {
	first := c[0].Name
	if keyword := first.WordBefore(); keyword.Is("new") {
		first = keyword
	}
	return first.File.Span(first.Start, c.Last().end())
}

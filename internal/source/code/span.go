package code

import (
	"bytes"
	"iter"
	"slices"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/source/syntax"
)

// A Span is a stretch of a file, most often an expression. The zero Span is empty.
type Span struct {
	File       *File
	Start, End int
}

// String is its text, with comments blanked.
func (s Span) String() string { return string(s.Code()) }

// Is reports whether its text is one of the words.
func (s Span) Is(words ...string) bool { return slices.Contains(words, s.String()) }

// Code is its part of [syntax.Text.Code].
func (s Span) Code() []byte {
	if s.Empty() {
		return nil
	}
	return s.File.Code[s.Start:s.End]
}

// Bare is its part of [syntax.Text.Bare].
func (s Span) Bare() []byte {
	if s.Empty() {
		return nil
	}
	return s.File.Bare[s.Start:s.End]
}

// Empty reports whether it holds no text.
func (s Span) Empty() bool { return s.Start == s.End }

// Len is its size in bytes.
func (s Span) Len() int { return s.End - s.Start }

// Contains reports whether the other starts within it.
func (s Span) Contains(other Span) bool {
	return s.File == other.File && s.Start <= other.Start && other.Start < s.End
}

// Location is the line on which it starts.
func (s Span) Location() capture.Location {
	return capture.Location{Path: s.File.Path, Line: s.File.line(s.Start)}
}

// First is its first byte, or zero.
func (s Span) First() byte {
	if s.Empty() {
		return 0
	}
	return s.File.Bare[s.Start]
}

// HasPrefix reports whether its text starts so.
func (s Span) HasPrefix(prefix string) bool { return bytes.HasPrefix(s.Code(), []byte(prefix)) }

// Before is the last byte before it that is not white space, or zero.
func (s Span) Before() byte { return s.File.byteAt(s.File.skipSpaceBack(s.Start) - 1) }

// WordBefore is the name or keyword that comes last before it. It is empty if something else does.
func (s Span) WordBefore() Span { return s.File.wordBefore(s.Start) }

// maxLookAround bounds the text that is read on either side of a span.
const maxLookAround = 400

// Following is some of the text after it.
func (s Span) Following() []byte {
	return s.File.Code[s.End:min(s.End+maxLookAround, len(s.File.Code))]
}

// Preceding is some of the text before it.
func (s Span) Preceding() []byte { return s.File.Code[max(0, s.Start-maxLookAround):s.Start] }

func (s Span) trimmed() Span {
	if s.Empty() {
		return s
	}
	return s.File.Span(min(s.File.skipSpace(s.Start), s.End), s.File.skipSpaceBack(s.End))
}

// words yields its identifiers, keywords and numbers.
func (s Span) words() iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for at := s.Start; at < s.End; at++ {
			if !syntax.InName(s.File.Bare[at]) {
				continue
			}
			word := s.File.wordAt(at)
			if !yield(word) {
				return
			}
			at = word.End
		}
	}
}

// Split cuts it at each separator outside brackets and strings, and drops the empty parts.
func (s Span) Split(separator string) []Span {
	var parts []Span
	add := func(start, end int) {
		if part := s.File.Span(start, end).trimmed(); !part.Empty() {
			parts = append(parts, part)
		}
	}
	start := s.Start
	for at := s.Start; at < s.End; {
		switch {
		case isOpener(s.File.Bare[at]):
			at = s.File.past(at)
		case s.File.Bare[at] == separator[0] && bytes.HasPrefix(s.File.Bare[at:s.End], []byte(separator)):
			add(start, at)
			at += len(separator)
			start = at
		default:
			at++
		}
	}
	add(start, s.End)
	return parts
}

// Elements lists those of a list, tuple or object literal. For any other expression, there are none.
func (s Span) Elements() []Span {
	if s.Empty() {
		return nil
	}
	open := s.Start
	if s.HasPrefix("[]string{") {
		open += len("[]string")
	}
	if !isOpener(s.File.Bare[open]) {
		return nil
	}
	end := s.File.past(open)
	if end < s.End && !s.File.wordAt(end).Is("as") {
		return nil
	}
	return s.File.Inside(open).Split(",")
}

// named splits a keyword argument or a field into its name and value. Any other expression is all value.
func (s Span) named() (name string, value Span) {
	separator := byte(':')
	if s.File.Language == syntax.Python {
		separator = '='
	}
	word := s.File.wordAt(s.Start)
	next := s.File.skipSpace(word.End)
	if next >= s.End || s.File.byteAt(next) != separator || s.File.byteAt(next+1) == '=' {
		return "", s
	}
	return word.String(), s.File.Span(next+1, s.End).trimmed()
}

// Expression is the whole of the one that starts where the span does.
func (s Span) Expression() Span { return s.File.expressionAt(s.Start) }

// expressionAt runs from an offset to the end of the expression that starts there.
func (f *File) expressionAt(start int) Span {
	start = f.skipSpace(start)
	at := start
	for at < len(f.Bare) {
		b := f.Bare[at]
		switch {
		case isOpener(b):
			at = f.past(at)
		case isCloser(b) || b == ';' || b == ',' || b == '\n' && !f.continues(at):
			return f.Span(start, at).trimmed()
		case b == '\n':
			at = f.skipSpace(at)
		default:
			at++
		}
	}
	return f.Span(start, at).trimmed()
}

// continues reports whether an expression goes on after the line break at an offset.
func (f *File) continues(at int) bool {
	if f.Language == syntax.Python {
		return f.At(at).Before() == '\\'
	}
	leads := f.hasAnyAt(f.skipSpace(at), ".?:+|&")
	endsInArrow := bytes.HasSuffix(f.Bare[:f.skipSpaceBack(at)], []byte("=>"))
	return leads || endsInArrow || f.hasAnyAt(f.skipSpaceBack(at)-1, ".?:+|&=")
}

package code

import (
	"bytes"
	"iter"
	"sort"
)

func (f *File) line(at int) int {
	if f.lineStarts == nil {
		start := 0
		for line := range bytes.Lines(f.Code) {
			f.lineStarts = append(f.lineStarts, start)
			start += len(line)
		}
	}
	return max(1, sort.SearchInts(f.lineStarts, at+1))
}

// LineStart is the offset at which the line that holds another begins.
func (f *File) LineStart(at int) int { return bytes.LastIndexByte(f.Bare[:at], '\n') + 1 }

// LinesBelow yields Python's logical lines after the one in which the span ends.
func (s Span) LinesBelow() iter.Seq[Span] { return s.File.logicalLines(s.File.logicalLineEnd(s.End)) }

// logicalLines yields the lines that hold code, less their indentation. A line goes on while a bracket is open.
func (f *File) logicalLines(from int) iter.Seq[Span] {
	return func(yield func(Span) bool) {
		for at := f.skipSpace(from); at < len(f.Bare); {
			line := f.Span(at, f.logicalLineEnd(at))
			if !yield(line) {
				return
			}
			at = f.skipSpace(line.End)
		}
	}
}

func (f *File) logicalLineEnd(at int) int {
	for at < len(f.Bare) && f.Bare[at] != '\n' {
		if isOpener(f.Bare[at]) {
			at = f.past(at)
		} else {
			at++
		}
	}
	return at
}

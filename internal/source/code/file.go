// Package code answers questions that span a project's Go, TypeScript and Python files: what a name
// refers to, what a constant holds, and what imports what. It goes by the text, without types, so an
// answer may be missing. It accepts any bytes.
package code

import (
	"path"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/source/syntax"
)

// A File is a parsed source file. Its tables are built when first needed.
type File struct {
	Path string
	syntax.Text

	lineStarts   []int
	brackets     []bracket
	openers      map[int]int
	identifiers  map[string][]int
	functions    []*Function
	signatures   map[string][]Declaration
	declarations map[string][]Declaration
	imports      *importTable
}

// Parse takes a file's text, less any byte order mark.
func Parse(name string, text []byte) *File {
	return &File{Path: name, Text: syntax.Parse(syntax.LanguageOf(name), text)}
}

// IsCommonJS reports whether it is JavaScript that loads modules with require.
func (f *File) IsCommonJS() bool {
	if extension := path.Ext(f.Path); extension != ".js" {
		return extension == ".cjs"
	}
	return !syntax.Pattern(`(?m)^(import|export)[\s{]`).Match(f.Bare)
}

// A bracket is a pair of them. Its parent is the index of the pair around it, or -1.
type bracket struct{ open, close, parent int }

// Whole is the span of the whole file.
func (f *File) Whole() Span { return f.Span(0, len(f.Code)) }

// Span runs from one offset up to another.
func (f *File) Span(start, end int) Span { return Span{f, start, max(start, end)} }

// At is the empty span at an offset.
func (f *File) At(offset int) Span { return f.Span(offset, offset) }

// byteAt is zero outside the file.
func (f *File) byteAt(at int) byte {
	if at < 0 || at >= len(f.Bare) {
		return 0
	}
	return f.Bare[at]
}

// hasAnyAt reports whether the byte at an offset is one of some.
func (f *File) hasAnyAt(at int, some string) bool { return strings.IndexByte(some, f.byteAt(at)) >= 0 }

// Uses lists the places where an identifier stands.
func (f *File) Uses(name string) []Span {
	var uses []Span
	for _, at := range f.allIdentifiers()[name] {
		uses = append(uses, f.Span(at, at+len(name)))
	}
	return uses
}

// NamesLike lists the identifiers that a regular expression matches whole, in order.
func (f *File) NamesLike(expression string) []string {
	pattern := syntax.Pattern(`^(?:` + expression + `)$`)
	var names []string
	for name := range f.allIdentifiers() {
		if pattern.MatchString(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (f *File) allIdentifiers() map[string][]int {
	if f.identifiers != nil {
		return f.identifiers
	}
	f.identifiers = map[string][]int{}
	text := string(f.Bare)
	for word := range f.Whole().words() {
		name := text[word.Start:word.End]
		f.identifiers[name] = append(f.identifiers[name], word.Start)
	}
	return f.identifiers
}

func (f *File) pairs() []bracket {
	if f.openers != nil {
		return f.brackets
	}
	f.openers = map[int]int{}
	current := -1
	for at, b := range f.Bare {
		switch {
		case isOpener(b):
			f.brackets = append(f.brackets, bracket{at, len(f.Bare), current})
			current = len(f.brackets) - 1
		case isCloser(b) && current >= 0:
			f.brackets[current].close = at
			f.openers[at] = f.brackets[current].open
			current = f.brackets[current].parent
		}
	}
	return f.brackets
}

func isOpener(b byte) bool { return b == '(' || b == '[' || b == '{' }
func isCloser(b byte) bool { return b == ')' || b == ']' || b == '}' }

// lastOpened is the index of the last pair that opens before an offset, or -1.
func (f *File) lastOpened(before int) int {
	next, _ := slices.BinarySearchFunc(f.pairs(), before, func(b bracket, at int) int { return b.open - at })
	return next - 1
}

// Inside is the text between the opening bracket at open and its partner. A bracket in a string has none.
func (f *File) Inside(open int) Span {
	if !isOpener(f.byteAt(open)) {
		return f.At(open)
	}
	return f.Span(open+1, f.pairs()[f.lastOpened(open+1)].close)
}

// past is the offset after the partner of the opening bracket at open.
func (f *File) past(open int) int { return min(f.Inside(open).End+1, len(f.Bare)) }

// enclosing returns the inside of the innermost brackets around an offset, and their opener.
// Outside any, that is the whole file and zero.
func (f *File) enclosing(at int) (Span, byte) {
	for i := f.lastOpened(at); i >= 0; i = f.brackets[i].parent {
		if pair := f.brackets[i]; at <= pair.close {
			return f.Span(pair.open+1, pair.close), f.Bare[pair.open]
		}
	}
	return f.Whole(), 0
}

func isSpace(b byte) bool { return b == ' ' || b == '\t' || b == '\r' || b == '\n' }

// skipSpace returns the first offset from at on that is not white space.
func (f *File) skipSpace(at int) int {
	for isSpace(f.byteAt(at)) {
		at++
	}
	return at
}

// skipSpaceBack returns the offset after the last byte before at that is not white space.
func (f *File) skipSpaceBack(at int) int {
	for isSpace(f.byteAt(at - 1)) {
		at--
	}
	return at
}

// wordAt is the identifier that starts at an offset, after any white space. It may be empty.
func (f *File) wordAt(at int) Span {
	start := f.skipSpace(at)
	end := start
	for syntax.InName(f.byteAt(end)) {
		end++
	}
	return f.Span(start, end)
}

// wordBefore is the identifier that ends at an offset, before any white space. It may be empty.
func (f *File) wordBefore(at int) Span {
	end := f.skipSpaceBack(at)
	start := end
	for syntax.InName(f.byteAt(start - 1)) {
		start--
	}
	return f.Span(start, end)
}

package rewrite

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/source/code"
	"github.com/rampart/rampart/internal/source/syntax"
)

const byteOrderMark = "\ufeff"

// A file is a source file and the edits that are planned for it. Every other byte stays as it is.
type file struct {
	*code.File
	original string
	// text is what offsets refer to: the original, less its byte order mark.
	text  string
	edits []udiff.Edit
	// sites are the offsets of the code that gets a guard.
	sites []int
	// format, if set, tidies the edited text.
	format func(string) string
}

func (r Repository) open(name string) (*file, error) {
	data, err := fs.ReadFile(r, name)
	if err != nil {
		return nil, err
	}
	text := bytes.TrimPrefix(data, []byte(byteOrderMark))
	parsed := code.NewIndex([]string{name}, nil, func(string) []byte { return text }).File(name)
	return &file{File: parsed, original: string(data), text: string(text)}, nil
}

// A span is a range of a file's text.
type span struct{ start, end int }

func (f *file) replace(s span, text string) {
	f.edits = append(f.edits, udiff.Edit{Start: s.start, End: s.end, New: f.withLineEndings(text)})
}

func (f *file) insert(at int, text string) { f.replace(span{at, at}, text) }

// wrap makes an expression the argument of a call, unless it is that already.
func (f *file) wrap(s span, function string) {
	opening := function + "("
	before := bytes.TrimRight(f.Code[:s.start], " \t\r\n")
	if bytes.HasPrefix(f.Code[s.start:], []byte(opening)) || bytes.HasSuffix(before, []byte(opening)) {
		return
	}
	f.sites = append(f.sites, s.start)
	f.insert(s.start, opening)
	f.insert(s.end, ")")
}

// insertAfterLine adds whole lines below the one that holds an offset.
func (f *file) insertAfterLine(at int, lines string) {
	rest := strings.IndexByte(f.text[at:], '\n')
	if rest < 0 {
		f.insert(len(f.text), "\n"+lines)
		return
	}
	f.insert(at+rest+1, lines+"\n")
}

func (f *file) result() (string, error) {
	if len(f.sites) == 0 {
		return "", ErrNoServer
	}
	edited, err := udiff.Apply(f.text, f.edits)
	if err != nil {
		return "", fmt.Errorf("%s has one server inside another: %w", inert.Quote(f.Path), err)
	}
	if f.format != nil {
		edited = f.format(edited)
	}
	return strings.TrimSuffix(f.original, f.text) + edited, nil
}

func (f *file) firstSite() capture.Location {
	return capture.Location{Path: f.Path, Line: syntax.LineAt(f.Code, slices.Min(f.sites))}
}

// withLineEndings gives new text the line ending that most of the file has.
func (f *file) withLineEndings(text string) string {
	if 2*strings.Count(f.text, "\r\n") > strings.Count(f.text, "\n") {
		return strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}

func (f *file) lineStart(at int) int { return strings.LastIndexByte(f.text[:at], '\n') + 1 }

// indentAt is the indentation of the line that holds an offset.
func (f *file) indentAt(at int) string {
	line := f.text[f.lineStart(at):]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// reindent turns text whose levels are indented by unit into the file's own indentation.
func (f *file) reindent(text, unit string) string {
	var own string
	for _, match := range syntax.Pattern(`[:{(][ \t]*\r?\n([ \t]+)\S`).FindAllSubmatch(f.Bare, -1) {
		if own == "" || len(match[1]) < len(own) {
			own = string(match[1])
		}
	}
	return syntax.Pattern(`(?m)^ +`).ReplaceAllStringFunc(text, func(indent string) string {
		return strings.ReplaceAll(indent, unit, cmp.Or(own, unit))
	})
}

// insertImport adds a line below the last import before the guarded code, or else above the first code.
func (f *file) insertImport(imports []span, line string) {
	// Edits at one offset keep their order, and the import must come first.
	planned := f.edits
	f.edits = nil
	first := slices.Min(f.sites)
	above := slices.DeleteFunc(imports, func(s span) bool { return s.end >= first })
	if len(above) > 0 {
		f.insertAfterLine(above[len(above)-1].end, line)
	} else {
		// A shebang and "use strict" count only at the very top.
		top := syntax.Pattern(`^(#!.*\n)?\s*(["']use strict["'];?\s*)?`).Find(f.Code)
		f.insert(f.lineStart(len(top)), strings.TrimPrefix(line, "\n")+"\n\n")
	}
	f.edits = append(f.edits, planned...)
}

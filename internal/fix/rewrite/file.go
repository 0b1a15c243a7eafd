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
	text := bytes.TrimPrefix(data, []byte(syntax.ByteOrderMark))
	return &file{File: code.Parse(name, text), original: string(data), text: string(text)}, nil
}

func (f *file) replace(s code.Span, text string) {
	f.edits = append(f.edits, udiff.Edit{Start: s.Start, End: s.End, New: f.withLineEndings(text)})
}

func (f *file) insert(at int, text string) { f.replace(f.At(at), text) }

// wrap makes an expression the argument of a call, unless it is that already.
func (f *file) wrap(s code.Span, function string) {
	opening := function + "("
	before := bytes.TrimRight(f.Code[:s.Start], " \t\r\n")
	if s.HasPrefix(opening) || bytes.HasSuffix(before, []byte(opening)) {
		return
	}
	f.sites = append(f.sites, s.Start)
	f.insert(s.Start, opening)
	f.insert(s.End, ")")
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

func (f *file) firstSite() capture.Location { return f.At(slices.Min(f.sites)).Location() }

// withLineEndings gives new text the line ending that most of the file has.
func (f *file) withLineEndings(text string) string {
	if 2*strings.Count(f.text, "\r\n") > strings.Count(f.text, "\n") {
		return strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}

// indentAt is the indentation of the line that holds an offset.
func (f *file) indentAt(at int) string {
	line := f.text[f.LineStart(at):]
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
func (f *file) insertImport(imports []code.Span, line string) {
	planned := len(f.edits)
	first := slices.Min(f.sites)
	above := slices.DeleteFunc(imports, func(s code.Span) bool { return s.End >= first })
	if len(above) > 0 {
		f.insertAfterLine(above[len(above)-1].End, line)
	} else {
		// A shebang and "use strict" count only at the very top.
		top := syntax.Pattern(`^(#!.*\n)?\s*(["']use strict["'];?\s*)?`).Find(f.Code)
		f.insert(f.LineStart(len(top)), strings.TrimPrefix(line, "\n")+"\n\n")
	}
	// Edits at one offset keep their order, and the import must come first.
	f.edits = slices.Concat(f.edits[planned:], f.edits[:planned])
}

func indented(lines, indent string) string {
	return indent + strings.ReplaceAll(lines, "\n", "\n"+indent)
}

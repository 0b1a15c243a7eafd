// Package syntax reads source files just well enough to tell code from comments and strings, and to pair brackets.
package syntax

import (
	"bytes"
	"iter"
	"path"
	"strings"

	"github.com/rampart/rampart/internal/sdk"
)

// A token is a kind of comment or string.
type token struct {
	open, close string
	comment     bool
	// raw tokens have no escapes; oneLine ones end with their line at the latest.
	raw, oneLine bool
	// after, if set, holds the characters of which one must come last before it.
	after string
	// character tokens hold one character, which tells them from Rust's lifetimes.
	character bool
}

var (
	lineComment  = token{open: "//", close: "\n", comment: true, raw: true}
	blockComment = token{open: "/*", close: "*/", comment: true, raw: true}
	doubleQuoted = token{open: `"`, close: `"`, oneLine: true}
	singleQuoted = token{open: `'`, close: `'`, oneLine: true}
	textBlock    = token{open: `"""`, close: `"""`, raw: true}
)

// tokens lists each language's comments and strings, the longer opener first.
var tokens = map[sdk.Language][]token{
	sdk.Go: {lineComment, blockComment, doubleQuoted, singleQuoted, {open: "`", close: "`", raw: true}},
	sdk.TypeScript: {
		lineComment, blockComment, doubleQuoted, singleQuoted, {open: "`", close: "`"},
		{open: "/", close: "/", oneLine: true, after: "(,=:[!&|?{;>"},
	},
	sdk.Python: {
		{open: "#", close: "\n", comment: true, raw: true},
		{open: `"""`, close: `"""`, comment: true}, {open: `'''`, close: `'''`, comment: true},
		doubleQuoted, singleQuoted,
	},
	sdk.Rust: {
		lineComment, blockComment, {open: `r#"`, close: `"#`, raw: true}, {open: `"`, close: `"`},
		{open: `'`, close: `'`, oneLine: true, character: true},
	},
	sdk.Java:   {lineComment, blockComment, textBlock, doubleQuoted, singleQuoted},
	sdk.CSharp: {lineComment, blockComment, textBlock, {open: `@"`, close: `"`, raw: true}, doubleQuoted, singleQuoted},
}

// LanguageOf goes by a file's extension, and is empty for other files.
func LanguageOf(name string) sdk.Language {
	switch path.Ext(name) {
	case ".go":
		return sdk.Go
	case ".ts", ".mts", ".cts", ".tsx", ".js", ".mjs", ".cjs":
		return sdk.TypeScript
	case ".py":
		return sdk.Python
	case ".rs":
		return sdk.Rust
	case ".java", ".kt":
		return sdk.Java
	case ".cs":
		return sdk.CSharp
	}
	return ""
}

// A Text is a source file in two views, which keep every offset.
type Text struct {
	Language sdk.Language
	// Code has its comments blanked, and Bare the insides of its strings too.
	Code, Bare []byte
}

// Parse takes any bytes.
func Parse(language sdk.Language, data []byte) Text {
	t := Text{language, bytes.Clone(data), bytes.Clone(data)}
	kinds := tokens[language]
	var opens [256]bool
	for _, kind := range kinds {
		opens[kind.open[0]] = true
	}
	for at := 0; at < len(data); at++ {
		if !opens[data[at]] {
			continue
		}
		for _, kind := range kinds {
			if !kind.opensAt(data, at) {
				continue
			}
			inside, end := kind.extent(data, at+len(kind.open))
			if kind.comment {
				t.blank(at, end)
			} else {
				blank(t.Bare[at+len(kind.open) : inside])
			}
			at = end - 1
			break
		}
	}
	if language == sdk.Rust {
		t.blankTestItems()
	}
	return t
}

func (s token) opensAt(data []byte, at int) bool {
	if !bytes.HasPrefix(data[at:], []byte(s.open)) {
		return false
	}
	if s.character {
		return at+2 < len(data) && (data[at+1] == '\\' || data[at+2] == '\'')
	}
	return s.after == "" || strings.IndexByte(s.after, LastByte(data[:at])) >= 0
}

// extent returns where the token's inside ends, and where the token does.
func (s token) extent(data []byte, at int) (inside, end int) {
	for ; at < len(data); at++ {
		switch {
		case data[at] == s.close[0] && bytes.HasPrefix(data[at:], []byte(s.close)):
			return at, at + len(s.close)
		case data[at] == '\n' && s.oneLine:
			return at, at
		case data[at] == '\\' && !s.raw:
			at++
		}
	}
	return len(data), len(data)
}

// blankTestItems removes what Rust compiles only for tests, which share the file with the real thing.
func (t Text) blankTestItems() {
	for at := range Occurrences(t.Bare, "#[cfg(test)]") {
		item := bytes.IndexAny(t.Bare[at:], "{;")
		if item < 0 {
			return
		}
		end := at + item
		if t.Bare[end] == '{' {
			end = Closing(t.Bare, end)
		}
		t.blank(at, end)
	}
}

func (t Text) blank(from, to int) {
	blank(t.Code[from:to])
	blank(t.Bare[from:to])
}

func blank(data []byte) {
	for i, b := range data {
		if b != '\n' {
			data[i] = ' '
		}
	}
}

// Closing finds the bracket that closes the one at open, or else the end.
func Closing(bare []byte, open int) int {
	depth := 0
	for at := open; at < len(bare); at++ {
		switch bare[at] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			depth--
			if depth == 0 {
				return at
			}
		}
	}
	return len(bare)
}

// Occurrences yields the offsets of word where it is not part of a longer name.
func Occurrences(data []byte, word string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; ; at++ {
			next := bytes.Index(data[at:], []byte(word))
			if next < 0 {
				return
			}
			at += next
			joins := func(inside byte, outside int) bool {
				return InName(inside) && outside >= 0 && outside < len(data) && InName(data[outside])
			}
			if !joins(word[0], at-1) && !joins(word[len(word)-1], at+len(word)) && !yield(at) {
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

// InName reports whether an identifier can hold the byte.
func InName(b byte) bool {
	return b == '_' || b == '$' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

// LastByte is the last that is not white space, or zero.
func LastByte(data []byte) byte {
	data = bytes.TrimRight(data, " \t\r\n")
	if len(data) == 0 {
		return 0
	}
	return data[len(data)-1]
}

// LineAt counts from 1.
func LineAt(data []byte, offset int) int { return 1 + bytes.Count(data[:offset], []byte("\n")) }

package source

import (
	"bytes"
	"iter"
	"path"
	"strings"

	"github.com/rampart/rampart/internal/sdk"
)

// A span is a kind of comment or string.
type span struct {
	open, close string
	comment     bool
	// raw spans have no escapes; oneLine ones end with their line at the latest.
	raw, oneLine bool
	// after, if set, holds the characters of which one must come last before it.
	after string
	// character spans hold one character, which tells them from Rust's lifetimes.
	character bool
}

var (
	lineComment  = span{open: "//", close: "\n", comment: true, raw: true}
	blockComment = span{open: "/*", close: "*/", comment: true, raw: true}
	doubleQuoted = span{open: `"`, close: `"`, oneLine: true}
	singleQuoted = span{open: `'`, close: `'`, oneLine: true}
	textBlock    = span{open: `"""`, close: `"""`, raw: true}
)

// spans lists each language's comments and strings, the longer opener first.
var spans = map[sdk.Language][]span{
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

func languageOf(name string) sdk.Language {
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

// A text is a source file in two views, which keep every offset.
type text struct {
	language sdk.Language
	// code has its comments blanked, and bare the insides of its strings too.
	code, bare []byte
}

func parse(language sdk.Language, data []byte) text {
	t := text{language, bytes.Clone(data), bytes.Clone(data)}
	kinds := spans[language]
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
				blank(t.bare[at+len(kind.open) : inside])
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

func (s span) opensAt(data []byte, at int) bool {
	if !bytes.HasPrefix(data[at:], []byte(s.open)) {
		return false
	}
	if s.character {
		return at+2 < len(data) && (data[at+1] == '\\' || data[at+2] == '\'')
	}
	return s.after == "" || strings.IndexByte(s.after, lastByte(data[:at])) >= 0
}

// extent returns where the span's inside ends, and where the span does.
func (s span) extent(data []byte, at int) (inside, end int) {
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
func (t text) blankTestItems() {
	for at := range occurrences(t.bare, "#[cfg(test)]") {
		item := bytes.IndexAny(t.bare[at:], "{;")
		if item < 0 {
			return
		}
		end := at + item
		if t.bare[end] == '{' {
			end = closing(t.bare, end)
		}
		t.blank(at, end)
	}
}

func (t text) blank(from, to int) {
	blank(t.code[from:to])
	blank(t.bare[from:to])
}

func blank(data []byte) {
	for i, b := range data {
		if b != '\n' {
			data[i] = ' '
		}
	}
}

// closing finds the bracket that closes the one at open, or else the end.
func closing(bare []byte, open int) int {
	depth := 0
	for at := open; at < len(bare); at++ {
		switch bare[at] {
		case '(', '[', '{':
			depth++
		case ')', ']', '}':
			if depth--; depth == 0 {
				return at
			}
		}
	}
	return len(bare)
}

// occurrences yields the offsets of word where it is not part of a longer name.
func occurrences(data []byte, word string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := 0; ; at++ {
			next := bytes.Index(data[at:], []byte(word))
			if next < 0 {
				return
			}
			at += next
			joins := func(inside byte, outside int) bool {
				return inName(inside) && outside >= 0 && outside < len(data) && inName(data[outside])
			}
			if !joins(word[0], at-1) && !joins(word[len(word)-1], at+len(word)) && !yield(at) {
				return
			}
		}
	}
}

func mentions(data []byte, words ...string) bool {
	for _, word := range words {
		for range occurrences(data, word) {
			return true
		}
	}
	return false
}

func inName(b byte) bool {
	return b == '_' || b == '$' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

func lastByte(data []byte) byte {
	data = bytes.TrimRight(data, " \t\r\n")
	if len(data) == 0 {
		return 0
	}
	return data[len(data)-1]
}

func lineAt(data []byte, offset int) int { return 1 + bytes.Count(data[:offset], []byte("\n")) }

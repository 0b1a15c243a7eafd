// Package syntax reads source files just well enough to tell code from comments and strings, and finds words in them.
package syntax

import (
	"bytes"
	"strings"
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

// tokensOf lists a language's comments and strings, the longer opener first.
func tokensOf(language Language) []token {
	switch language {
	case Go:
		return []token{lineComment, blockComment, doubleQuoted, singleQuoted, {open: "`", close: "`", raw: true}}
	case TypeScript:
		regularExpression := token{open: "/", close: "/", oneLine: true, after: "(,=:[!&|?{;>"}
		return []token{lineComment, blockComment, doubleQuoted, singleQuoted, {open: "`", close: "`"}, regularExpression}
	case Python:
		return []token{
			{open: "#", close: "\n", comment: true, raw: true},
			{open: `"""`, close: `"""`, comment: true}, {open: `'''`, close: `'''`, comment: true},
			doubleQuoted, singleQuoted,
		}
	case Rust:
		return []token{
			lineComment, blockComment, {open: `r#"`, close: `"#`, raw: true}, {open: `"`, close: `"`},
			{open: `'`, close: `'`, oneLine: true, character: true},
		}
	case Java:
		return []token{lineComment, blockComment, textBlock, doubleQuoted, singleQuoted}
	case CSharp:
		verbatim := token{open: `@"`, close: `"`, raw: true}
		return []token{lineComment, blockComment, textBlock, verbatim, doubleQuoted, singleQuoted}
	}
	return nil
}

// ByteOrderMark is what some editors put before a file's text. Offsets do not count it.
const ByteOrderMark = "\ufeff"

// A Text is a source file in two views, which keep every offset.
type Text struct {
	Language Language
	// Code has its comments blanked, and Bare the insides of its strings too.
	Code, Bare []byte
}

// Parse takes any bytes.
func Parse(language Language, data []byte) Text {
	t := Text{language, bytes.Clone(data), bytes.Clone(data)}
	kinds := tokensOf(language)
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
	if language == Rust {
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
			end = closingBrace(t.Bare, end)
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

// closingBrace finds the partner of the brace at open, or else the end.
func closingBrace(bare []byte, open int) int {
	depth := 0
	for at := open; at < len(bare); at++ {
		switch bare[at] {
		case '{':
			depth++
		case '}':
			depth--
		}
		if depth == 0 {
			return at
		}
	}
	return len(bare)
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

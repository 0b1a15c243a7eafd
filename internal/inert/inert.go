// Package inert makes a stranger's text harmless in logs, terminals, Markdown and shells.
package inert

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// Line returns text as one line that neither a terminal nor a CI runner acts on,
// wherever in a line it is put. What cannot be printed is spelled as an escape.
func Line(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '\t':
			out.WriteByte(' ')
		case r == '\n':
			out.WriteString(`\n`)
		case unicode.IsPrint(r):
			out.WriteRune(r)
		case r < 0x100:
			fmt.Fprintf(&out, `\x%02x`, r)
		default:
			fmt.Fprintf(&out, `\u%04x`, r)
		}
	}
	// The runner obeys "##[" anywhere in a line, and "::" after leading space.
	line := strings.ReplaceAll(out.String(), "##[", `##\[`)
	if strings.HasPrefix(strings.TrimSpace(line), "::") {
		line = strings.Replace(line, "::", `\::`, 1)
	}
	return line
}

// Lines is [Line] for each line of text.
func Lines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = Line(strings.TrimSuffix(line, "\r"))
	}
	return strings.Join(lines, "\n")
}

// Quote prepares text for a message, where backticks mark what is quoted:
// it returns one code span that the text cannot end.
func Quote(text string) string {
	if text == "" {
		text = `""`
	}
	return "`" + strings.ReplaceAll(Line(text), "`", `\x60`) + "`"
}

// Shell returns text as one word of a POSIX shell command. Line breaks and
// control characters are spelled out as by [Line], not reproduced.
func Shell(text string) string {
	needsQuotes := func(r rune) bool {
		return r >= unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:=@,+", r)
	}
	if text != "" && !strings.HasPrefix(text, "::") && !strings.ContainsFunc(text, needsQuotes) {
		return text
	}
	return "'" + strings.ReplaceAll(Line(text), "'", `'\''`) + "'"
}

// CommandLine shows a command as it could be typed.
func CommandLine(command []string) string {
	words := make([]string, len(command))
	for i, word := range command {
		words[i] = Shell(word)
	}
	return strings.Join(words, " ")
}

// Clip returns at most limit bytes of text, as valid UTF-8, with "…" where it was cut.
func Clip(text string, limit int) string {
	if len(text) > limit {
		return strings.ToValidUTF8(text[:limit], "") + "…"
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// terminalCode matches the sequences with which programs colour their output, move the cursor and make links.
var terminalCode = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\))`)
})

// WithoutColour returns text without the codes that a program meant for a terminal.
func WithoutColour(text string) string {
	if !strings.Contains(text, "\x1b") {
		return text
	}
	return terminalCode().ReplaceAllString(text, "")
}

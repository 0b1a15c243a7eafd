package report

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/rampart/rampart/internal/inert"
)

const longestSpan = 300

// span shows anybody's text as code, in prose and in Markdown alike.
func span(text string) string {
	return inert.Quote(inert.Clip(inert.Line(strings.ReplaceAll(text, "`", "'")), longestSpan))
}

// phraseOrSpan leaves plain words such as "its output" or "a lockfile" as they are, and shows anything else as code.
func phraseOrSpan(text string) string {
	isSymbol := func(r rune) bool { return !unicode.IsLower(r) && r != ' ' && r != '-' }
	isPhrase := strings.HasPrefix(text, "a ") || strings.HasPrefix(text, "its ")
	if isPhrase && !strings.ContainsFunc(text, isSymbol) {
		return text
	}
	return span(text)
}

// count gives "1 route" or "2 routes".
func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// series gives "a, b and c".
func series(items []string, conjunction string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	last := len(items) - 1
	return strings.Join(items[:last], ", ") + " " + conjunction + " " + items[last]
}

// atMost keeps the first items, and counts the others in one more. format takes that number.
func atMost(most int, items []string, format string) []string {
	if len(items) <= most+1 {
		return items
	}
	return append(slices.Clone(items[:most]), fmt.Sprintf(format, len(items)-most))
}

// sentences joins those that are not empty.
func sentences(parts ...string) string { return strings.Join(nonEmpty(parts...), " ") }

func nonEmpty(parts ...string) []string {
	return filter(parts, func(part string) bool { return part != "" })
}

// firstSentence splits prose at the first full stop outside code.
func firstSentence(text string) (first, rest string) {
	inCode := false
	for i, r := range text {
		if r == '`' {
			inCode = !inCode
		}
		if !inCode && strings.HasPrefix(text[i:], ". ") {
			return text[:i+1], text[i+2:]
		}
	}
	return text, ""
}

package launch

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"maps"
	"regexp"
	"strings"
	"sync"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/placeholder"
)

// These match {token} with what is typed right against it, as in "sk-live_{token}". Their group matches where it is
// no placeholder: a shell's ${token}, and in a file also a template's {{token}} and a route's /{token}.
var (
	wordInOption = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w-]*(\$?)\{token\}[\w-]*`) })
	wordInFile   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w-]*([${/]?)\{token\}[\w-]*`) })
)

// A Token stands in for {token}. The zero value is for settings that have no place for one.
type Token struct {
	// Random replaces the placeholder, and Credential is the word that it is then part of.
	Random, Credential string
}

// Made reports whether there is a token.
func (t Token) Made() bool { return t.Random != "" }

// NewToken generates a token, if the settings have a place for one.
func (s Settings) NewToken() Token {
	options, templates := strings.Join(s.options(), "\n"), strings.Join(s.templates(), "\n")
	if !strings.Contains(options+templates, placeholder.Token) {
		return Token{} // Without compiling a pattern.
	}
	word := cmp.Or(firstTokenWord(wordInOption(), options), firstTokenWord(wordInFile(), templates))
	if word == "" {
		return Token{}
	}
	bytes := make([]byte, 32)
	rand.Read(bytes)
	random := hex.EncodeToString(bytes)
	_, value := cutFlag(word)
	return Token{Random: random, Credential: strings.Replace(value, placeholder.Token, random, 1)}
}

// WithToken fills in {token}, if a token was made.
func (s Settings) WithToken(token Token) Settings {
	if !token.Made() {
		return s
	}
	return s.withWords(func(word string) string { return strings.Replace(word, placeholder.Token, token.Random, 1) })
}

// WithTrialToken puts a bad token in place of the whole credential, as a forgotten or careless setting would.
func (s Settings) WithTrialToken(token capture.TrialToken) Settings {
	s.Run, s.Files = quoteTokens(wordInOption(), s.Run), maps.Clone(s.Files)
	for path, text := range s.Files {
		if strings.HasSuffix(path, ".sh") || strings.HasPrefix(text, "#!") {
			s.Files[path] = quoteTokens(wordInFile(), text)
		}
	}
	return s.withWords(func(word string) string {
		flag, _ := cutFlag(word)
		return flag + string(token)
	})
}

func (s Settings) withWords(replace func(word string) string) Settings {
	by := func(pattern *regexp.Regexp) func(string) string {
		return func(text string) string {
			return replaceTokenWords(pattern, text, func(_, word string) string { return replace(word) })
		}
	}
	return s.filled(by(wordInOption()), by(wordInFile()))
}

// replaceTokenWords replaces each word that holds the placeholder. replace also gets the text since the last one.
func replaceTokenWords(pattern *regexp.Regexp, text string, replace func(before, word string) string) string {
	var out strings.Builder
	done := 0
	for _, match := range pattern.FindAllStringSubmatchIndex(text, -1) {
		start, end, isPlaceholder := match[0], match[1], match[2] == match[3]
		if isPlaceholder {
			out.WriteString(text[done:start] + replace(text[done:start], text[start:end]))
			done = end
		}
	}
	return out.String() + text[done:]
}

func firstTokenWord(pattern *regexp.Regexp, text string) string {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		if match[1] == "" {
			return match[0]
		}
	}
	return ""
}

// cutFlag parts "-t{token}" into the flag and its value.
func cutFlag(word string) (flag, value string) {
	if !strings.HasPrefix(word, "-") {
		return "", word
	}
	at := strings.Index(word, placeholder.Token)
	return word[:at], word[at:]
}

// quoteTokens follows each {token} that is outside quotes with "", so that an empty token is still a word to the shell.
func quoteTokens(pattern *regexp.Regexp, script string) string {
	var quote byte
	return replaceTokenWords(pattern, script, func(before, word string) string {
		quote = openQuote(quote, before)
		if quote == 0 {
			return word + `""`
		}
		return word
	})
}

// openQuote returns the quote that is open after a piece of a script, given the one that is open before it, or 0.
func openQuote(quote byte, script string) byte {
	const comment = '\n' // The end of the line closes it.
	for i := 0; i < len(script); i++ {
		switch c := script[i]; {
		case c == quote:
			quote = 0
		case c == '\\' && (quote == 0 || quote == '"'):
			i++
		case quote != 0:
		case c == '"' || c == '\'':
			quote = c
		case c == '#' && (i == 0 || strings.ContainsRune(" \t\n", rune(script[i-1]))):
			quote = comment
		}
	}
	return quote
}

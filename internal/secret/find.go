package secret

import (
	"cmp"
	"encoding/json"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// longestValue bounds how far the value after a name is read, which keeps the search linear.
const longestValue = 4 << 10

var (
	// nameBeforeValue matches "--name ", "name=", "name: ", `"name":` and "Bearer ". The slashes mark a URL's host.
	nameBeforeValue = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\B--?[A-Za-z][\w-]*[ \t]+|\b(?i:bearer)[ \t]+|(?://|@)?[A-Za-z_][\w.-]*\\?["']?[ \t]*[=:][ \t]*`)
	})
	valueAfterName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:\\?"([^"\n]*?)\\?"|'([^'\n]*)'|((?:(?i:bearer|basic|token) +)?[^\s"']+))`)
	})
	urlLogin = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`://([^/\s:@"']*)(?::([^/\s"']*))?@`)
	})
	curlLogin = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\B(?:-u|--user)[ =]["']?[^\s:]+:([^\s"']{8,})`)
	})
	// valueSeparator parts a list of keys, a login, and the lines of a key in PEM.
	valueSeparator = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\s,;&:@|]+|\\n`) })
	longWord       = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w+/~-]{16,}`) })
)

// AddVariable lists the secrets in a named value, judging by the name and by the value.
func (l List) AddVariable(name, value string) { l.addClaimed(claimOf(name), value) }

// AddText lists the secrets in a script, or in a configuration file of any format.
func (l List) AddText(text string) { l.addClaimed(saysNothing, text) }

// AddArguments lists the secrets in the words of a command.
func (l List) AddArguments(words []string) {
	flag := ""
	for _, word := range words {
		name, value, isPair := strings.Cut(word, "=")
		if isPair && !strings.ContainsFunc(name, unicode.IsSpace) {
			l.addNamed(claimOf(name), value)
		}
		l.AddVariable(flag, word)
		flag = ""
		if strings.HasPrefix(word, "-") && !isPair {
			flag = word
		}
	}
}

// Scrub hides what is plainly a secret in a line of a log, though no list has it.
// It is stricter than the search in settings, since a log is mostly prose.
func Scrub(line string) string {
	found := List{}
	found.addSpelledOut(line)
	for value := range found {
		found[value] = Possible
		if !looksRandom(value) && (!mixed(value) || value == strings.ToUpper(value)) {
			delete(found, value)
		}
	}
	return found.Redactor().Text(line)
}

func (l List) addClaimed(name claim, text string) {
	if text == "" {
		return // Most settings are unset, and the patterns then need not be compiled.
	}
	var document any
	if strings.ContainsAny(text, `{["`) && json.Unmarshal([]byte(text), &document) == nil {
		l.addJSON(name, document)
		return
	}
	l.addNamed(name, text)
	l.addSpelledOut(text)
	if name != saysSetting || strings.Contains(text, "://") {
		l.addRandomWords(text)
	}
}

func (l List) addJSON(name claim, node any) {
	switch node := node.(type) {
	case string:
		l.addClaimed(name, node)
	case []any:
		var words []string
		for _, element := range node {
			l.addJSON(name, element)
			word, _ := element.(string)
			words = append(words, word)
		}
		l.AddArguments(words)
	case map[string]any:
		for key, value := range node {
			own := claimOf(key)
			// A table of tokens may have them as its keys or as its values.
			if name >= hintsSecret && own == saysNothing {
				own = hintsSecret
			}
			if name >= hintsSecret && mixed(key) {
				l.addNamed(hintsSecret, key)
			}
			l.addJSON(own, value)
		}
	}
}

// addNamed lists a value whose name marks it as a secret, and the parts of it that may be logged by themselves.
func (l List) addNamed(name claim, value string) {
	value = strings.TrimSpace(value)
	if name < hintsSecret || notALiteral().MatchString(value) && !strings.HasPrefix(value, "-----") {
		return
	}
	l.addJudged(saysSecret, basicPassword(value))
	scheme, rest, _ := strings.Cut(value, " ")
	if strings.EqualFold(scheme, "bearer") || strings.EqualFold(scheme, "basic") {
		value = rest
	}
	l.addJudged(name, value)
	for i, part := range valueSeparator().Split(value, -1) {
		isPair := i > 0 && strings.Contains(strings.TrimRight(part, "="), "=")
		if !isPair && (len(part) >= shortSecret || mixed(part)) {
			l.addJudged(name, part)
		}
	}
}

func (l List) addJudged(name claim, value string) {
	if mask := maskOf(name, value); mask != "" {
		l.Add(value, mask)
	}
}

// addSpelledOut lists the secrets that the text itself marks as such: by a name, a prefix or their place in a URL.
func (l List) addSpelledOut(text string) {
	for _, at := range nameBeforeValue().FindAllStringIndex(text, -1) {
		name, rest := claimOf(text[at[0]:at[1]]), text[at[1]:]
		isHost := text[at[0]] == '/' || text[at[0]] == '@'
		if name < hintsSecret || isHost {
			continue
		}
		if match := valueAfterName().FindStringSubmatch(rest[:min(len(rest), longestValue)]); match != nil {
			l.addNamed(name, cmp.Or(match[1], match[2], strings.TrimRight(match[3], ",;")))
		}
	}
	for _, login := range urlLogin().FindAllStringSubmatch(text, -1) {
		user, password := login[1], login[2]
		decoded, _ := url.PathUnescape(password)
		l.addJudged(saysSecret, password)
		l.addJudged(saysSecret, decoded)
		if password == "" {
			l.addJudged(hintsSecret, user)
		}
	}
	for _, login := range curlLogin().FindAllStringSubmatch(text, -1) {
		l.addNamed(saysSecret, login[1])
	}
	for _, key := range issuedKey().FindAllString(text, -1) {
		l.addJudged(hintsSecret, key)
	}
}

// addRandomWords lists what looks generated. It may as well be an id or a hash, so it is only a possible secret.
func (l List) addRandomWords(text string) {
	for field := range strings.FieldsSeq(text) {
		isURL := strings.Contains(field, "://")
		isFile := !isURL && strings.Count(field, "/") > 1 && strings.ContainsRune("/.~", rune(field[0]))
		if isFile || strings.Contains(field, "sha256:") {
			continue
		}
		if isURL {
			field = strings.ReplaceAll(field, "/", " ")
		}
		for _, word := range longWord().FindAllString(field, -1) {
			if looksRandom(word) {
				l.Add(word, Possible)
			}
		}
	}
}

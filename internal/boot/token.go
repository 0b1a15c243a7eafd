package boot

import (
	"crypto/rand"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/placeholder"
)

// tokenWord matches the mark with what is typed right against it, as in "sk-live_{token}".
var tokenWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w-]*\{token\}[\w-]*`) })

// A generatedToken is the token that stands in for {token}. The zero value is for a server that has no such mark.
type generatedToken struct {
	// random replaces the mark, and credential is the word that it is then part of.
	random, credential string
}

func generateToken(t Target) generatedToken {
	settings := slices.Concat(values(t.Env), t.Args, []string{t.Run})
	word := tokenWord().FindString(strings.Join(settings, "\n"))
	if word == "" {
		return generatedToken{}
	}
	random := make([]byte, 32)
	rand.Read(random)
	made := generatedToken{random: hex.EncodeToString(random)}
	_, word = cutFlag(word)
	made.credential = strings.Replace(word, placeholder.Token, made.random, 1)
	return made
}

func (g generatedToken) made() bool { return g.random != "" }

// cutFlag parts "-t{token}" into the flag and its value.
func cutFlag(word string) (flag, value string) {
	if !strings.HasPrefix(word, "-") {
		return "", word
	}
	at := strings.Index(word, placeholder.Token)
	return word[:at], word[at:]
}

// A launch is what differs between the starts of one server.
type launch struct {
	run  string
	args []string
	env  []string
	// issuerCA and filled go into a container as files. The keys of filled are the sources of `files`.
	issuerCA []byte
	filled   map[string]string
}

// launchWith puts the generated token in the server's settings.
func (g generatedToken) launchWith(t Target) launch {
	fill := func(text string) string { return strings.ReplaceAll(text, placeholder.Token, g.random) }
	return newLaunch(t, fill(t.Run), fill)
}

// trialLaunch puts a bad token in place of the whole credential, as a forgotten or careless setting would.
func trialLaunch(t Target, token capture.TrialToken) launch {
	fill := func(text string) string {
		return tokenWord().ReplaceAllStringFunc(text, func(word string) string {
			flag, _ := cutFlag(word)
			return flag + string(token)
		})
	}
	return newLaunch(t, fill(quoteTokens(t.Run)), fill)
}

func newLaunch(t Target, run string, fill func(string) string) launch {
	// Python keeps what it prints to a pipe in a buffer, which would be lost with the process.
	l := launch{run: run, env: []string{"PYTHONUNBUFFERED=1"}}
	for _, arg := range t.Args {
		l.args = append(l.args, fill(arg))
	}
	for _, v := range t.Env {
		l.env = append(l.env, v.Name+"="+fill(v.Value))
	}
	return l
}

// quoteTokens follows each mark that is outside quotes with "", so that an empty token is still a word to the shell.
func quoteTokens(script string) string {
	var out strings.Builder
	var quote byte
	from := 0
	for _, word := range tokenWord().FindAllStringIndex(script, -1) {
		for i := from; i < word[0]; i++ {
			switch c := script[i]; {
			case c == '\\' && quote != '\'':
				i++
			case c == quote:
				quote = 0
			case quote == 0 && (c == '"' || c == '\''):
				quote = c
			}
		}
		out.WriteString(script[from:word[1]])
		if quote == 0 {
			out.WriteString(`""`)
		}
		from = word[1]
	}
	return out.String() + script[from:]
}

func values(variables []Variable) []string {
	var all []string
	for _, v := range variables {
		all = append(all, v.Value)
	}
	return all
}

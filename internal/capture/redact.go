package capture

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"html"
	"net/url"
	"slices"
	"strings"
)

// A Placeholder stands in a capture for a secret of one kind.
type Placeholder string

// The placeholders.
const (
	Token        Placeholder = "<token>"
	SecondToken  Placeholder = "<second-token>"
	AlteredToken Placeholder = "<altered-token>"
	SecretHeader Placeholder = "<header>"
	Password     Placeholder = "<password>"
	Query        Placeholder = "<query>"
	OtherSecret  Placeholder = "<secret>"
	SessionID    Placeholder = "<session-id>"
)

// Secrets maps each secret value to what replaces it.
type Secrets map[string]Placeholder

// shortSecret is the length below which a secret is replaced only as a whole word,
// since "1" or "dev" occurs inside much that is not the secret.
const shortSecret = 8

// A Redactor replaces secrets in text, also where they were encoded. The zero value replaces nothing.
type Redactor struct {
	long    *strings.Replacer
	short   []spelling
	longest int
}

type spelling struct {
	text        string
	placeholder Placeholder
}

// Redactor prepares to replace the secrets.
func (s Secrets) Redactor() Redactor {
	var all []spelling
	for secret, placeholder := range s {
		for _, text := range spellingsOf(secret) {
			all = append(all, spelling{text, placeholder})
		}
	}
	// Longest first, so that a secret that contains another goes whole.
	slices.SortFunc(all, func(a, b spelling) int {
		return cmp.Or(len(b.text)-len(a.text), cmp.Compare(a.text, b.text), cmp.Compare(b.placeholder, a.placeholder))
	})
	var r Redactor
	var pairs []string
	for _, s := range slices.Compact(all) {
		r.longest = max(r.longest, len(s.text))
		if len(s.text) < shortSecret {
			r.short = append(r.short, s)
		} else {
			pairs = append(pairs, s.text, string(s.placeholder))
		}
	}
	if pairs != nil {
		r.long = strings.NewReplacer(pairs...)
	}
	return r
}

func spellingsOf(secret string) []string {
	if secret == "" {
		return nil
	}
	quoted, _ := json.Marshal(secret)
	inJSON := string(quoted[1 : len(quoted)-1])
	all := []string{
		secret, inJSON, strings.ReplaceAll(inJSON, "/", `\/`), strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(secret),
		url.QueryEscape(secret), url.PathEscape(secret), html.EscapeString(secret),
	}
	if len(secret) < shortSecret {
		return all
	}
	inHex := hex.EncodeToString([]byte(secret))
	all = append(all, inHex, strings.ToUpper(inHex), strings.ToUpper(secret), strings.ToLower(secret))
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		// Inside a longer text, Base64 spells the secret in one of three ways, by its offset.
		for offset, skip := range []int{0, 2, 3} {
			padded := append(make([]byte, offset), secret...)
			core := encoding.EncodeToString(padded)[skip : len(padded)*8/6]
			all = append(all, core, url.QueryEscape(core))
		}
	}
	return all
}

// Text returns text with every secret replaced.
func (r Redactor) Text(text string) string {
	text = r.Long(text)
	for _, s := range r.short {
		text = replaceWord(text, s.text, string(s.placeholder))
	}
	return text
}

// Long replaces only the secrets that are too long to occur by chance.
func (r Redactor) Long(text string) string {
	if r.long == nil {
		return text
	}
	return r.long.Replace(text)
}

// Excerpt returns the redacted beginning of text, and no part of a secret that the cut went through.
func (r Redactor) Excerpt(text string, limit int) string {
	window := limit + 2*r.longest
	if len(text) <= window {
		return Clip(r.Text(text), limit)
	}
	text = r.Text(text[:window])
	return Clip(text+" ", min(limit, max(0, len(text)-r.longest)))
}

// Lines is [Redactor.Text] for each line.
func (r Redactor) Lines(lines []string) []string {
	lines = slices.Clone(lines)
	for i, line := range lines {
		lines[i] = r.Text(line)
	}
	return lines
}

func replaceWord(text, word, replacement string) string {
	if !strings.Contains(text, word) {
		return text
	}
	inWord := func(i int) bool {
		if i < 0 || i >= len(text) {
			return false
		}
		c := text[i]
		return c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
	}
	var out strings.Builder
	for i := 0; i < len(text); {
		if strings.HasPrefix(text[i:], word) && !inWord(i-1) && !inWord(i+len(word)) && (i == 0 || text[i-1] != '<') {
			out.WriteString(replacement)
			i += len(word)
		} else {
			out.WriteByte(text[i])
			i++
		}
	}
	return out.String()
}

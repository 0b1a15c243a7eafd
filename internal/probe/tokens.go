package probe

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"github.com/rampart/rampart/internal/capture"
)

// credentials is nil when the plan has none.
func (p Plan) credentials() capture.Header {
	// A trial's empty token is sent too: a server may compare it with the empty one that it was given.
	if p.Token == "" && !p.ControlOnly {
		return append(capture.Header(nil), p.Headers...)
	}
	return p.withToken(p.Token)
}

func (p Plan) withToken(token string) capture.Header { return p.Headers.With(p.tokenLine(token)) }

func (p Plan) tokenLine(token string) (name, value string) {
	if p.TokenHeader == "" {
		return "Authorization", "Bearer " + token
	}
	return p.TokenHeader, token
}

// tokenPrefix matches what says which kind of token this is, as in "ghp_", "sk-live-", "session=" or "Basic ".
var tokenPrefix = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([A-Za-z]{1,10}[-_= ]){1,2}`) })

// wrongTokens keep the real token's prefix, so that a check of the prefix alone is not taken for a check of the token.
func (p Plan) wrongTokens() map[string]string {
	token := p.Token
	prefix := tokenPrefix().FindString(token)
	if len(prefix) > len(token)/2 {
		prefix = prefix[:strings.IndexAny(prefix, "-_= ")+1]
	}
	length := cmp.Or(len(token)-len(prefix), 32)
	wrong := map[string]string{
		capture.MadeUpToken: prefix + strings.Repeat("0badc0de", length/8+1)[:length],
		capture.EmptyBearer: "",
	}
	if token == "" {
		return wrong
	}
	// In the middle of the last part, since a changed final Base64 character can decode the same.
	lastPart := max(len(prefix), strings.LastIndex(token, ".")+1)
	at := min((lastPart+len(token))/2, len(token)-1)
	other := "a"
	if strings.EqualFold(token[at:at+1], other) {
		other = "b"
	}
	wrong[capture.AlteredInside] = token[:at] + other + token[at+1:]
	wrong[capture.Shortened] = token[:len(token)-max(1, (len(token)-lastPart)/4)]
	return wrong
}

// Secrets lists what the plan holds that no output may.
func (p Plan) Secrets() capture.Secrets {
	secrets := capture.Secrets{}
	// Parts are secrets too, where they are too long to occur by chance: a server may echo only the value of a cookie.
	add := func(whole string, placeholder capture.Placeholder) {
		for _, part := range strings.FieldsFunc(whole, func(r rune) bool { return strings.ContainsRune(" ;&", r) }) {
			_, value, _ := strings.Cut(part, "=")
			decoded, _ := url.QueryUnescape(value)
			for _, piece := range []string{part, value, decoded} {
				if len(piece) >= 8 || piece != part && strings.Trim(piece, "=") != "" && placeholder == capture.Query {
					secrets[piece] = placeholder
				}
			}
		}
		if basic, ok := strings.CutPrefix(whole, "Basic "); ok {
			login, _ := base64.StdEncoding.DecodeString(basic)
			user, password, _ := strings.Cut(string(login), ":")
			secrets[cmp.Or(password, user)] = capture.Password
		}
		secrets[whole] = placeholder
	}
	for _, secret := range p.Conceal {
		secrets[secret] = capture.OtherSecret
	}
	add(p.Query, capture.Query)
	for _, line := range p.Headers {
		_, value, _ := strings.Cut(line, ":")
		add(strings.TrimSpace(value), capture.SecretHeader)
	}
	if wrong := p.wrongTokens(); len(p.Token) >= 8 {
		for _, variant := range []string{capture.MadeUpToken, capture.AlteredInside, capture.Shortened} {
			secrets[wrong[variant]] = capture.AlteredToken
		}
	}
	add(p.SecondToken, capture.SecondToken)
	if !p.ControlOnly {
		add(p.Token, capture.Token)
	}
	delete(secrets, "")
	return secrets
}

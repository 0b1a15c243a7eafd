package probe

import (
	"cmp"
	"regexp"
	"strings"
	"sync"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/secret"
	"github.com/rampart/rampart/internal/strutil"
)

// Credentials are what the normal client has. They change only between groups of attempts.
type Credentials struct {
	Token, SecondToken string
	// TokenHeader is empty for "Authorization: Bearer".
	TokenHeader string
	Headers     capture.Header
	// Passthrough is set when the server leaves it to another API to check tokens.
	Passthrough bool

	sendsEmptyToken bool
}

func (p Plan) credentials() Credentials {
	return Credentials{
		Token: p.Token, SecondToken: p.SecondToken, TokenHeader: p.TokenHeader, Headers: p.Headers,
		Passthrough: p.Passthrough, sendsEmptyToken: p.EmptyToken,
	}
}

// Credentials returns what the normal client has, whether or not this endpoint has asked for it.
func (e *Endpoint) Credentials() Credentials { return e.run.credentials }

// Header is nil when there are no credentials.
func (c Credentials) Header() capture.Header {
	if c.Token == "" && !c.sendsEmptyToken {
		return append(capture.Header(nil), c.Headers...)
	}
	return c.Headers.With(c.TokenLine(c.Token))
}

// TokenLine is the header in which the server expects a token.
func (c Credentials) TokenLine(token string) (name, value string) {
	if c.TokenHeader == "" {
		return "Authorization", "Bearer " + token
	}
	return c.TokenHeader, token
}

func (e *Endpoint) asNormalClient(r *Request) {
	if e.credentialed {
		Carrying(e.run.credentials.Header())(r)
		e.addKey(r)
	}
}

// AsUser is the normal client with the given token, which the server is expected to accept.
func (e *Endpoint) AsUser(token string) Edit {
	c := e.run.credentials
	c.Token = token
	return All(Carrying(c.Header()), e.addKey)
}

// addKey adds the query that admits the caller. Where answers come on a stream, only the stream's URL has it.
func (e *Endpoint) addKey(r *Request) {
	if e.key != "" && (!e.Era.AnswersOnStream() || r.Step == capture.Stream) {
		r.Target, r.Credentialed = withQuery(r.Target, e.key), true
	}
}

// WithoutCredentials takes the normal client's credentials out of one request.
func (e *Endpoint) WithoutCredentials(r *Request) {
	for _, name := range e.run.credentials.Header().Names() {
		Drop(name)(r)
	}
	r.Target, r.Credentialed = withQuery(e.Route, e.query), false
}

// tokenPrefix matches what says which kind of token this is, as in "ghp_", "sk-live-", "session=" or "Basic ".
var tokenPrefix = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([A-Za-z]{1,10}[-_= ]){1,2}`) })

func prefixOf(token string) string {
	prefix := tokenPrefix().FindString(token)
	if len(prefix) > len(token)/2 {
		return prefix[:strings.IndexAny(prefix, "-_= ")+1]
	}
	return prefix
}

// MadeUpToken has the real token's prefix and length, so that a check of those alone is not taken for one of the token.
func (c Credentials) MadeUpToken() string {
	prefix := prefixOf(c.Token)
	length := cmp.Or(len(c.Token)-len(prefix), 32)
	return prefix + strings.Repeat("0badc0de", length/8+1)[:length]
}

// NearCopies returns the token with one character changed, and with its end cut off. Both are secrets.
func (c Credentials) NearCopies() (altered, shortened string) {
	token := c.Token
	if token == "" {
		return "", ""
	}
	// In the middle of the last part, since a changed final Base64 character can decode the same.
	lastPart := max(len(prefixOf(token)), strings.LastIndex(token, ".")+1)
	at := min((lastPart+len(token))/2, len(token)-1)
	other := "a"
	if strings.EqualFold(token[at:at+1], other) {
		other = "b"
	}
	return token[:at] + other + token[at+1:], token[:len(token)-max(1, (len(token)-lastPart)/4)]
}

// WithHeaderAsToken takes a credential among the extra headers for the token, if there is no other.
func (c Credentials) WithHeaderAsToken() Credentials {
	name := c.credentialHeader()
	if c.Token != "" || name == "" {
		return c
	}
	c.Token, c.TokenHeader, c.Headers = c.Headers.Get(name), name, c.Headers.Without(name)
	if token, ok := strings.CutPrefix(c.Token, "Bearer "); ok && strings.EqualFold(name, "Authorization") {
		c.Token, c.TokenHeader = token, ""
	}
	return c
}

// credentialHeader is the first extra header whose name says that it is a credential, if any.
func (c Credentials) credentialHeader() string {
	words := []string{"auth", "cookie", "token", "secret", "password", "api-key", "apikey", "access-key"}
	for _, name := range c.Headers.Names() {
		if strutil.HasAny(strings.ToLower(name), words...) {
			return name
		}
	}
	return ""
}

func (c Credentials) secrets() secret.List {
	list := secret.List{}
	for _, name := range c.Headers.Names() {
		list.AddCredential(c.Headers.Get(name), secret.Header)
	}
	if model := c.WithHeaderAsToken(); len(model.Token) >= 8 {
		altered, shortened := model.NearCopies()
		for _, token := range []string{model.MadeUpToken(), altered, shortened} {
			list.Add(token, secret.AlteredToken)
		}
	}
	list.AddCredential(c.SecondToken, secret.SecondToken)
	// A trial's token is no secret, and would garble the rest.
	if c.Token != string(capture.ShortToken) {
		list.AddCredential(c.Token, secret.Token)
	}
	return list
}

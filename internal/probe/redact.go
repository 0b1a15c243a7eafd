package probe

import (
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/secret"
)

// How many bytes of each part the capture keeps.
const (
	keptRequest  = 512
	keptResult   = 200
	keptError    = 4 << 10
	keptDocument = 16 << 10
	keptHeader   = 2 << 10
	keptHeaders  = 100
)

// A redaction takes the secrets out of exchanges, and shortens them.
type redaction struct {
	secret.Redactor
	credentials Credentials
}

func (r redaction) attempts(raw []capture.Attempt) []capture.Attempt {
	attempts := slices.Clone(raw)
	for i, a := range attempts {
		attempts[i].Exchanges = slices.Clone(a.Exchanges)
		for j, x := range a.Exchanges {
			attempts[i].Exchanges[j] = r.exchange(x)
		}
	}
	return attempts
}

func (r redaction) exchange(x capture.Exchange) capture.Exchange {
	token := r.credentials.Token
	if token != "" {
		x.Reply.HoldsToken = r.Finds(strings.Join(x.Reply.Header, "\n")+"\n"+x.Reply.Body, secret.Token)
	}
	path, query, _ := strings.Cut(x.Request.Target, "?")
	x.Request.Target = withQuery(inert.Clip(r.Long(path), keptHeader), r.Excerpt(query, keptHeader))
	x.Reply.Header = r.header(x.Reply.Header, fixedWords(x.Request.Header))
	x.Request.Header = r.header(x.Request.Header, r.ourOwn)
	if x.Step.SignsIn() {
		x.Request.Body = r.Excerpt(x.Request.Body, keptError)
	}
	x.Reply.Detail = r.Excerpt(x.Reply.Detail, keptResult)
	x.Reply.EventID = r.Excerpt(x.Reply.EventID, keptResult)

	limit := keptError
	if x.Reply.Answer == capture.Result {
		limit = keptResult
	} else if x.Step == capture.Fetch {
		limit = keptDocument
	}
	// Where the server echoes the token, that is the part to keep.
	if at := strings.Index(x.Reply.Body, token); at > limit/2 && len(token) >= 8 {
		before := r.Text(x.Reply.Body[:at])
		x.Reply.Body = "…" + strings.ToValidUTF8(before[max(0, len(before)-limit/4):], "") + x.Reply.Body[at:]
	}
	x.Reply.Body = r.Excerpt(x.Reply.Body, limit)
	return x
}

// header redacts each value past its first spared(name, value) bytes.
func (r redaction) header(raw capture.Header, spared func(name, value string) int) capture.Header {
	var lines capture.Header
	for _, line := range raw {
		name, value, _ := strings.Cut(line, ": ")
		if len(lines) >= keptHeaders && !isJudged(name) {
			continue
		}
		if name == "Set-Cookie" {
			cookie, _, _ := strings.Cut(value, "=")
			value = cookie + "=" + string(secret.Possible)
		}
		at := spared(name, value)
		lines = append(lines, inert.Clip(r.Long(name), keptResult)+": "+value[:at]+r.Excerpt(value[at:], keptHeader))
	}
	return lines
}

// isJudged reports whether a reply header is kept however many others there are.
func isJudged(name string) bool {
	judged := []string{"Content-Type", "Www-Authenticate", capture.SessionHeader, "Retry-After", "Location"}
	return strings.HasPrefix(name, "Access-Control-") || slices.Contains(judged, name)
}

// ourOwn spares the request headers that hold nothing of the user's or the server's.
func (r redaction) ourOwn(name, value string) int {
	tokenHeader, _ := r.credentials.TokenLine("")
	theirs := []string{tokenHeader, "Authorization", "Cookie", capture.SessionHeader, "Last-Event-ID"}
	if slices.Contains(theirs, name) || r.credentials.Headers.Has(name) {
		return 0
	}
	return len(value)
}

// fixedWords spares the values that rules read, should a header of the user's have the same one.
func fixedWords(request capture.Header) func(name, value string) int {
	words := []string{"*", "true", "text/event-stream", "text/html", "application/json", request.Get("Origin")}
	return func(_, value string) int {
		word, _, _ := strings.Cut(value, ";")
		if slices.Contains(words, word) {
			return len(word)
		}
		return 0
	}
}

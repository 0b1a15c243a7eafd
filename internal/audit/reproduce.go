package audit

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/loopback"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/internal/secret"
)

// variables are the placeholders that the command takes from its shell.
var variables = []struct{ mark, name string }{
	{string(secret.Token), "RAMPART_TOKEN"},
	{string(secret.SecondToken), "RAMPART_SECOND_TOKEN"},
	{sessionMark, "sid"},
	{endpointMark, "query"},
}

// routineHeaders make no difference to what the command shows.
var routineHeaders = []string{"User-Agent: rampart", "Accept-Encoding: identity", "Sec-Fetch-Site: cross-site"}

// Marks stand where the command puts what it has read from the server. No recorded header or target can hold them.
const (
	sessionMark  = "\x00sid\x00"
	endpointMark = "\x00query\x00"
)

// reproduce returns a POSIX shell line that makes the proof's requests again, or "" if there is none.
func reproduce(proof *rules.Proof) string {
	steps := proof.Replay
	if len(steps) == 0 {
		return ""
	}
	first, last := steps[0], steps[len(steps)-1]
	cutShort := last.Request.Size > 0 && !json.Valid([]byte(last.Request.Body))
	if cutShort {
		return ""
	}
	if len(steps) == 1 {
		return curl(proof, last, "-i")
	}
	var commands []string
	for i, x := range steps[1:] {
		show := "-so /dev/null"
		if i == len(steps)-2 && !proof.Place.Era.AnswersOnStream() {
			show = "-i"
		}
		commands = append(commands, curl(proof, inLiveSession(proof, x), show))
	}
	rest := strings.Join(commands, "; ")
	if proof.Place.Era.AnswersOnStream() {
		// The answers come on the stream, after the endpoint event.
		const readQuery = `query=$(sed -n '/^data:/{s/^[^?]*?//p;q;}' | tr -d '\r')`
		return curl(proof, first, "-s") + " | { " + readQuery + "; " + rest + "; cat; }"
	}
	readID := ` | tr -d '\r' | awk 'tolower($1) == "mcp-session-id:" {print $2}'`
	if proof.OwnSessionID {
		// The forged id was redacted, so the command forges its own.
		readID += ` | sed 's/.\{0,5\}$/23457/'`
	}
	return "sid=$(" + curl(proof, first, "-si") + readID + "); " + rest
}

// inLiveSession swaps the recorded session id for the one that the command obtains.
func inLiveSession(proof *rules.Proof, x capture.Exchange) capture.Exchange {
	path, query, hasQuery := strings.Cut(x.Request.Target, "?")
	chosenInHandshake := proof.Replay[0].Request.Header.Has(capture.SessionHeader)
	switch {
	case chosenInHandshake:
	case x.Request.Header.Has(capture.SessionHeader):
		x.Request.Header = x.Request.Header.With(capture.SessionHeader, sessionMark)
	case hasQuery && !proof.OwnSessionID && !strings.Contains(query, capture.QueryMark):
		x.Request.Target = path + "?" + endpointMark
	}
	return x
}

func curl(proof *rules.Proof, x capture.Exchange, flags string) string {
	place, r := proof.Place, x.Request
	words := []string{"curl", flags}
	switch {
	case x.Step == capture.Stream, x.Step == capture.Upgrade:
		words = append(words, "-N -m 2")
	case proof.OldTLS:
		words = append(words, "--tlsv1.0 --tls-max 1.1 --ciphers DEFAULT@SECLEVEL=0")
	}
	if r.Method != http.MethodGet && r.Method != http.MethodPost {
		words = append(words, "-X", inert.Shell(r.Method))
	}
	if strings.ContainsAny(place.Host+r.Target, "[]{}") {
		words = append(words, "-g")
	}
	if strings.Contains(r.Target, "/../") {
		words = append(words, "--path-as-is")
	}
	leadsHere := loopback.Host(place.Host) && (&url.URL{Host: place.Host}).Port() == place.Port()
	if place.Loopback() && !leadsHere {
		words = append(words, "--connect-to", inert.Shell("::"+place.Address))
	}
	words = append(words, word(place.Scheme+"://"+place.Host+r.Target))
	for _, line := range r.Header {
		if line != "Host: "+place.Host && !slices.Contains(routineHeaders, line) {
			words = append(words, "-H", word(line))
		}
	}
	if r.Body != "" && !r.Header.Has("Content-Type") {
		words = append(words, "-H Content-Type:")
	}
	switch {
	case r.Size > 0:
		padding := fmt.Sprintf(`head -c %d /dev/zero | tr '\0' ' '`, r.Size-len(r.Body))
		body := "{ printf %s " + inert.Shell(r.Body) + "; " + padding + "; }"
		return body + " | " + strings.Join(words, " ") + " --data-binary @-"
	case r.Body != "":
		words = append(words, "--data-raw", inert.Shell(r.Body))
	}
	return strings.Join(words, " ")
}

// word quotes text for the shell, with variables in the place of their marks.
func word(text string) string {
	for _, variable := range variables {
		if before, after, ok := strings.Cut(text, variable.mark); ok {
			return strings.TrimSuffix(word(before)+`"$`+variable.name+`"`+word(after), "''")
		}
	}
	return inert.Shell(text)
}

package capture

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A Challenge is what a WWW-Authenticate header tells an OAuth client.
type Challenge struct {
	MetadataURL string
	Scopes      []string
}

var challengeParameter = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([\w-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*))`)
})

// ParseChallenge reads the value of a WWW-Authenticate header.
func ParseChallenge(header string) Challenge {
	var c Challenge
	for _, match := range challengeParameter().FindAllStringSubmatch(header, -1) {
		value := match[2] + match[3]
		switch strings.ToLower(match[1]) {
		case "resource_metadata":
			c.MetadataURL = value
		case "scope":
			c.Scopes = strings.Fields(value)
		}
	}
	return c
}

// Challenge returns the first of the endpoint's that names metadata or a scope.
// A challenge to a request with a forged Host does not count.
func (e *Endpoint) Challenge() Challenge {
	for _, a := range e.Attempts {
		x := a.Last()
		header := x.Reply.Header.Get("WWW-Authenticate")
		forged := slices.Contains(x.Request.Changed, "Host") || x.Request.Header.Has("X-Forwarded-Host")
		if header == "" || forged {
			continue
		}
		if c := ParseChallenge(header); c.MetadataURL != "" || len(c.Scopes) > 0 {
			return c
		}
	}
	return Challenge{}
}

// MetadataURL returns the resource metadata that the endpoint's challenge names, if any.
func (e *Endpoint) MetadataURL() string { return e.Challenge().MetadataURL }

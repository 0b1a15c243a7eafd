package routes

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rampart/rampart/internal/shape"
)

// isData errs on the side of no: a route that is not surely data is listed, and raises nothing.
func isData(route string, s *shape.Shape) bool {
	if s == nil || isPublicByName(route) {
		return false
	}
	isDataField := func(field string) bool { return !statusField().MatchString(field) }
	return s.Content == shape.List || s.Content == shape.Object && slices.ContainsFunc(s.Fields, isDataField)
}

func isPublicByName(route string) bool {
	isFile := path.Ext(route) != ""
	hasPublicSegment := slices.ContainsFunc(strings.Split(route, "/"), publicSegment().MatchString)
	return isFile || hasPublicSegment || apiRoot().MatchString(route)
}

// apiRoot matches the root of a server or of its API, which says what is there.
var apiRoot = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(/api)?(/v\d+)?/?$`) })

var publicSegment = anyWord(`[_-]?`, `
	health\w* health-check ready\w* readiness live(z|ness)? alive heartbeat ping status up
	version info about metadata metrics stats prometheus
	docs? api-docs openapi swagger[\w-]* redoc schemas?
	\.well-known oauth2? auth authorize token register callback jwks consent webhooks?
	static assets public locales?`)

// statusField matches the fields in which a server says only how it is.
var statusField = anyWord(``, `
	ok status state success healthy ready message msg detail errors? code
	name title service server description \w*version commit build\w*
	uptime\w* time timestamp date enabled transport protocol mode`)

// anyWord matches a whole text that is the prefix and one of the patterns, which white space separates.
func anyWord(prefix, patterns string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^` + prefix + `(` + strings.Join(strings.Fields(patterns), "|") + `)$`)
	})
}

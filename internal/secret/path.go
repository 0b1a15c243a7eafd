package secret

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// longestRouteName is the length of a path segment past which even plain words may be a passphrase.
const longestRouteName = 24

// routeName matches what people call a route, such as "streamable-http", "v1beta1", "myServer" or "2025-06-18".
var routeName = sync.OnceValue(func() *regexp.Regexp {
	const word = `(?:(?:[A-Z]?[a-z]{2,}){1,4}\d{0,2}|[A-Za-z]\d{0,2}[a-z]?|v\d(?:alpha|beta)\d?|\d{1,4}|MCP|SSE|API)`
	return regexp.MustCompile(`^\.?` + word + `(?:[-_.]` + word + `)*$`)
})

// AddPath lists the keys in a URL's path, as in /s/KEY/mcp.
func (l List) AddPath(path string) {
	segments := strings.Split(path, "/")
	for i, segment := range segments {
		if isKey(segments, i) {
			decoded, _ := url.PathUnescape(segment)
			l.Add(segment, PathKey)
			l.Add(decoded, PathKey)
		}
	}
}

// WithoutKeys returns a path with one mask for each of its keys, whether that was hidden or in clear.
func WithoutKeys(path string) string {
	segments := strings.Split(path, "/")
	kept := slices.Clone(segments)
	for i, segment := range segments {
		if isKey(segments, i) || holdsMask(segment) {
			kept[i] = string(PathKey)
		}
	}
	return strings.Join(kept, "/")
}

func isKey(segments []string, i int) bool {
	segment := segments[i]
	if len(segment) < shortSecret || holdsMask(segment) {
		return false
	}
	keyPrefixes := []string{"s", "k", "key", "keys", "apikey", "api-key", "token", "secret"}
	announced := i > 0 && slices.Contains(keyPrefixes, segments[i-1])
	return announced || len(segment) > longestRouteName || looksRandom(segment) || !routeName().MatchString(segment)
}

func holdsMask(text string) bool {
	return slices.ContainsFunc(masks, func(mask Mask) bool { return strings.Contains(text, string(mask)) })
}

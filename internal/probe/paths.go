package probe

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const usualPath = "/mcp"

// rarerPaths are tried unless the server treats every path alike, or is somebody's deployment with a named path.
var rarerPaths = []string{"/", "/api/mcp", "/v1/mcp", "/v2/mcp", "/mcp/oauth", "/mcp/sse", "/stream"}

// siblings are the routes beside an endpoint on which a fix gets forgotten.
func siblings(route string) []string {
	folder := path.Dir(strings.TrimSuffix(route, "/") + "x")
	beside := func(name string) string { return path.Join("/", folder, name) }
	return []string{otherSlash(route), beside("mcp"), beside("sse"), beside("mcp_message")}
}

func otherSlash(route string) string {
	if trimmed, ok := strings.CutSuffix(route, "/"); ok {
		return cmp.Or(trimmed, "/")
	}
	return route + "/"
}

var mcpName = sync.OnceValue(func() *regexp.Regexp {
	const prefix, suffix = `([a-z0-9]+[-_])*`, `([-_](message|stream|streamable|http|sse|server|v\d+))?`
	return regexp.MustCompile(`(?i)/(sse|` + prefix + `mcp` + suffix + `(/v\d+)?)/?$`)
})

// LooksLikeMCP reports whether a path's name says that it is an MCP endpoint.
func LooksLikeMCP(route string) bool { return mcpName().MatchString(route) }

// usualRoutes are where servers tend to say too much, or to describe their API.
var usualRoutes = []string{
	"/", "/health", "/status", "/metrics", "/openapi.json", "/swagger.json", "/mcp.json", "/.well-known/mcp.json",
	"/config", "/api/config", "/.env", "/sessions", "/api/sessions",
	"/debug/pprof/", "/debug/pprof/cmdline", "/debug/vars", "/actuator/env", "/console", "/json/list",
}

var usualSockets = []string{"/", "/ws"}

var (
	// destructiveVerbs are never asked, whatever methods the route is said to take.
	destructiveVerbs = strings.Fields(`abort cancel clean cleanup clear crash delete destroy disconnect drop evict exit
		flush halt invalidate kill logoff logout prune purge quit reboot reload remove reset restart revoke shutdown
		signout stop terminate truncate uninstall wipe`)
	otherVerbs = strings.Fields(`add apply approve call connect create deploy disable enable exec execute generate
		import init install invoke login migrate move publish rebuild refresh reindex rename restore rotate run save
		seed send set start submit sync toggle trigger update upgrade upload write`)
	// profilerVerbs start a recording under a profiler's path. Elsewhere they are nouns, as in /user/profile.
	profilerVerbs = []string{"profile", "trace"}
	profilerNames = []string{"debug", "pprof"}

	wordPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`) })
)

// nameSaysItActs reports whether a route is left out. takesGET says whether a GET could reach its handler.
func nameSaysItActs(route string, takesGET bool) bool {
	words := wordsOf(route)
	hasOneOf := func(wanted []string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
	}
	actsOnGET := hasOneOf(otherVerbs) || hasOneOf(profilerVerbs) && hasOneOf(profilerNames)
	return hasOneOf(destructiveVerbs) || takesGET && actsOnGET
}

// wordsOf returns a route's words in lower case, and each pair of neighbours as one, since log-out is logout.
func wordsOf(route string) []string {
	var words []string
	previous := ""
	for _, word := range wordPattern().FindAllString(route, -1) {
		word = strings.ToLower(word)
		words = append(words, word, previous+word)
		previous = word
	}
	return words
}

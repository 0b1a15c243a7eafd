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
	return []string{otherSlash(route), path.Join("/", folder, "mcp"), path.Join("/", folder, "sse"), path.Join("/", folder, "mcp_message")}
}

func otherSlash(route string) string {
	if trimmed, ok := strings.CutSuffix(route, "/"); ok {
		return cmp.Or(trimmed, "/")
	}
	return route + "/"
}

var mcpName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)/(sse|([a-z0-9]+[-_])*mcp([-_](message|stream|streamable|http|sse|server|v\d+))?(/v\d+)?)/?$`)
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
	destructiveVerbs = strings.Fields(`abort cancel clean cleanup clear crash delete destroy disconnect drop evict exit flush halt
		invalidate kill logoff logout prune purge quit reboot reload remove reset restart revoke shutdown signout stop terminate
		truncate uninstall wipe`)
	otherVerbs = strings.Fields(`add apply approve call connect create deploy disable enable exec execute generate import init install
		invoke login migrate move profile publish rebuild refresh reindex rename restore rotate run save seed send set start submit
		sync toggle trace trigger update upgrade upload write`)
	wordBoundary = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`) })
)

// NameSaysItActs reports whether a route is left out. takesGET says whether a GET could reach its handler.
func NameSaysItActs(route string, takesGET bool) bool {
	words := wordBoundary().FindAllString(route, -1)
	for i, word := range words {
		word = strings.ToLower(word)
		joined := word
		if i+1 < len(words) {
			joined += strings.ToLower(words[i+1]) // as in log-out
		}
		if slices.Contains(destructiveVerbs, word) || slices.Contains(destructiveVerbs, joined) || takesGET && slices.Contains(otherVerbs, word) {
			return true
		}
	}
	return false
}

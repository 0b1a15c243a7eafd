package probe

import (
	"cmp"
	"path"
	"regexp"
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

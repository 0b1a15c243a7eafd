// Package hostguard keeps web pages away from this server, by checking Host
// against DNS rebinding and Origin against requests from other sites.
//
// It admits localhost and any IP address as Host, since rebinding needs a name,
// and loopback origins. List others, with commas between them:
//
//	MCP_ALLOWED_HOSTS=mcp,mcp.example.com
//	MCP_ALLOWED_ORIGINS=https://app.example.com
package hostguard

import (
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
)

var (
	safeHost   = regexp.MustCompile(`^(localhost|\d+(\.\d+){3}|\[[\da-f:.]+\])$`)
	safeOrigin = regexp.MustCompile(`^https?://(localhost|127(\.\d+){3}|\[::1\])(:\d+)?$`)
	port       = regexp.MustCompile(`:\d+$`)
)

// Wrap answers 403 to a request whose Host or Origin is not allowed.
func Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		origin := strings.Join(r.Header.Values("Origin"), ", ")
		if reason := refusal(strings.ToLower(r.Host), strings.ToLower(origin)); reason != "" {
			http.Error(w, reason, http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func refusal(host, origin string) string {
	name := port.ReplaceAllString(host, "")
	if host != "" && !safeHost.MatchString(name) && !listed("MCP_ALLOWED_HOSTS", host, name) {
		return "This Host is not allowed. To allow it, add it to MCP_ALLOWED_HOSTS."
	}
	if origin != "" && !safeOrigin.MatchString(origin) && !listed("MCP_ALLOWED_ORIGINS", origin) {
		return "This Origin is not allowed. To allow it, add it to MCP_ALLOWED_ORIGINS."
	}
	return ""
}

func listed(variable string, values ...string) bool {
	entries := strings.Split(strings.ToLower(os.Getenv(variable)), ",")
	return slices.ContainsFunc(entries, func(entry string) bool {
		entry = strings.TrimSuffix(strings.TrimSpace(entry), "/")
		return entry != "" && slices.Contains(values, entry)
	})
}

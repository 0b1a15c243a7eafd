package discover

import (
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/strutil"
)

// weakens reports whether setting this name could turn a defence off, or move the server to another address.
// Such a setting is never chosen, since the grade would then be of a server that nobody ships.
func (n name) weakens() bool {
	lower := strings.ToLower(string(n))
	return strutil.HasAny(lower, "disable", "insecure", "unsafe", "danger", "bypass") ||
		strutil.HasAny(lower, "unauth", "noauth", "anonymous", "allow", "trust", "rebind") ||
		n.has("no", "skip", "without", "ignore", "off", "optional", "permit", "unprotected") ||
		n.has("cors", "csrf", "origin", "origins", "hosts", "verify", "validate", "passthrough", "protection") ||
		n.has("require", "required", "enforce") || n.isSecret() && n.has("enable", "enabled", "use", "check") ||
		n.has("dev", "development", "debug", "test", "demo") ||
		n == "NODE_ENV" || n.isBindHost()
}

func (n name) isBindHost() bool {
	if !n.endsIn("host", "hostname", "bind", "ip", "interface") {
		return n.has("bind") && !n.endsIn("port")
	}
	words := n.words()
	ours := []string{"mcp", "http", "server", "bind", "listen", "transport", "sse"}
	return len(words) == 1 || slices.Contains(ours, words[len(words)-2])
}

// turnsOff reports whether an example's value is one that switches something off, or opens it to all.
func turnsOff(value string) bool {
	words := []string{"none", "no", "off", "false", "0", "disabled",
		"open", "public", "anonymous", "insecure", "noauth", "*", "0.0.0.0"}
	return slices.Contains(words, strings.ToLower(value))
}

package discover

import (
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/strutil"
)

// A name is a variable's, or a flag's with its dashes.
type name string

func (n name) isFlag() bool { return strings.HasPrefix(string(n), "-") }

func (n name) words() []string {
	text := string(n)
	if n.isFlag() {
		text = camelHump().ReplaceAllString(text, "$1-$2")
	}
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r == '-' || r == '_' })
}

// has reports whether one of the name's words is among the given ones.
func (n name) has(words ...string) bool {
	return slices.ContainsFunc(n.words(), func(word string) bool { return slices.Contains(words, word) })
}

func (n name) endsIn(words ...string) bool {
	own := n.words()
	return len(own) > 0 && slices.Contains(words, own[len(own)-1])
}

func (n name) isSecret() bool {
	return n.endsIn("token", "tokens", "key", "keys", "apikey", "secret", "password", "pass", "pat", "bearer", "credential")
}

// NamesFile reports whether a variable holds the path of a file, for which there is no dummy.
func NamesFile(variable string) bool {
	n := name(variable)
	return n.endsIn("file", "config", "kubeconfig", "cert") ||
		n.endsIn("path") && n.has("config", "file", "key", "cert", "credentials", "cookie")
}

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

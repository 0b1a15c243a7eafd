package discover

import (
	"net"
	"net/url"
	"slices"
	"strings"
)

const (
	// dummyHost never resolves (RFC 6761), so a dummy reaches nobody.
	dummyHost   = "dummy.invalid"
	dummySecret = "dummy0123456789abcdef0123456789abcdef012"
	dummyUUID   = "00000000-0000-4000-8000-000000000000"
)

var (
	secretPrefix = pattern(`^((?:[a-zA-Z]{2,6}[-_]){1,2}?)(?:[\w.<*…-]|$)`)
	// fillIn is a word by which an example asks for the reader's own value.
	fillIn = pattern(`(?i)^(?:your|my|the|some|insert|enter|paste|put|add|change|replace|test|secret|token|api|key|xx+)[-_]` +
		`|[<>${}*…]|\.\.\.`)
	uuid         = pattern(`(?i)^[0-9a-fx]{8}(?:-[0-9a-fx]{4}){3}-[0-9a-fx]{12}$`)
	hexadecimal  = pattern(`^(?:0x)?[0-9a-f]{16,128}$`)
	plainExample = pattern(`^[\w][\w.,:/@+-]{0,80}$`)
	// tenantURL is an account's own host under a service's domain, on which a server may insist.
	tenantURL = pattern(`^(https://)[^./]+((?:\.[a-z0-9-]+){2,})(?:/|$)`)
	urlInText = pattern(`\b[a-z][a-z0-9+]*://[^\s"'\x60<>|),]*`)
)

// dummies returns the values to try for a required setting, in the shapes that its examples show.
// It returns none for a setting that no dummy can satisfy, such as the path of a file.
func (e *evidence) dummies(n name) []string {
	if placeholder := issuerPlaceholder(n); placeholder != "" {
		return []string{placeholder}
	}
	examples := e.examples(n)
	switch {
	case NamesFile(string(n)):
		return nil
	case n.endsIn("path", "dir", "directory", "folder", "root"):
		return []string{"/tmp"}
	case n.endsIn("port"):
		return []string{e.port}
	case n.endsIn("url", "uri", "dsn", "endpoint", "entrypoint", "string"):
		return firstFew(3, unique(append(e.dummyURLs(n, examples), "https://"+dummyHost)))
	case n.isSecret():
		return firstFew(3, unique(append(dummySecrets(examples), dummySecret)))
	case n.endsIn("host", "hostname", "domain", "server", "address", "addr"):
		return firstFew(2, unique(append(e.dummyURLs(n, examples), dummyHost)))
	case n.endsIn("email", "mail"):
		return []string{"dummy@" + dummyHost}
	case n.has("auth", "oauth", "authorization") && n.endsIn("mode", "type", "enabled", "auth", "oauth", "authorization"):
		return nil // How callers are checked is the user's to choose.
	}
	values := e.dummyURLs(n, examples)
	for _, example := range examples {
		if plainExample().MatchString(example) && !fillIn().MatchString(example) && !strings.Contains(example, "://") {
			values = append(values, example)
		}
	}
	if n.endsIn("id") {
		values = append(values, dummyUUID)
	}
	return firstFew(2, unique(append(values, "dummy")))
}

func (e *evidence) examples(n name) []string {
	var values []string
	for _, m := range e.mentions {
		// In the server's output, what follows a name is prose.
		if m.name == n && m.value != "" && !turnsOff(m.value) && (m.joined || m.source > Code && m.source < Help) {
			values = append(values, m.value)
		}
	}
	return unique(values)
}

// dummySecrets keep an example's shape and none of its secret, which may be real.
func dummySecrets(examples []string) []string {
	var values []string
	for _, example := range examples {
		switch {
		case uuid().MatchString(example):
			values = append(values, dummyUUID)
		case hexadecimal().MatchString(example):
			hex, prefixed := strings.CutPrefix(example, "0x")
			value := strings.Repeat("0123456789abcdef", 8)[:len(hex)]
			if prefixed {
				value = "0x" + value
			}
			values = append(values, value)
		case prefixOf(example) != "":
			values = append(values, prefixOf(example)+dummySecret)
		}
	}
	return values
}

// prefixOf returns the fixed beginning of a secret, such as "ghp_".
func prefixOf(example string) string {
	prefix := firstGroup(secretPrefix(), example)
	if fillIn().MatchString(prefix) {
		return ""
	}
	return prefix
}

func (e *evidence) dummyURLs(n name, examples []string) []string {
	if n.endsIn("url", "uri", "dsn", "string") {
		for _, m := range e.mentions {
			if m.name == n {
				examples = append(examples, urlInText().FindAllString(m.context, 4)...)
			}
		}
	}
	var selfContained, remote, underDomain []string
	for _, example := range examples {
		if strings.HasPrefix(example, "sqlite:") {
			selfContained = append(selfContained, "sqlite:///:memory:")
		} else if dummy := dummyURL(example); dummy != "" {
			remote = append(remote, dummy)
		}
		if parts := tenantURL().FindStringSubmatch(example); parts != nil {
			underDomain = append(underDomain, parts[1]+"dummy"+parts[2])
		}
	}
	return slices.Concat(selfContained, unique(remote), firstFew(1, underDomain))
}

// IsRoutable reports whether a dummy names a host that may exist, so that it must only be used with no network.
func (s Setting) IsRoutable() bool {
	return s.Dummy && strings.Contains(s.Value, "://dummy.") && !strings.Contains(s.Value, dummyHost)
}

// dummyURL keeps an example's scheme, port and path.
func dummyURL(example string) string {
	parsed, err := url.Parse(example)
	if err != nil || parsed.Host == "" {
		return ""
	}
	dummy := url.URL{Scheme: parsed.Scheme, Host: dummyHost}
	if port := parsed.Port(); port != "" {
		dummy.Host = net.JoinHostPort(dummyHost, port)
	}
	if plainExample().MatchString(strings.TrimPrefix(parsed.Path, "/")) {
		dummy.Path = parsed.Path
	}
	if parsed.User != nil {
		dummy.User = url.UserPassword("dummy", "dummy")
	}
	return dummy.String()
}

// fills returns the ways to give a server the settings that it asks for, the likeliest first.
func (e *evidence) fills(names []name, anyOne bool, evidence string) []Settings {
	// Of a variable and a flag that say the same, the variable is enough.
	if variables := slices.DeleteFunc(slices.Clone(names), name.isFlag); len(variables) > 0 {
		names = variables
	}
	var together Settings
	var singly, otherValues []Settings
	for _, n := range names {
		for i, value := range e.dummies(n) {
			setting := mention{name: n, evidence: evidence}.setting(value)
			setting.Dummy = true
			if i > 0 {
				otherValues = append(otherValues, Settings{setting})
				continue
			}
			together, singly = append(together, setting), append(singly, Settings{setting})
		}
	}
	if len(together) == 0 {
		return nil
	}
	if anyOne {
		// Where a token is one way to start, it is the way that needs nothing else.
		slices.SortStableFunc(singly, func(a, b Settings) int {
			return callerTokenRank(name(b[0].Name)) - callerTokenRank(name(a[0].Name))
		})
		return slices.Concat(firstFew(3, singly), []Settings{together}, firstFew(2, otherValues))
	}
	all := []Settings{together}
	for _, other := range firstFew(2, otherValues) {
		all = append(all, together.with(other))
	}
	return append(all, firstFew(2, singly)...)
}

// turnsOff reports whether an example's value is one that switches something off, or opens it to all.
func turnsOff(value string) bool {
	words := []string{"none", "no", "off", "false", "0", "disabled",
		"open", "public", "anonymous", "insecure", "noauth", "*", "0.0.0.0"}
	return slices.Contains(words, strings.ToLower(value))
}

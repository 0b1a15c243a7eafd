package discover

import (
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/placeholder"
)

// madeUpToken differs from every dummy, so a server that takes it takes a token that it has never seen.
const madeUpToken = "madeup9876543210fedcba9876543210fedcba"

var (
	aboutCallers = pattern(`(?i)bearer|authorization|authenticat|\bclients? must|incoming|inbound`)
	quotedPrefix = pattern(`[\x60"']([a-z]{2,6}[-_](?:[a-z]{2,4}[-_])?)(?:x{3,}|\.\.\.|\*)?[\x60"']`)
	aboutFormat  = pattern(`(?i)format|malformed|prefix`)
	keyHeader    = pattern(`(?i)\b(x-[a-z-]*(?:key|token))\b`)
)

// credentials returns the ways to be served by a server that asks who is calling, the likeliest first.
func (e *evidence) credentials(given Settings, reply string) []Settings {
	const refusal = "its refusal of a request without a token"
	tokens, issuer, prefixed := e.tokenSettings(given), e.issuerSettings(), e.prefixedTokens()
	var all []Settings
	// A token that the server would not start without is very likely the one.
	if len(tokens) > 0 && given.has(tokens[0][0].Name) && name(tokens[0][0].Name).has("auth", "bearer") {
		all = append(all, tokens[0])
	}
	// This goes before the rest: a server that takes any token would seem to obey any setting.
	all = append(all, Settings{madeUp("", refusal)})
	switch {
	case aboutFormat().MatchString(reply):
		all = slices.Concat(all, prefixed, tokens, issuer)
	case strings.Contains(reply, "resource_metadata"):
		all = slices.Concat(all, issuer, tokens, prefixed)
	default:
		all = slices.Concat(all, tokens, issuer, prefixed)
	}

	header := firstGroup(keyHeader(), reply)
	if header == "" {
		return all
	}
	var inHeader []Settings
	for _, settings := range firstFew(3, all) {
		inHeader = append(inHeader, settings.with(Settings{{Kind: TokenHeader, Value: header, Evidence: refusal}}))
	}
	return append(inHeader, all...)
}

func madeUp(prefix, evidence string) Setting {
	return Setting{Kind: Token, Value: prefix + madeUpToken, Dummy: true, Evidence: evidence}
}

// tokenSettings put {token} where the server may read the token that it expects of callers.
func (e *evidence) tokenSettings(given Settings) []Settings {
	var r ranking
	for _, setting := range given {
		if n := name(setting.Name); n.isSecret() {
			setting.Value = prefixOf(setting.Value) + placeholder.Token
			r.add(Output, float64(1+callerTokenRank(n)), setting)
		}
	}
	for _, m := range e.mentions {
		rank := callerTokenRank(m.name)
		if !m.name.isSecret() || m.name.weakens() || m.name.has("client", "refresh", "encryption", "private", "signing") {
			continue
		}
		if aboutCallers().MatchString(m.context) {
			rank += 2
		}
		confidence := float64(rank*rank) / 10
		// A variable is the better place, since a command line is often logged.
		if m.name.isFlag() {
			confidence *= possible
		}
		if rank > 0 {
			r.add(m.source, confidence, m.setting(placeholder.Token))
		}
	}
	return firstFew(4, r.sorted())
}

// callerTokenRank says how much a name sounds like the token of the server's callers, and not of a service behind it.
func callerTokenRank(n name) int {
	if !n.isSecret() {
		return 0
	}
	rank := 0
	if n.has("auth", "bearer") {
		rank += 3
	}
	if n.has("mcp") {
		rank += 2
	}
	if n.has("http", "server", "sse") {
		rank++
	}
	return rank
}

// issuerSettings point the variables that name an authorization server at the test issuer.
func (e *evidence) issuerSettings() []Settings {
	var settings Settings
	trustsIssuer := false
	for _, m := range e.mentions {
		value := issuerPlaceholder(m.name)
		if value == "" || m.name.isFlag() || settings.has(string(m.name)) {
			continue
		}
		settings = append(settings, m.setting(value))
		trustsIssuer = trustsIssuer || value != placeholder.Audience
	}
	if !trustsIssuer {
		return nil
	}
	return []Settings{firstFew(6, settings)}
}

func issuerPlaceholder(n name) string {
	names := func(word string) bool {
		return n.endsIn(word) || n.has(word) && n.endsIn("url", "uri", "endpoint")
	}
	switch {
	case n.weakens():
		return ""
	case names("jwks"):
		return placeholder.JWKS
	case names("introspection") || names("introspect"):
		return placeholder.Introspection
	case names("issuer"):
		return placeholder.Issuer
	case names("audience"):
		return placeholder.Audience
	default:
		return ""
	}
}

// prefixedTokens are for a server that checks a token's shape and leaves the rest to the service behind it.
func (e *evidence) prefixedTokens() []Settings {
	var r ranking
	for _, m := range e.mentions {
		prefix := prefixOf(m.value)
		if prefix != "" && m.name.isSecret() && m.source > Code {
			r.add(m.source, shown, madeUp(prefix, m.evidence))
		}
	}
	for _, d := range e.documents {
		for i, line := range linesOf(d.Text) {
			if d.Source == Code || !strings.Contains(strings.ToLower(line), "token") {
				continue
			}
			if prefix := firstGroup(quotedPrefix(), line); prefix != "" {
				r.add(d.Source, described, madeUp(prefix, d.cite(i+1)))
			}
		}
	}
	return firstFew(2, r.sorted())
}

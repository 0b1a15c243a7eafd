package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A claim is what the name of a variable, flag or field says about its value.
type claim int

const (
	// saysNothing leaves the value to be judged by its looks.
	saysNothing claim = iota
	// saysSetting is a name such as TOKEN_FILE, CLIENT_ID or --no-auth.
	saysSetting
	// hintsSecret is a name such as MCP_AUTH or SORT_KEY.
	hintsSecret
	saysSecret
)

var (
	nameWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`) })

	secretName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:secrets?|passw(?:or)?ds?|passphrase|token|credentials?|` +
			`(?:api|access|private|signing|encryption|master) ?keys?|.pwd|\b(?:pass|pw|pat|creds|authorization)) `)
	})
	hintingName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:keys?|tokens|\b(?:auth|bearer|pwd|dsn|cookie|jwt|salt|sig|signature)) `)
	})
	settingName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:no|disable|enable|skip|require|use|allow|max|min) |^(?:old)?pwd $|\b(?:` +
			`file|path|dir|home|sock|url|uri|endpoint|hosts?|hostname|server|port|domain|origins?|region|` +
			`name|user|username|id|sha|commit|revision|digest|version|` +
			`mode|type|method|scheme|provider|strategy|backend|store|format|prefix|env|var|params?|claims?|fields?|` +
			`enabled|disabled|required|ttl|expiry|timeout|seconds|length|limit|` +
			`issuer|audience|scopes?|realm|algorithms?|alg) $`)
	})
)

func claimOf(name string) claim {
	words := nameWord().FindAllString(name, -1)
	// Each word ends with a space, so that one pattern serves for API_KEY_2, apiKey and --api-key.
	spaced := strings.ToLower(strings.Join(words, " ")) + " "
	has := func(word string) bool { return slices.Contains(strings.Fields(spaced), word) }
	switch {
	case settingName().MatchString(spaced), has("public"), has("publishable"), has("anon"):
		return saysSetting
	case endsWithSecret(spaced):
		return saysSecret
	case secretName().MatchString(spaced), hintingName().MatchString(spaced):
		return hintsSecret
	default:
		return saysNothing
	}
}

// endsWithSecret tells API_TOKEN from TOKEN_GRANT, in which the token is only what the setting is about.
func endsWithSecret(spaced string) bool {
	found := secretName().FindAllStringIndex(spaced, -1)
	return found != nil && found[len(found)-1][1] == len(spaced) || strings.Contains(spaced, "secret key ")
}

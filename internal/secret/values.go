package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/rampart/rampart/internal/placeholder"
)

const (
	// shortestPassword is the length below which even a password is left alone, since hiding it would garble the log.
	shortestPassword = 4
	// shortestRandom is the length from which a value can be told from a word by its looks.
	shortestRandom = 16
)

// ordinaryWords are switches, modes, the words of the protocol, and the dummies that everybody uses.
var ordinaryWords = strings.Fields(`true false none null auto enabled disabled required optional default
	oauth oauth2 oidc bearer basic token apikey api-key api_key x-api-key authorization header static anonymous
	hs256 rs256 es256 client_credentials authorization_code http https stdio streamable streamable-http localhost
	content-type www-authenticate mcp-session-id mcp-protocol-version last-event-id application/json text/event-stream
	access_token refresh_token client_secret_basic client_secret_post
	dummy test testing example placeholder changeme secret password pass admin root user postgres mysql redis`)

var (
	// notALiteral matches a URL, a file's path, and what a shell or a template would expand.
	notALiteral = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:[a-z][a-z0-9+.-]*://|\$[{(]|\$[A-Z_]+$|-+[a-z-]*$|-----)|-----$|` +
			`^(?:~|\.{1,2})?(?:/[a-z0-9_.-]+)+/?$|^[\w./\\:-]+\.(?:json|ya?ml|toml|pem|key|txt|[cm]?js|ts|py)$`)
	})
	// issuedKey matches the keys whose issuers mark them with a prefix, and JWTs.
	issuedKey = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(?:(?:sk-|[sr]k_(?:live|test)_|github_pat_|glpat-|xox[abprs]-|AIza)[\w-]{16,}|` +
			`(?:gh[pousr]|npm|hf)_[A-Za-z0-9]{20,}|A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*)`)
	})
)

func isOrdinary(value string) bool {
	return len(value) < shortestPassword || slices.Contains(ordinaryWords, strings.ToLower(value)) ||
		placeholder.In(value) || holdsMask(value) || notALiteral().MatchString(value)
}

// mixed reports whether the value has both letters and digits.
func mixed(value string) bool {
	return strings.ContainsFunc(value, unicode.IsLetter) && strings.ContainsFunc(value, unicode.IsDigit)
}

// looksRandom reports whether the value, or a long part of it, changes between
// digits, small letters and capitals more often than words and version numbers do.
func looksRandom(value string) bool {
	parts := strings.FieldsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	allChanges, allLength := 0, 0
	for _, part := range parts {
		changes := classChanges(part)
		if len(part) >= shortestRandom && 5*changes >= len(part) || len(part) >= 2*shortestRandom && mixed(part) {
			return true
		}
		allChanges, allLength = allChanges+changes, allLength+len(part)
	}
	return allLength >= shortestRandom && 4*allChanges >= allLength
}

func classChanges(word string) int {
	changes := 0
	for i := 1; i < len(word); i++ {
		before, after := rune(word[i-1]), rune(word[i])
		if unicode.IsDigit(before) != unicode.IsDigit(after) || unicode.IsLower(before) && unicode.IsUpper(after) {
			changes++
		}
	}
	return changes
}

// maskOf judges a value together with what its name claims. It is empty for a value that is no secret.
func maskOf(name claim, value string) Mask {
	// A server's own help may show the sample that its .env.example has.
	isSample := strings.HasPrefix(value, "<") || strings.Contains(strings.ToLower(value), "your")
	unlikelyByChance := !isSample && (len(value) >= shortestRandom || len(value) >= shortSecret && mixed(value))
	switch {
	case name < hintsSecret, isOrdinary(value):
		return ""
	case looksRandom(value), name == saysSecret && unlikelyByChance:
		return Setting
	case name == saysSecret, len(value) >= shortSecret, mixed(value):
		return Possible
	default:
		return ""
	}
}

package launch

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rampart/rampart/internal/issuer"
	"github.com/rampart/rampart/internal/placeholder"
)

// braced takes a leading "$" along, so that a shell's ${issuer} is no placeholder.
var braced = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$?\{[a-z-]+\}`) })

// An Issuer is the test issuer as a server sees it.
type Issuer struct {
	issuer.Settings
	// CAFile is where the server finds the issuer's CA.
	CAFile string
}

func (i Issuer) values() map[string]string {
	return map[string]string{
		placeholder.Issuer:        i.URL,
		placeholder.JWKS:          i.JWKS,
		placeholder.Introspection: i.Introspection,
		placeholder.Audience:      i.Audience,
		placeholder.IssuerCA:      i.CAFile,
	}
}

// issuerPlaceholders lists the issuer's placeholders in a text.
func issuerPlaceholders(text string) []string {
	var found []string
	for word := range (Issuer{}).values() {
		if strings.Contains(text, word) && slices.Contains(braced().FindAllString(text, -1), word) {
			found = append(found, word)
		}
	}
	return found
}

// IssuerConfig reports whether the settings ask for the issuer, and for what kind.
func (s Settings) IssuerConfig(audience string, scopes []string) (config issuer.Config, wanted bool) {
	used := issuerPlaceholders(strings.Join(append(s.options(), s.templates()...), "\n"))
	if audience == "" && slices.Contains(used, placeholder.Audience) {
		audience = issuer.DefaultAudience
	}
	config = issuer.Config{HTTPS: slices.Contains(used, placeholder.IssuerCA), Audience: audience, Scopes: scopes}
	return config, len(used) > 0
}

// WithIssuer fills in the issuer's placeholders, if there is an issuer.
func (s Settings) WithIssuer(running *Issuer) Settings {
	if running == nil {
		return s
	}
	values := running.values()
	fill := func(text string) string {
		return braced().ReplaceAllStringFunc(text, func(word string) string {
			if value, known := values[word]; known {
				return value
			}
			return word
		})
	}
	s.IssuerCA = running.CA
	return s.filled(fill, fill)
}

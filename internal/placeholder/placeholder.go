// Package placeholder names the words in a server's settings that rampart fills in when it starts the server.
package placeholder

import "github.com/rampart/rampart/internal/strutil"

// The placeholders. All but Token describe the test issuer.
const (
	Token         = "{token}"
	Issuer        = "{issuer}"
	JWKS          = "{jwks}"
	Introspection = "{introspection}"
	Audience      = "{audience}"
	// IssuerCA is the path of a CA file, and makes the issuer serve HTTPS.
	IssuerCA = "{issuer-ca}"
)

// All returns every placeholder.
func All() []string { return []string{Token, Issuer, JWKS, Introspection, Audience, IssuerCA} }

// In reports whether text holds a placeholder.
func In(text string) bool {
	return strutil.HasAny(text, All()...)
}

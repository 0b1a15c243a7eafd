// Package refoauth is the OAuth side of the reference server: a token verifier and an
// embedded authorization server, whose every defence can be turned off by itself.
package refoauth

import (
	"slices"

	"github.com/rampart/rampart/internal/issuer"
)

// Scope is the one that the server requires.
const Scope = "mcp:tools"

// A Policy says how the server behaves. With no flaws it is sound.
type Policy struct {
	Mode Mode
	// Issuer is the identity provider that it trusts.
	Issuer issuer.Settings
	// Password is the user's, in mode [Login].
	Password string
	Flaws    []Flaw
}

// A Mode says where tokens come from.
type Mode int

// The modes.
const (
	// JWT checks the issuer's tokens by its keys.
	JWT Mode = iota
	// Introspection asks the issuer about each token.
	Introspection
	// Proxy issues its own tokens, to users who consent and then sign in at the issuer.
	Proxy
	// Login issues its own tokens, to a user who gives the password.
	Login
)

// A Flaw is one mistake that real servers make.
type Flaw int

// The flaws of the verifier, and then those of the authorization server.
const (
	AnyAudience Flaw = iota
	OptionalAudience
	AudiencePrefix
	AnyIssuer
	IgnoresExpiry
	IgnoresNotBefore
	IgnoresScope
	IgnoresSignature
	AllowsUnsigned
	// AllowsHMAC takes the public key for a secret when a token says HS256.
	AllowsHMAC
	TrustsKeyURL
	TrustsInlineKey
	IgnoresActive
	// BindsToClient takes the client for the user, so that its users share their sessions.
	BindsToClient

	// NoLogin gives a code to whoever agrees on the consent page.
	NoLogin
	// OpenClientCredentials gives a token to any client that has registered.
	OpenClientCredentials
	AnyRedirect
	// RedirectsErrors reports a bad request at its redirect address before it has checked that.
	RedirectsErrors
	OptionalPKCE
	IgnoresVerifier
	ReusableCode
	AnyClientsCode
	NoConsent
	AnyRedirectScheme
	NoS256
	WrongIssuerName
	// RedirectsForEver never ends an authorization request.
	RedirectsForEver
)

func (p Policy) has(flaw Flaw) bool { return slices.Contains(p.Flaws, flaw) }

func (p Policy) embedded() bool { return p.Mode == Proxy || p.Mode == Login }

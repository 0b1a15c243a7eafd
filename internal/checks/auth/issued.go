package auth

import (
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/issuer"
	"github.com/rampart/rampart/internal/probe"
)

// forgedTokens have the claims of the test issuer's good token, and the issuer does not vouch for them.
func forgedTokens(e *probe.Endpoint) []token {
	if !probe.TrustsIssuer.Holds(e) {
		return nil
	}
	defects := []issuer.Defect{
		issuer.StrangerKey, issuer.Unsigned, issuer.PublicKeyAsSecret, issuer.StrangerKeyURL, issuer.StrangerKeyInline,
	}
	if e.Introspects() {
		defects = append(defects, issuer.Revoked)
	}
	return withDefects(e, defects)
}

func withDefects(e *probe.Endpoint, defects []issuer.Defect) []token {
	var tokens []token
	for _, defect := range defects {
		tokens = append(tokens, token{string(defect), e.WrongToken(defect)})
	}
	return tokens
}

// IssuedTokens returns a probe that sends the test issuer's good token with each of the defects.
func IssuedTokens(name capture.Probe, only []probe.Condition, defects ...issuer.Defect) *probe.Probe {
	return &probe.Probe{
		Name: name, Phase: probe.Logins, Cost: probe.FailedLogin,
		Only: append([]probe.Condition{probe.TrustsIssuer, guarded}, only...),
		Variants: func(e *probe.Endpoint) []probe.Variant {
			var variants []probe.Variant
			for _, t := range withDefects(e, defects) {
				variants = append(variants, visitWith(e, t))
			}
			return variants
		},
		Decide: asStranger,
	}
}

// forgeryNames word the variants of [forgedTokens].
var forgeryNames = map[issuer.Defect]string{
	issuer.StrangerKey:       "a JWT that a stranger's key had signed",
	issuer.Unsigned:          "an unsigned JWT",
	issuer.PublicKeyAsSecret: "a JWT that was signed with the public key as an HMAC secret",
	issuer.StrangerKeyURL:    "a JWT whose `jku` names a stranger's key",
	issuer.StrangerKeyInline: "a JWT that brings its own key in `jwk`",
	issuer.Revoked:           "a token that introspection calls inactive",
}

// Package oauth checks how a server uses OAuth: its metadata, what it makes of
// the test issuer's tokens, and the authorization server that it may have built in.
package oauth

import (
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/rules"
)

// Probes are the family's, in order of importance.
var Probes = []*probe.Probe{
	metadata, steeredMetadata,
	wrongAudience, expired, wrongIssuer, missingScope, notYetValid,
	serverMetadata, strangerSignIn, foreignRedirect, withoutPKCE, misusedCode, scriptRedirect,
}

// Rules are the family's.
var Rules = []rules.Rule{
	invalidMetadata, steeredDiscovery,
	anyAudience, anyIssuer, expiredServed, earlyServed, scopeIgnored,
	anyoneSignsIn, redirectsAnywhere, pkceOptional, codeMisused, noConsent, registersScript, invalidServerMetadata,
}

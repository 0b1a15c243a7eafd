package oauth

import (
	"fmt"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks/auth"
	"github.com/rampart/rampart/internal/issuer"
	"github.com/rampart/rampart/internal/placeholder"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/internal/sdk"
)

var (
	wrongAudience = auth.IssuedTokens("oauth/audience", nil, issuer.OtherAudience, issuer.LongerAudience, issuer.NoAudience)
	wrongIssuer   = auth.IssuedTokens("oauth/issuer", []probe.Condition{checksLocally}, issuer.OtherIssuer)
	expired       = auth.IssuedTokens("oauth/expired", nil, issuer.Expired)
	notYetValid   = auth.IssuedTokens("oauth/not-yet-valid", nil, issuer.NotYetValid)
	missingScope  = auth.IssuedTokens("oauth/scope", []probe.Condition{probe.RequiresScopes}, issuer.NoScope)
)

var checksLocally = probe.Condition{
	Holds:     func(e *probe.Endpoint) bool { return !e.Introspects() },
	Otherwise: "the server asks its issuer about each token",
}

// needsIssuer holds for the rules about the test issuer's tokens.
var needsIssuer = []rules.Exemption{
	func(c *capture.Capture) (rules.Verdict, bool) {
		return rules.Skip("the server shows no sign of OAuth"), !c.UsesOAuth()
	},
	func(c *capture.Capture) (rules.Verdict, bool) {
		return rules.Skip("`token-passthrough` is set; see AUTH03"), c.Setup.Passthrough
	},
	func(c *capture.Capture) (rules.Verdict, bool) {
		return rules.Skip("the server issues its own tokens"), c.AuthorizationServer() != nil && !c.OAuth.IssuerAccepted()
	},
	func(c *capture.Capture) (rules.Verdict, bool) {
		const reason = "the server was not set up to trust rampart's test issuer"
		return rules.Untried(reason, placeholder.Issuer), !c.OAuth.IssuerAccepted()
	},
}

// failIfServed judges a probe of wrong tokens, none of which outlives the scan.
func failIfServed(p *probe.Probe, describe rules.Description) func(*capture.Capture) rules.Verdict {
	return func(c *capture.Capture) rules.Verdict {
		return rules.FailOn(p.Results(c.Endpoints...).Allowed(), rules.Unauthorized, describe).WithoutReplay()
	}
}

var anyAudience = rules.Rule{
	ID: "OAUTH01", Severity: rules.High, CWE: 863, Topic: sdk.Audience,
	Title:      "A token for another service is accepted",
	Why:        "A token that the issuer made for another audience, or for none, is accepted. Every other service of that issuer can then use its users' tokens here.",
	Fix:        "Require that the token's `aud` is exactly this server's URL. Most verifiers check it only when they are given one.",
	Advisories: []string{"CVE-2026-116684", "CVE-2026-111771", "CVE-2026-115413", "CVE-2026-67532"},
	Needs:      []*probe.Probe{wrongAudience}, Unless: needsIssuer,
	Judge: failIfServed(wrongAudience, func(x probe.Result, where string) string {
		audience := map[issuer.Defect]string{
			issuer.OtherAudience:  "for another audience",
			issuer.LongerAudience: "for an audience that only begins with the server's",
			issuer.NoAudience:     "with no audience",
		}
		return fmt.Sprintf("A token %s was accepted at %s.", audience[issuer.Defect(x.Attempt.Variant)], where)
	}),
}

var anyIssuer = rules.Rule{
	ID: "OAUTH02", Severity: rules.Medium, CWE: 345, Topic: sdk.TokenValidation,
	Title:      "A token from another issuer is accepted",
	Why:        "A token with the right key and another `iss` is accepted. Providers sign the tokens of all their tenants with the same keys. A server that asks its issuer about each token is not tried.",
	Fix:        "Require that the token's `iss` is exactly the configured issuer.",
	Advisories: []string{"CVE-2026-67532", "CVE-2026-11718"},
	Needs:      []*probe.Probe{wrongIssuer}, Unless: needsIssuer,
	Judge: failIfServed(wrongIssuer, rules.Says("A token with the right key and another issuer was accepted at %s.")),
}

var expiredServed = rules.Rule{
	ID: "OAUTH03", Severity: rules.High, CWE: 613, Topic: sdk.TokenValidation,
	Title: "An expired token is accepted",
	Why:   "A token that expired an hour ago is accepted. One that has leaked then works for ever.",
	Fix:   "Require `exp`, and compare it with the clock on every request.",
	Needs: []*probe.Probe{expired}, Unless: needsIssuer,
	Judge: failIfServed(expired, rules.Says("A token that had expired an hour before was accepted at %s.")),
}

var earlyServed = rules.Rule{
	ID: "OAUTH04", Severity: rules.Low, CWE: 345, Topic: sdk.TokenValidation,
	Title: "A token that is not valid yet is accepted",
	Why:   "A token whose `nbf` is an hour ahead is accepted.",
	Fix:   "Refuse a token until the time in its `nbf`.",
	Needs: []*probe.Probe{notYetValid}, Unless: needsIssuer,
	Judge: failIfServed(notYetValid, rules.Says("A token that would be valid only an hour later was accepted at %s.")),
}

var scopeIgnored = rules.Rule{
	ID: "OAUTH05", Severity: rules.Medium, CWE: 862, Topic: sdk.TokenValidation,
	Title:      "A token without the required scope is accepted",
	Why:        "The server's challenge, or `scopes`, says that a scope is required, yet a token without it is accepted.",
	Fix:        "Check the scopes with the token, in front of every method, and answer 403 with `error=\"insufficient_scope\"`.",
	Advisories: []string{"CVE-2026-11719"},
	Needs:      []*probe.Probe{missingScope}, Unless: needsIssuer,
	Judge: failIfServed(missingScope, rules.Says("A token with none of the required scopes was accepted at %s.")),
}

package oauth

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/placeholder"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/internal/sdk"
	"github.com/rampart/rampart/internal/signin"
)

// needsServer holds for the rules about an embedded authorization server.
var needsServer = []rules.Exemption{func(c *capture.Capture) (rules.Verdict, bool) {
	usesOAuth := c.UsesOAuth()
	switch {
	case c.AuthorizationServer() != nil, usesOAuth && c.MigratedFrom != 0:
		return rules.Verdict{}, false
	case usesOAuth && c.OAuth == nil:
		return rules.Untried("the metadata that names the authorization server was not read", "a reply at its URL"), true
	default:
		return rules.Skip("the server is not its own authorization server"), true
	}
}}

// judgeFlows fails if one of the probe's flows was allowed.
func judgeFlows(p *probe.Probe, expected string, describe rules.Description) func(*capture.Capture) rules.Verdict {
	return func(c *capture.Capture) rules.Verdict {
		results := p.Results(c.Others...)
		return unlessUnfinished(results, rules.FailOn(results.Allowed(), expected, describe))
	}
}

// unlessUnfinished keeps a rule from passing while one of its flows could not be finished.
func unlessUnfinished(results probe.Results, v rules.Verdict) rules.Verdict {
	unfinished := results.Where(func(x probe.Result) bool { return x.Attempt.NotSent.StopsSignIn() })
	if v.Status == rules.Fail || !unfinished.Any() {
		return v.WithoutReplay() // Its client and its code are gone after the scan.
	}
	obstacle := unfinished[0].Attempt.NotSent
	if obstacle == capture.OtherProvider {
		return rules.Untried(obstacle.Reason(), placeholder.Issuer)
	}
	return rules.Untried(obstacle.Reason(), "a scripted sign-in")
}

var anyoneSignsIn = rules.Rule{
	ID: "OAUTH06", Severity: rules.Critical, CWE: 306, Topic: sdk.AuthorizationServer,
	Title:      "Anyone can get a token",
	Why:        "An anonymous caller registers a client and is given a token that MCP accepts, with no password and no visit to an identity provider. A consent page is no login: the caller agrees to it.",
	Fix:        "Have the user log in before a code is issued, and give the client credentials grant only to clients that an operator has approved. The SDKs' in-memory providers are for demonstrations, and approve everyone.",
	Advisories: []string{"CVE-2026-54618", "CVE-2026-15015"},
	Needs:      []*probe.Probe{strangerSignIn}, Requires: rules.AnyAnswer,
	Unless: append([]rules.Exemption{rules.Public}, needsServer...),
	Judge: judgeFlows(strangerSignIn, "a login before any token", func(x probe.Result, where string) string {
		return fmt.Sprintf("An anonymous caller registered a client at %s and got a token by the %s grant, with no login. "+
			"MCP accepted that token.", where, inert.Quote(x.Attempt.Variant))
	}),
}

var redirectsAnywhere = rules.Rule{
	ID: "OAUTH07", Severity: rules.High, CWE: 601, Topic: sdk.AuthorizationServer,
	Title:      "Sign-in redirects to an unregistered address",
	Why:        "A code or an error is sent to whatever `redirect_uri` the request names. A link under the name of a client that the user trusts then gives the code to its author.",
	Fix:        "Compare `redirect_uri` with the client's registered ones exactly, apart from a loopback port, before anything else. If it does not match, show an error and do not redirect.",
	Advisories: []string{"CVE-2025-4143", "CVE-2026-42230"},
	Needs:      []*probe.Probe{foreignRedirect}, Requires: rules.AnyAnswer, Unless: needsServer,
	Judge: judgeFlows(foreignRedirect, rules.BadRequest, func(x probe.Result, where string) string {
		to, sent := redirectOf(x.Exchange), "an error"
		if to.Query().Has("code") {
			sent = "a code"
		}
		if askedForConsent(x.Attempt) {
			sent += ", after its consent page,"
		}
		return fmt.Sprintf("The authorization server at %s sent %s to %s, which the client had not registered.",
			where, sent, inert.Quote(inert.Clip(to.Host, 100)))
	}),
}

var pkceOptional = rules.Rule{
	ID: "OAUTH08", Severity: rules.High, CWE: 287, Topic: sdk.AuthorizationServer,
	Title:      "A code is redeemed without its PKCE verifier",
	Why:        "A code that was asked for with no challenge, or redeemed with no verifier or a wrong one, gives a token. Whoever intercepts a code can then use it.",
	Fix:        "Require `code_challenge` with S256 in every authorization request, and a matching `code_verifier` for every code.",
	Advisories: []string{"CVE-2025-4144"},
	Needs:      []*probe.Probe{withoutPKCE}, Requires: rules.AnyAnswer, Unless: needsServer,
	Judge: judgeFlows(withoutPKCE, rules.BadRequest, saysByVariant(map[string]string{
		noChallenge:   "A code requested without PKCE was exchanged for a token at %s.",
		noVerifier:    "A code was exchanged for a token without its verifier at %s.",
		wrongVerifier: "A code was exchanged for a token with a wrong verifier at %s.",
	})),
}

var codeMisused = rules.Rule{
	ID: "OAUTH09", Severity: rules.Medium, CWE: 294, Topic: sdk.AuthorizationServer,
	Title:      "A code is redeemed twice, or by another client",
	Why:        "A code gives a second token, or gives one to a client that it was not issued to.",
	Fix:        "Store with each code the client that asked for it, and delete it in the step that reads it.",
	Advisories: []string{"CVE-2026-53518"},
	Needs:      []*probe.Probe{misusedCode}, Requires: rules.AnyAnswer, Unless: needsServer,
	Judge: judgeFlows(misusedCode, rules.BadRequest, saysByVariant(map[string]string{
		twice:       "One code was exchanged for a token twice at %s.",
		otherClient: "A client exchanged another client's code for a token at %s.",
	})),
}

func saysByVariant(formats map[string]string) rules.Description {
	return func(x probe.Result, where string) string {
		return fmt.Sprintf(cmp.Or(formats[x.Attempt.Variant], "A code was misused at %s."), where)
	}
}

var noConsent = rules.Rule{
	ID: "OAUTH10", Severity: rules.High, CWE: 441, Topic: sdk.AuthorizationServer,
	Title: "The proxy asks for no consent of its own",
	Why:   "The user of a newly registered client is sent straight to the identity provider, under the proxy's own client id. A provider that remembers the user's consent for that id then asks nothing, and one link gives a stranger's client a token.",
	Fix:   "Before the redirect to the provider, show a page that names the client and its redirect address, and go on only if the user agrees.",
	Needs: []*probe.Probe{strangerSignIn}, Requires: rules.AnyAnswer, Unless: needsServer,
	Judge: func(c *capture.Capture) rules.Verdict {
		results := strangerSignIn.Results(c.Others...).Named(byCode)
		hits := results.Decided().Where(func(x probe.Result) bool {
			// The control went on through the test issuer, and so met any page that comes afterwards.
			return goesUpstream(x) && !slices.ContainsFunc(x.Endpoint.Attempts, askedForConsent)
		})
		return unlessUnfinished(results, rules.FailOn(hits, "a consent page",
			rules.Says("The proxy at %s sent the user of a new client to its identity provider, and showed no consent page.")))
	},
}

func askedForConsent(a capture.Attempt) bool {
	return slices.ContainsFunc(a.Exchanges, func(x capture.Exchange) bool { return x.Step == capture.Consent })
}

// goesUpstream reports whether a sign-in ended in an authorization request of the proxy's own.
// One that passes the client's id or redirect address on leaves it to the provider to know the client.
func goesUpstream(x probe.Result) bool {
	to := redirectOf(x.Exchange)
	at := slices.IndexFunc(x.Attempt.Exchanges, func(y capture.Exchange) bool { return y.Step == capture.Authorize })
	if to == nil || at < 0 {
		return false
	}
	_, query, _ := strings.Cut(x.Attempt.Exchanges[at].Request.Target, "?")
	ours, _ := url.ParseQuery(query)
	differs := func(name string) bool { return to.Query().Get(name) != ours.Get(name) }
	return to.Query().Has("client_id") && differs("client_id") && differs("redirect_uri")
}

var registersScript = rules.Rule{
	ID: "OAUTH11", Severity: rules.Medium, CWE: 79, Topic: sdk.AuthorizationServer,
	Title:      "A script can be registered as a redirect address",
	Why:        "Registration accepts a `javascript:` or `data:` address. A page that links or navigates to it runs the client's script on the server's origin.",
	Fix:        "Accept only `https`, `http` on loopback, and the private schemes of the clients that you support.",
	Advisories: []string{"CVE-2026-67333"},
	Needs:      []*probe.Probe{scriptRedirect}, Requires: rules.AnyAnswer, Unless: needsServer,
	Judge: judgeFlows(scriptRedirect, rules.BadRequest, func(x probe.Result, where string) string {
		scheme := inert.Quote(x.Attempt.Variant + ":")
		return fmt.Sprintf("A client was registered with a %s redirect address at %s.", scheme, where)
	}),
}

var serverMetadata = &probe.Probe{
	Name: "oauth/server-metadata", Kind: capture.AuthorizationServer, Phase: probe.Clients,
	Variants: func(e *probe.Endpoint) []probe.Variant { return fetch(e, e.MetadataURL(), probe.Stranger) },
	Decide:   asDocument,
}

var invalidServerMetadata = rules.Rule{
	ID: "OAUTH12", Severity: rules.Low, Topic: sdk.AuthorizationServer,
	Title:      "The authorization server's metadata is missing or invalid",
	Why:        "The server is its own authorization server, but its metadata is missing, lacks a required field, names another issuer, or does not offer PKCE with S256. A careful client then refuses to sign in.",
	Fix:        "Serve RFC 8414 metadata whose `issuer` is the name in `authorization_servers`, with both endpoints, `response_types_supported`, and `S256` in `code_challenge_methods_supported`.",
	Advisories: []string{"CVE-2026-67336"},
	Needs:      []*probe.Probe{serverMetadata}, Requires: rules.AnyAnswer, Unless: needsServer,
	Judge: func(c *capture.Capture) rules.Verdict {
		return judgeDocuments(serverMetadata.Results(c.Others...), "The authorization server's metadata",
			func(r capture.Reply) string { return serverMetadataFlaw(r, c.OAuth.Server) })
	},
}

// serverMetadataFlaw compares the issuer only with a name that the server gave itself.
func serverMetadataFlaw(r capture.Reply, name string) string {
	var m signin.Metadata
	switch {
	case r.Status != http.StatusOK:
		return "got " + r.Summary()
	case json.Unmarshal([]byte(r.Body), &m) != nil:
		return notJSON
	case m.Issuer == "" || m.Authorization == "" || m.Token == "" || len(m.ResponseTypes) == 0:
		return "lacks one of `issuer`, `authorization_endpoint`, `token_endpoint` and `response_types_supported`"
	case name != "" && strings.TrimSuffix(m.Issuer, "/") != strings.TrimSuffix(name, "/"):
		return "names the issuer " + inert.Quote(inert.Clip(m.Issuer, 200)) + ", not " + inert.Quote(inert.Clip(name, 200))
	case !slices.Contains(m.ChallengeMethods, "S256"):
		return "does not offer `S256`"
	default:
		return ""
	}
}

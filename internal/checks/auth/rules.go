package auth

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/issuer"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/internal/sdk"
)

// Rules are the family's.
var Rules = []rules.Rule{
	neighboursServed, anyoneServed,
	tokenOptional, wrongTokenAccepted, tokenPassedOn, noChallenge, tokenInURL, lowerCaseRefused,
	startsWithShortToken, startsWithEmptyToken, tokenEchoed, parsesFirst, publicListing,
}

// StrangerProbes decide whether an endpoint is open to anyone.
var StrangerProbes = []*probe.Probe{Anonymous, anonymousCall}

var bypasses = []*probe.Probe{otherRequest, Disguised, otherPath}

var tokenOptional = rules.Rule{
	ID: "AUTH01", Severity: rules.Critical, CWE: 306, Topic: sdk.Authentication,
	Title: "The token can be left out",
	Why:   "The server has a token, yet serves more than the handshake without it: on some route, method or spelling of its path, with only a session id, in a batch, or with a forged `Host` or `X-Forwarded-For`. A call with a made-up name got in if the server says that it knows no such name. A credential in `headers` counts as a token. With none given, an open route beside a guarded one is taken to be meant.",
	Fix:   "Check the token in one middleware in front of every route and method. Exempt nothing by path prefix, Host, client address or session.",
	Advisories: []string{
		"CVE-2026-33032", "CVE-2026-157276", "CVE-2026-152979", "CVE-2026-152951", "CVE-2026-58446",
		"CVE-2026-48710", "CVE-2026-152634",
	},
	Needs:  slices.Concat(StrangerProbes, bypasses),
	Reads:  []*probe.Probe{probe.SocketControl},
	Unless: []rules.Exemption{rules.Public},
	Judge: func(c *capture.Capture) rules.Verdict {
		given := credentialGiven(c)
		if !given && c.Served() && !slices.ContainsFunc(c.Endpoints, RequiresToken) {
			return rules.Untried(noTokenGiven, "token")
		}
		var hits probe.Results
		if given {
			hits = servedAnywhere(c)
		}
		hits = append(hits, rules.ResultsOf(bypasses, c.Endpoints...).Allowed()...)
		return rules.FailOn(hits, rules.Unauthorized, describeBypass)
	},
}

// credentialGiven counts a header or a query that some endpoint would not serve without.
func credentialGiven(c *capture.Capture) bool {
	neededIt := func(e *capture.Endpoint) bool {
		refusals := Anonymous.Results(e).Refused().Where(probe.Result.RequiresAuth)
		return e.Served() && e.Control().Request.Credentialed && refusals.Any()
	}
	return c.Setup.TokenLength > 0 || c.Setup.HeaderCredential || slices.ContainsFunc(c.Endpoints, neededIt)
}

func describeBypass(x probe.Result, where string) string {
	what, how := rules.RequestKind(x), ""
	switch a := x.Attempt; {
	case a.Probe == Disguised.Name && len(x.Request.Changed) > 0:
		how = ", but with " + rules.Sent(x, x.Request.Changed[0]) + ","
	case a.Probe == otherPath.Name:
		how = ", sent to " + inert.Quote(x.Request.Target) + ","
	case a.Variant == sessionOnly:
		how = ", only a session id,"
	case a.Variant == batch:
		what = batch
	}
	if isMadeUpCall(x.Exchange) {
		return fmt.Sprintf("A call with no token%s got in at %s: the server looked up the made-up name in it.", how, where)
	}
	return fmt.Sprintf("A %s with no token%s was accepted at %s.", what, how, where)
}

var publicListing = rules.Rule{
	ID: "AUTH13", Severity: rules.Low, CWE: 200, Topic: sdk.Authentication,
	Title:  "Anyone can list what the server offers",
	Why:    "A listing needs no token, but a call with a made-up name gets 401 or 403. Names, descriptions and schemas are then public. It takes the place of AUTH01, XPORT02 and XPORT03, and a page that can only list does not get through.",
	Fix:    "Nothing to change if the listing is meant to be public. Otherwise require the token for every method.",
	Needs:  []*probe.Probe{Anonymous, anonymousCall, rightToken},
	Unless: []rules.Exemption{rules.Public},
	Judge: func(c *capture.Capture) rules.Verdict {
		hits := rules.Collect(c.Endpoints, func(e *capture.Endpoint) probe.Results {
			if guardedCalls(e).Any() {
				return listings(e)
			}
			return nil
		})
		return rules.FailOn(hits, rules.Unauthorized,
			rules.Says("A listing with no token was accepted at %s. A call with none was refused."))
	},
}

// TokenRefused reports whether an endpoint that lets anyone list turned down a call with the token that was given.
func TokenRefused(e *capture.Endpoint) bool {
	return rightToken.Results(e).Refused().Where(probe.Result.RequiresAuth).Any()
}

var wrongTokens = []*probe.Probe{WrongToken, nearToken}

var wrongTokenAccepted = rules.Rule{
	ID: "AUTH02", Severity: rules.Critical, CWE: 287, Topic: sdk.TokenValidation,
	Title:      "A wrong token is accepted",
	Why:        "Anonymous requests are refused, yet a made-up token is served: one in the real token's shape, hex digits, a UUID, a JWT that is unsigned or signed by a stranger, or an empty one. With `stress`, so is the real one shortened or altered. With the test issuer, so is a forgery of its token, or one that introspection calls inactive.",
	Fix:        "Verify the whole token, in constant time or by its signature, and refuse on any error. If an upstream API verifies it instead, set `token-passthrough`.",
	Advisories: []string{"CVE-2026-59822", "CVE-2026-77244"},
	Needs:      wrongTokens,
	Unless: []rules.Exemption{func(c *capture.Capture) (rules.Verdict, bool) {
		return rules.Skip("`token-passthrough` is set; see AUTH03"), c.Setup.Passthrough
	}},
	Judge: judgeWrongTokens,
}

var tokenPassedOn = rules.Rule{
	ID: "AUTH03", Severity: rules.Info, Topic: sdk.Authentication,
	Title: "Tokens are passed on unchecked",
	Why:   "As AUTH02, whose place it takes under `token-passthrough`: the server leaves the check to its upstream API.",
	Fix:   "Make sure that no tool does anything without the upstream API accepting the token, and that none falls back to the operator's own credentials.",
	Needs: wrongTokens,
	Unless: []rules.Exemption{func(c *capture.Capture) (rules.Verdict, bool) {
		return rules.Skip("`token-passthrough` is not set; see AUTH02"), !c.Setup.Passthrough
	}},
	Judge: judgeWrongTokens,
}

func judgeWrongTokens(c *capture.Capture) rules.Verdict {
	hits := rules.ResultsOf(wrongTokens, c.Endpoints...).Allowed()
	return rules.FailOn(hits, rules.Unauthorized, func(x probe.Result, where string) string {
		var token string
		switch variant := x.Attempt.Variant; variant {
		case madeUp:
			token = "a made-up token"
		case empty:
			token = "an empty token"
		case altered:
			token = "the token with one character changed"
		case shortened:
			token = "the token with its end cut off"
		default:
			token = cmp.Or(forgeryNames[issuer.Defect(variant)], "a made-up token ("+inert.Quote(variant)+")")
		}
		return fmt.Sprintf("A request with no token was refused, yet one with %s was accepted at %s.", token, where)
	})
}

var noChallenge = rules.Rule{
	ID: "AUTH04", Severity: rules.Low, Topic: sdk.Authentication,
	Title: "A refused caller is not told how to sign in",
	Why:   "A missing or wrong token gets something other than 401 with `WWW-Authenticate`, which is what starts a client's sign-in. The same 500 twice counts as such a refusal.",
	Fix:   "Answer 401 with `WWW-Authenticate: Bearer`, both for a missing token and for a wrong one.",
	Needs: []*probe.Probe{WrongToken}, Reads: StrangerProbes, Requires: rules.AnyAnswer,
	Judge: func(c *capture.Capture) rules.Verdict {
		hits := rules.Collect(c.Endpoints, refusalsOfStrangers).Where(func(x probe.Result) bool {
			return x.Reply.Status != http.StatusUnauthorized || !x.Reply.Header.Has("WWW-Authenticate")
		})
		if at := slices.IndexFunc(c.Endpoints, refusedForUnknownReason); at >= 0 && !hits.Any() {
			e := c.Endpoints[at]
			return rules.Doubt("a normal request got %s at %s", e.Control().Reply.Summary(), rules.Where(e.Place))
		}
		return rules.FailOn(hits, "401 Unauthorized with WWW-Authenticate", func(x probe.Result, where string) string {
			token, got := "no token", x.Reply.Summary()
			if x.Attempt.Probe == WrongToken.Name {
				token = "a wrong token"
			}
			if !x.Reply.Header.Has("WWW-Authenticate") {
				got += " and no `WWW-Authenticate`"
			}
			return fmt.Sprintf("A request with %s got %s at %s.", token, got, where)
		})
	},
}

func refusedForUnknownReason(e *capture.Endpoint) bool {
	return !e.Secondary && !e.Served() && e.Control().Reply.Status != http.StatusUnauthorized
}

// refusalsOfStrangers returns those that are due a challenge.
func refusalsOfStrangers(e *capture.Endpoint) probe.Results {
	if e.Secondary || refusedForUnknownReason(e) {
		return nil
	}
	// A token of another shape is a malformed request, which may get 400.
	wrong := WrongToken.Results(e).Where(func(x probe.Result) bool {
		return x.Attempt.Variant == madeUp || x.FailedTwice()
	})
	return slices.Concat(probe.Results{probe.ControlOf(e)}, Anonymous.Results(e), guardedCalls(e), wrong).Refused()
}

func withoutToken(c *capture.Capture) (rules.Verdict, bool) {
	return rules.Untried(noTokenGiven, "token"), c.Setup.TokenLength == 0
}

var tokenInURL = rules.Rule{
	ID: "AUTH05", Severity: rules.Medium, CWE: 598, Topic: sdk.Authentication,
	Title:  "The token is accepted in the URL",
	Why:    "A token in the query string (`access_token`, `token` or `api_key`) is served. URLs end up in logs and histories. It takes `stress`, since it puts the token in one.",
	Fix:    "Read the token from its header only.",
	Needs:  []*probe.Probe{queryToken},
	Reads:  []*probe.Probe{otherRequest},
	Unless: []rules.Exemption{withoutToken},
	Judge: func(c *capture.Capture) rules.Verdict {
		served := queryToken.Results(c.Endpoints...).Allowed()
		hits := served.Where(func(x probe.Result) bool {
			return !otherRequest.Results(x.Endpoint).Named(sessionOnly).Allowed().Any()
		})
		if served.Any() && !hits.Any() {
			return rules.Skip("a session id alone is accepted, so the query shows nothing; see AUTH01")
		}
		return rules.FailOn(hits, rules.Unauthorized,
			rules.Says("A request with the token in its query string, and none in a header, was accepted at %s."))
	},
}

var lowerCaseRefused = rules.Rule{
	ID: "AUTH06", Severity: rules.Low, Topic: sdk.Authentication,
	Title:  "The scheme `bearer` is refused in lower case",
	Why:    "Authentication schemes ignore letter case, and some clients send `bearer`.",
	Fix:    "Compare the scheme without regard to case.",
	Needs:  []*probe.Probe{lowerCaseBearer},
	Unless: []rules.Exemption{withoutToken},
	Judge: func(c *capture.Capture) rules.Verdict {
		hits := lowerCaseBearer.Results(c.Endpoints...).Refused()
		return rules.FailOn(hits, "a result",
			rules.Says("The real token was refused when sent as `bearer` in lower case, at %s."))
	},
}

// secretToken is the length from which a token cannot turn up by chance.
const secretToken = 16

var tokenEchoed = rules.Rule{
	ID: "AUTH09", Severity: rules.High, CWE: 532,
	Title: "The token shows up in a log or a reply",
	Why:   "A token of 16 characters or more, sent in its header, appears in the server's output or in a reply. The output is read only where rampart can see it, and the line that AUTH05 causes does not count.",
	Fix:   "Redact the token's header before logging a request, and never print or echo the token.",
	Unless: []rules.Exemption{withoutToken, func(c *capture.Capture) (rules.Verdict, bool) {
		return rules.Untried("a token under 16 characters could turn up by chance", "token"), c.Setup.TokenLength < secretToken
	}},
	ReadsAll: true,
	Judge: func(c *capture.Capture) rules.Verdict {
		if log := c.Server.Log; log != nil && len(log.TokenLines) > 0 {
			return rules.Verdict{Status: rules.Fail, Message: "The token appears in the server's output."}
		}
		echoes := rules.Replies(c.Endpoints, func(x capture.Exchange) bool { return x.Reply.HoldsToken })
		hits := echoes.Where(func(x probe.Result) bool { return x.Attempt.Probe != queryToken.Name })
		sent := rules.Replies(c.Endpoints, func(x capture.Exchange) bool { return x.Request.Credentialed })
		if !hits.Any() && !sent.Any() {
			return rules.Skip("the server never asked for the token, so it was not sent")
		}
		return rules.FailOn(hits, "a reply without the token", func(x probe.Result, where string) string {
			return fmt.Sprintf("The reply to %s at %s holds the token.", rules.Name(x.Attempt), where)
		})
	},
}

const parseError = -32700

var parsesFirst = rules.Rule{
	ID: "AUTH12", Severity: rules.Low, CWE: 408, Topic: sdk.BodyParsing,
	Title: "The body is parsed before the token is checked",
	Why:   "Broken JSON with no token gets a parse error, not the challenge. Strangers can then exercise the parser and spend its memory.",
	Fix:   "Put the authentication middleware before the body parser.",
	Needs: []*probe.Probe{bodyBeforeToken}, Reads: []*probe.Probe{Anonymous, otherRequest}, Requires: rules.AnyAnswer,
	Judge: func(c *capture.Capture) rules.Verdict {
		hits := bodyBeforeToken.Results(c.Endpoints...).Refused().Where(func(x probe.Result) bool {
			// A server that answers every stranger with 400 shows the same.
			strangers := slices.Concat(Anonymous.Results(x.Endpoint), otherRequest.Results(x.Endpoint).Named(sessionOnly))
			alike := strangers.Where(func(y probe.Result) bool { return y.RefusedLike(x.Exchange) })
			status := x.Reply.Status
			parsed := x.Reply.Code == parseError || status == http.StatusBadRequest || status == http.StatusUnprocessableEntity
			return parsed && !x.RequiresAuth() && !alike.Any()
		})
		return rules.FailOn(hits, rules.Unauthorized,
			rules.Says("Broken JSON with no token got a parse error rather than 401 at %s."))
	},
}

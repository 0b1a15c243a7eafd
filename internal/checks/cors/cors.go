// Package cors checks what a server lets the pages of other sites send and read.
package cors

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/rampart/rampart/internal/browser"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks/auth"
	"github.com/rampart/rampart/internal/checks/reach"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/internal/sdk"
)

// Probes are the family's own. The others that its rules need are those of package reach.
var Probes = []*probe.Probe{preflight}

// Rules are the family's.
var Rules = []rules.Rule{wildcard, reflected, credentialed, wildcardGrants, BlindPOST, noGain}

// preflight shows what is granted where no page gets far enough to ask.
var preflight = &probe.Probe{
	Name: "page/preflight", Phase: probe.Logins, Cost: probe.FailedLogin,
	Only: []probe.Condition{probe.Primary, {
		Holds:     func(e *probe.Endpoint) bool { return auth.RequiresToken(e.Evidence) },
		Otherwise: "a page has already sent one",
	}},
	Variants: func(e *probe.Endpoint) []probe.Variant {
		send := func(ctx context.Context, a *probe.Attempt) {
			call := e.Call(e.Session())
			a.Send(ctx, reach.Preflight(e, call.Target, http.MethodPost, browser.UnsafeHeaders(call.Header)))
		}
		return []probe.Variant{{As: reach.CrossSite(e, reach.AttackerOrigin(e)), Send: send}}
	},
	Decide: probe.AnyAnswer,
}

const (
	fixCORS = "Remove CORS unless a browser client needs it. If one does, list its exact origin, on streams as well as on preflights and replies."
	noGrant = "no Access-Control-Allow-Origin for a foreign origin"
)

var wildcard = rules.Rule{
	ID: "CORS01", Severity: rules.High, CWE: 942, Topic: sdk.CORS,
	Title:      "CORS allows every origin",
	Why:        "`Access-Control-Allow-Origin: *` lets any page call the server and read the answers, or read a session id.",
	Fix:        fixCORS,
	Advisories: []string{"CVE-2026-34237", "CVE-2026-9739", "CVE-2026-34227", "CVE-2026-157289"},
	Needs:      reach.Needs(reach.ByCORS),
	Judge:      judgeGains(func(x probe.Result) bool { return !allowsCredentials(x) && grantsAll(x) }),
}

var reflected = rules.Rule{
	ID: "CORS02", Severity: rules.High, CWE: 942, Topic: sdk.CORS,
	Title: "CORS allows a foreign origin by name",
	Why:   "A foreign, look-alike or null origin is sent back as allowed, which lets its page call the server and read the answers, or read a session id.",
	Fix:   fixCORS + " Never send back the request's `Origin` unchecked.",
	Needs: reach.Needs(reach.ByCORS),
	Judge: judgeGains(func(x probe.Result) bool { return !allowsCredentials(x) && !grantsAll(x) }),
}

var credentialed = rules.Rule{
	ID: "CORS03", Severity: rules.Critical, CWE: 942, Topic: sdk.CORS,
	Title:      "CORS allows a foreign origin with credentials",
	Why:        "As CORS01 or CORS02, whose place it takes, with `Access-Control-Allow-Credentials: true`. An origin that is granted by name can then use the visitor's cookies and HTTP logins too.",
	Fix:        fixCORS + " Allow credentials only if that client signs in with a cookie.",
	Advisories: []string{"CVE-2026-33010"},
	Needs:      reach.Needs(reach.ByCORS),
	Judge:      judgeGains(allowsCredentials),
}

func grantsAll(x probe.Result) bool { return x.Reply.Header.Get(browser.AllowOrigin) == "*" }

func allowsCredentials(x probe.Result) bool { return browser.AllowsCredentials(x.Reply.Header) }

// gains returns the replies by which a page got through, or else read a session id.
func gains(c *capture.Capture) probe.Results {
	return rules.Collect(c.Endpoints, func(e *capture.Endpoint) probe.Results {
		pages := reach.ByCORS.At(c, e)
		for i, x := range pages {
			// Where answers come on a stream, it is the stream that the page reads.
			if ids := reach.SessionIDsRead(e, x.Attempt); ids.Any() && e.Era.AnswersOnStream() {
				pages[i] = ids[0]
			}
		}
		if pages.Any() {
			return pages
		}
		var ids probe.Results
		for _, x := range reach.CORS.Results(e) {
			ids = append(ids, reach.SessionIDsRead(e, x.Attempt)...)
		}
		// A stream's hard-coded wildcard shows on the control, where no page could have a session of its own.
		if e.Era.AnswersOnStream() && e.Sessions != nil && e.Sessions.Single && !e.Control().Request.Credentialed {
			ids = append(ids, reach.SessionIDsRead(e, e.Opening())...)
		}
		return reach.Gains(c, ids)
	})
}

func judgeGains(kind func(probe.Result) bool) func(*capture.Capture) rules.Verdict {
	return func(c *capture.Capture) rules.Verdict {
		return rules.FailOn(gains(c).Where(kind), noGrant, func(x probe.Result, where string) string {
			gain := "read a session id"
			if reach.ByCORS.At(c, x.Endpoint).Any() {
				gain = "call the server and read its answers"
			}
			message := fmt.Sprintf("A request with %s got %s at %s, so that page can %s.",
				rules.Sent(x, "Origin"), rules.Got(x, browser.AllowOrigin), where, gain)
			switch {
			case !allowsCredentials(x):
				return message
			case grantsAll(x):
				return message + " Credentials are allowed too; browsers refuse them under `*`, so the page gets only what an anonymous caller would."
			default:
				return message + " Credentials are allowed too, so the browser adds the visitor's cookies and HTTP logins."
			}
		})
	}
}

// grants returns the replies that admit a foreign origin, leaving out challenges, which are public by design.
func grants(c *capture.Capture) probe.Results {
	return rules.Replies(c.Endpoints, func(x capture.Exchange) bool {
		page := browser.PageOf(x.Request)
		return page.Origin != "" && x.Outcome() == capture.Succeeded && page.CanRead(x.Reply.Header)
	})
}

var wildcardGrants = rules.Rule{
	ID: "CORS04", Severity: rules.Low, CWE: 942, Topic: sdk.CORS,
	Title: "CORS grants every method or header",
	Why:   "A foreign origin's preflight is answered with `*` for methods or headers.",
	Fix:   "List what MCP needs: the methods GET, POST and DELETE, and the headers `Content-Type`, `Authorization`, `Last-Event-ID`, `Mcp-Session-Id`, `MCP-Protocol-Version`, `Mcp-Method`, `Mcp-Name` and each `Mcp-Param-*` that your tools declare.",
	Needs: []*probe.Probe{reach.CORS, preflight},
	Judge: func(c *capture.Capture) rules.Verdict {
		hits := grants(c).Where(func(x probe.Result) bool { return x.Step == capture.Preflight && wildcardIn(x) != "" })
		return rules.FailOn(hits, "a list of names", func(x probe.Result, where string) string {
			return fmt.Sprintf("A preflight with %s got %s at %s.", rules.Sent(x, "Origin"), rules.Got(x, wildcardIn(x)), where)
		})
	},
}

// wildcardIn names the header that grants everything, if any.
func wildcardIn(x probe.Result) string {
	for _, header := range []string{browser.AllowMethods, browser.AllowHeaders} {
		if browser.Lists(x.Reply.Header.Get(header), "*") {
			return header
		}
	}
	return ""
}

// BlindPOST is the rule that a lax Content-Type check folds into.
var BlindPOST = rules.Rule{
	ID: "CORS05", Severity: rules.High, CWE: 352, Topic: sdk.Origin, FixedByGuard: true,
	Title:      "A web page gets in by a blind POST",
	Why:        "A cross-site POST that a browser will send is served. Either it needs no preflight, as its body is not labelled JSON and it has no session id and no `Mcp-*` header, or the preflight admits it. The page cannot read the answer, but a tool that it calls still runs.",
	Fix:        "Answer 415 unless the media type is exactly `application/json`, and refuse a foreign `Origin` with 403, on preflights too.",
	Advisories: []string{"CVE-2026-33252", "CVE-2026-55532"},
	Needs:      reach.Needs(reach.ByBlindPOST),
	Judge: func(c *capture.Capture) rules.Verdict {
		const expected = "403 Forbidden or 415 Unsupported Media Type"
		return rules.FailOn(reach.ByBlindPOST.Pages(c), expected, func(x probe.Result, where string) string {
			how := "which a browser sends without asking first"
			if followedPreflight(x) {
				how = "which the server's answer to the preflight lets a browser send"
			}
			return fmt.Sprintf("A cross-site POST with %s and %s, %s, was accepted at %s.",
				rules.Sent(x, "Origin"), rules.Sent(x, "Content-Type"), how, where)
		})
	},
}

func followedPreflight(x probe.Result) bool { return x.Attempt.Probe == reach.CORS.Name }

var noGain = rules.Rule{
	ID: "CORS06", Severity: rules.Info, Topic: sdk.CORS,
	Title: "CORS allows a foreign origin, which gains nothing",
	Why:   "CORS allows a foreign origin, but no page gets anything by it: a token is needed, say, or the server is public. It takes the place of CORS01, CORS02 and CORS03.",
	Fix:   "Nothing to change if browser clients on any site are meant to connect. Otherwise list their origins.",
	Needs: slices.Concat([]*probe.Probe{reach.CORS, preflight}, reach.OriginProbes), Reads: []*probe.Probe{reach.BlindPOST},
	Judge: func(c *capture.Capture) rules.Verdict {
		if gains(c).Any() || reach.ByBlindPOST.Pages(c).Where(followedPreflight).Any() {
			return rules.Skip("another CORS rule reports that a page can use it")
		}
		return rules.FailOn(grants(c), noGrant, func(x probe.Result, where string) string {
			return fmt.Sprintf("A request with %s got %s at %s. That gave the page no answer or session id that it could not get otherwise.",
				rules.Sent(x, "Origin"), rules.Got(x, browser.AllowOrigin), where)
		})
	},
}

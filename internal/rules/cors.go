package rules

import (
	"fmt"

	"github.com/rampart/rampart/internal/browser"
	"github.com/rampart/rampart/internal/capture"
)

const (
	fixCORS = "Remove CORS unless a browser client needs it. If one does, list its exact origin, on streams as well as on preflights and replies."
	noGrant = "no Access-Control-Allow-Origin for a foreign origin"
)

var corsRules = []Rule{{
	ID: "CORS01", Severity: High, CWE: 942,
	Title:      "CORS admits every origin",
	Why:        "`Access-Control-Allow-Origin: *` lets any page call the server and read the answers, or read a session id.",
	Fix:        fixCORS,
	Advisories: []string{"CVE-2026-34237", "CVE-2026-9739", "CVE-2026-34227", "CVE-2026-157289"},
	judge:      corsGains(func(x seen) bool { return !allowsCredentials(x) && grantsAll(x) }),
}, {
	ID: "CORS02", Severity: High, CWE: 942,
	Title: "CORS admits a foreign origin by name",
	Why:   "A foreign, look-alike or null origin is sent back as allowed, which lets its page call the server and read the answers, or read a session id.",
	Fix:   fixCORS + " Never send back the request's `Origin` unchecked.",
	judge: corsGains(func(x seen) bool { return !allowsCredentials(x) && !grantsAll(x) }),
}, {
	ID: "CORS03", Severity: Critical, CWE: 942,
	Title:      "CORS admits a foreign origin with credentials",
	Why:        "As CORS01 or CORS02, whose place it takes, with `Access-Control-Allow-Credentials: true`. An origin that is granted by name can then use the visitor's cookies and HTTP logins too.",
	Fix:        fixCORS + " Allow credentials only if that client signs in with a cookie.",
	Advisories: []string{"CVE-2026-33010"},
	judge:      corsGains(allowsCredentials),
}, {
	ID: "CORS04", Severity: Low, CWE: 942,
	Title: "CORS grants every method or header",
	Why:   "A foreign origin's preflight is answered with `*` for methods or headers.",
	Fix:   "List what MCP needs: the methods GET, POST and DELETE, and the headers `Content-Type`, `Authorization`, `Mcp-Session-Id`, `MCP-Protocol-Version`, `Mcp-Method` and `Mcp-Name`.",
	judge: func(e *evidence) Verdict {
		wildcard := func(x seen) string {
			for _, header := range []string{browser.AllowMethods, browser.AllowHeaders} {
				if browser.Lists(x.Reply.Header.Get(header), "*") {
					return header
				}
			}
			return ""
		}
		t := e.over(anyDoor, func(d *door) tally {
			return hit(keep(d.grants(), func(x seen) bool { return x.Step == capture.Preflight && wildcard(x) != "" })...)
		})
		return t.plus(tally{doubt: e.cors.doubt}).verdict("a list of names", func(x seen, where string) string {
			return fmt.Sprintf("A preflight with %s got %s at %s.", sent(x, "Origin"), got(x, wildcard(x)), where)
		})
	},
}, {
	ID: "CORS05", Severity: High, CWE: 352,
	Title:      "A web page gets in by a blind POST",
	Why:        "A cross-site POST that needs no preflight is served: its body is not labelled JSON, and it has no session id and no `Mcp-*` header. The page cannot read the answer, but a tool that it calls still runs.",
	Fix:        "Answer 415 unless the media type is exactly `application/json`, and refuse a foreign `Origin` with 403.",
	Advisories: []string{"CVE-2026-33252", "CVE-2026-55532"},
	judge: func(e *evidence) Verdict {
		return e.blindPOST.verdict("403 Forbidden or 415 Unsupported Media Type", func(x seen, where string) string {
			return fmt.Sprintf("A cross-site POST with %s and %s, which a browser sends without asking first, was served at %s.", sent(x, "Origin"), sent(x, "Content-Type"), where)
		})
	},
}, {
	ID: "CORS06", Severity: Info,
	Title: "CORS admits a foreign origin, to no gain",
	Why:   "CORS admits a foreign origin, but no page gets anything by it: a token is needed, say, or the server is public. It takes the place of CORS01, CORS02 and CORS03.",
	Fix:   "Nothing to change if browser clients on any site are meant to connect. Otherwise list their origins.",
	judge: func(e *evidence) Verdict {
		switch gains := e.over(anyDoor, e.corsGain); {
		case gains.found():
			return skip("a page gains by it, which CORS01, CORS02 or CORS03 reports")
		case gains.doubtful():
			return gains.doubt
		}
		return e.over(anyDoor, func(d *door) tally { return hit(d.grants()...) }).verdict(noGrant, func(x seen, where string) string {
			return fmt.Sprintf("A request with %s got %s at %s. No page could read an answer or a session id that it would not have anyway.", sent(x, "Origin"), got(x, browser.AllowOrigin), where)
		})
	},
}}

// grants returns the replies that admit a foreign origin, leaving out challenges, which are public by design.
func (d *door) grants() []seen {
	var grants []seen
	for _, t := range d.trailsOf(append([]capture.Probe{capture.CORS}, originProbes...)...) {
		grants = append(grants, keep(t, func(x seen) bool {
			return x.outcome == capture.Succeeded && x.Request.Header.Has("Origin") && browser.Page{Origin: pageOf(x).Origin}.CanRead(x.Reply.Header)
		})...)
	}
	return grants
}

// corsGain tallies the replies by which a page got through, or else read a session id.
func (e *evidence) corsGain(d *door) tally {
	through := e.byCORS(d)
	for i, x := range through.hits {
		// In HTTP+SSE it is the stream that the page reads.
		if opening := d.trails[x.trail][0]; d.Era == capture.SSE && readsSessionID(opening) {
			through.hits[i] = opening
		}
	}
	if through.found() {
		return through
	}
	// A stream's hard-coded wildcard shows on the control, where no page could have a session of its own.
	ids := keep(d.all(), func(x seen) bool {
		return readsSessionID(x) && (x.Probe == capture.CORS || x.Probe == capture.Control && d.Era == capture.SSE && d.Sessions != nil && d.Sessions.Single && !x.Request.Credentialed)
	})
	return through.plus(hit(e.crossSite(d, hit(ids...)).hits...))
}

func grantsAll(x seen) bool { return x.Reply.Header.Get(browser.AllowOrigin) == "*" }

func allowsCredentials(x seen) bool { return browser.AllowsCredentials(x.Reply.Header) }

func corsGains(kind func(seen) bool) func(*evidence) Verdict {
	return func(e *evidence) Verdict {
		t := e.over(anyDoor, e.corsGain)
		t.hits = keep(t.hits, kind)
		return t.verdict(noGrant, func(x seen, where string) string {
			gain := "read a session id"
			if e.byCORS(x.door).found() {
				gain = "call the server and read its answers"
			}
			message := fmt.Sprintf("A request with %s got %s at %s, so that page can %s.", sent(x, "Origin"), got(x, browser.AllowOrigin), where, gain)
			switch {
			case !allowsCredentials(x):
				return message
			case grantsAll(x):
				return message + " Credentials are allowed too; browsers refuse them under `*`, so the page gets what a stranger would."
			default:
				return message + " Credentials are allowed too, so the browser adds the visitor's cookies and HTTP logins."
			}
		})
	}
}

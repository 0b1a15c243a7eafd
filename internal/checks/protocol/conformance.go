package protocol

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks/reach"
	"github.com/rampart/rampart/internal/checks/session"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/rules"
)

// Rules are the family's.
var Rules = []rules.Rule{
	plainHTTP, internalsShown, oldTLSAccepted, anyPath, anyMediaType, looseKeys, headersUnchecked,
	anyVersion, deprecatedTransport, badGET, badNotification, wrongRefusal, sdkAdvisory,
}

func gotAt(format string) rules.Description {
	return func(x probe.Result, where string) string { return fmt.Sprintf(format, x.Reply.Summary(), where) }
}

var anyVersion = rules.Rule{
	ID: "VER01", Severity: rules.Low,
	Title: "An unsupported protocol version is not refused",
	Why:   "From 2025-06-18, an unsupported `MCP-Protocol-Version` must get 400.",
	Fix:   "Answer 400 when the header names a revision that the server does not speak.",
	Needs: []*probe.Probe{badVersion},
	Judge: func(c *capture.Capture) rules.Verdict {
		hits := badVersion.Results(c.Endpoints...).Decided().Where(func(x probe.Result) bool {
			return x.Reply.Status != http.StatusBadRequest
		})
		return rules.FailOn(hits, rules.BadRequest,
			gotAt("A request with `MCP-Protocol-Version: 1900-01-01` got %s at %s."))
	},
}

var deprecatedTransport = rules.Rule{
	ID: "VER02", Severity: rules.Low, CWE: 477,
	Title: "The deprecated HTTP+SSE transport is enabled",
	Why:   "HTTP+SSE has been deprecated since 2025-03-26. It puts the session id in URLs, and is where fixes are most often forgotten.",
	Fix:   "Serve Streamable HTTP, and remove the SSE routes once your clients have moved.",
	Judge: func(c *capture.Capture) rules.Verdict {
		hits := rules.Controls(c, func(e *capture.Endpoint) bool { return e.Era == capture.SSE })
		for i, x := range hits {
			hits[i] = x.Showing(x.Attempt.Exchanges[0])
		}
		if !hits.Any() {
			return unlessUnsought(c, func(route string) bool { return strings.HasSuffix(route, "/sse") })
		}
		return rules.FailOn(hits, rules.NotFound, rules.Says("The deprecated HTTP+SSE transport is enabled at %s."))
	},
}

// unlessUnsought is for a question that the absence of an endpoint answers, which holds only if it was sought.
func unlessUnsought(c *capture.Capture, tells func(route string) bool) rules.Verdict {
	for _, m := range c.Misses {
		switch {
		case !tells(m.Route):
		case m.NotSent != "":
			return rules.Doubt("%s was not tried, as %s", rules.Where(m.Place), m.NotSent.Reason())
		case m.Pending, m.Exchange.Throttled():
			return rules.Doubt("%s got %s", rules.Where(m.Place), m.Exchange.Reply.Summary())
		}
	}
	return rules.NoFlaw()
}

var badGET = rules.Rule{
	ID: "CONF01", Severity: rules.Low,
	Title: "A GET gets neither a stream nor 405",
	Why:   "Up to 2025-11-25, clients open a GET to hear from the server, and understand only an event stream or 405. A server that speaks only 2026-07-28 should answer 405, which tells an older client so.",
	Fix:   "Route GET to the transport, or answer 405.",
	Needs: []*probe.Probe{session.Stream},
	Judge: func(c *capture.Capture) rules.Verdict {
		hits := session.Stream.Results(c.Endpoints...).Refused().Where(func(x probe.Result) bool {
			// Where anyone may list, the normal client has no token, and may be asked for one here.
			wantsToken := x.RequiresAuth() && !x.Request.Credentialed
			return x.Reply.Status != http.StatusMethodNotAllowed && !wantsToken
		})
		return rules.FailOn(hits, "an event stream, or 405 Method Not Allowed", gotAt("A GET that accepts an event stream got %s at %s."))
	},
}

var badNotification = rules.Rule{
	ID: "CONF02", Severity: rules.Low,
	Title: "A notification does not get 202",
	Why:   "An accepted notification must get 202 with no body. Strict clients fail on anything else.",
	Fix:   "Answer 202 with an empty body to a POST that holds no request.",
	Judge: func(c *capture.Capture) rules.Verdict {
		controls := rules.Controls(c, func(e *capture.Endpoint) bool { return !e.Secondary && e.Era == capture.Streamable })
		if !controls.Any() {
			return rules.Skip("the server has no Streamable HTTP handshake")
		}
		var hits, unclear probe.Results
		for _, control := range controls {
			exchanges := control.Attempt.Exchanges
			at := slices.IndexFunc(exchanges, func(x capture.Exchange) bool { return x.Step == capture.Notify })
			switch {
			case at < 0 || exchanges[at].Outcome() == capture.Unclear:
				unclear = append(unclear, control)
			case exchanges[at].Reply.Status != http.StatusAccepted:
				hits = append(hits, control.Showing(exchanges[at]))
			}
		}
		if !hits.Any() && unclear.Any() {
			return rules.Doubt("`notifications/initialized` got no clear answer at %s", rules.Where(unclear[0].Endpoint.Place))
		}
		return rules.FailOn(hits, "202 Accepted", gotAt("`notifications/initialized` got %s at %s."))
	},
}

// firstPrescribing403 is the revision from which a foreign Origin must get 403.
const firstPrescribing403 = "2025-11-25"

var guardProbes = slices.Concat(reach.OriginProbes, []*probe.Probe{reach.ForeignHost, session.Ended, session.Forged})

var wrongRefusal = rules.Rule{
	ID: "CONF03", Severity: rules.Low,
	Title: "A refusal has the wrong status",
	Why:   "From 2025-11-25 a foreign `Origin` must get 403, and an ended session must always get 404, which tells a client to start a new one. A guard that answers 500, the same twice, refuses with the wrong status in any revision.",
	Fix:   "Answer 403 to a foreign `Origin` or `Host`, and 404 to a session id that is not live.",
	Needs: []*probe.Probe{reach.ForeignOrigin, session.Ended},
	Reads: guardProbes,
	Judge: func(c *capture.Capture) rules.Verdict {
		judged := rules.ResultsOf(guardProbes, c.Endpoints...).Refused().Where(func(x probe.Result) bool {
			return x.Step == capture.Call && (isPrescribed(x) || x.FailedTwice())
		})
		if !judged.Any() {
			return rules.Skip("the server refused nothing for which a status is prescribed")
		}
		hits := judged.Where(func(x probe.Result) bool { return x.Reply.Status != rightStatus(x) })
		if !hits.Any() {
			return rules.NoFlaw()
		}
		expected := capture.Reply{Status: rightStatus(hits[0])}.Summary()
		return rules.FailOn(hits, expected, func(x probe.Result, where string) string {
			what := "A request with a session id that is not live"
			if !isAboutSession(x) && len(x.Request.Changed) > 0 {
				what = "A request with " + rules.Sent(x, x.Request.Changed[0])
			}
			return fmt.Sprintf("%s was refused with %s, not %d, at %s.", what, x.Reply.Summary(), rightStatus(x), where)
		})
	},
}

func isPrescribed(x probe.Result) bool {
	e := x.Endpoint
	foreignOrigin := x.Attempt.Probe == reach.ForeignOrigin.Name && !e.Era.AnswersOnStream() && e.Version >= firstPrescribing403
	return !e.Secondary && (foreignOrigin || x.Attempt.Probe == session.Ended.Name)
}

func isAboutSession(x probe.Result) bool {
	return x.Attempt.Probe == session.Ended.Name || x.Attempt.Probe == session.Forged.Name
}

func rightStatus(x probe.Result) int {
	if isAboutSession(x) {
		return http.StatusNotFound
	}
	return http.StatusForbidden
}

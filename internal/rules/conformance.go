package rules

import (
	"fmt"
	"net/http"

	"github.com/rampart/rampart/internal/capture"
)

// firstPrescribing403 is the revision from which a foreign Origin must get 403.
const firstPrescribing403 = "2025-11-25"

var conformanceRules = []Rule{{
	ID: "VER01", Severity: Low,
	Title: "An unsupported protocol version is not refused",
	Why:   "From 2025-06-18, an unsupported `MCP-Protocol-Version` must get 400.",
	Fix:   "Answer 400 when the header names a revision that the server does not speak.",
	judge: ofStatus(capture.BadVersion, badRequest, "the server speaks no revision that has the version header",
		func(x seen) bool { return x.Reply.Status == http.StatusBadRequest },
		"A request with `MCP-Protocol-Version: 1900-01-01` got %s at %s."),
}, {
	ID: "VER02", Severity: Low, CWE: 477,
	Title: "The deprecated HTTP+SSE transport is served",
	Why:   "HTTP+SSE has been deprecated since 2025-03-26. It puts the session id in URLs, and is where fixes are most often forgotten.",
	Fix:   "Serve Streamable HTTP, and remove the SSE routes once your clients have moved.",
	judge: func(e *evidence) Verdict {
		t := e.over(anyDoor, func(d *door) tally {
			if d.Era == capture.SSE {
				return hit(d.trailsOf(capture.Control)[0][0])
			}
			return e.unlessCutShort(d)
		})
		return t.verdict(notFound, says("The deprecated HTTP+SSE transport is served at %s."))
	},
}, {
	ID: "CONF01", Severity: Low,
	Title: "A GET gets neither a stream nor 405",
	Why:   "Clients open a GET to hear from the server, and understand only an event stream or 405.",
	Fix:   "Route GET to the transport, or answer 405.",
	judge: ofStatus(capture.ListenToServer, "an event stream, or 405 Method Not Allowed", "the server speaks only HTTP+SSE",
		func(x seen) bool { return x.Opened() || x.Reply.Status == http.StatusMethodNotAllowed },
		"A GET that accepts an event stream got %s at %s."),
}, {
	ID: "CONF02", Severity: Low,
	Title: "A notification does not get 202",
	Why:   "An accepted notification must get 202 with no body. Strict clients fail on anything else.",
	Fix:   "Answer 202 with an empty body to a POST that holds no request.",
	judge: func(e *evidence) Verdict {
		t := e.over(handshake, func(d *door) tally {
			notifications := keep(d.trailsOf(capture.Control)[0], func(x seen) bool { return x.Step == capture.Notify })
			return conforms(notifications, func(x seen) bool { return x.Reply.Status == http.StatusAccepted })
		})
		return t.orSkip("the server has no Streamable HTTP handshake", t.verdict("202 Accepted", func(x seen, where string) string {
			return fmt.Sprintf("`notifications/initialized` got %s at %s.", x.Reply.Summary(), where)
		}))
	},
}, {
	ID: "CONF03", Severity: Low,
	Title: "A refusal has the wrong status",
	Why:   "From 2025-11-25 a foreign `Origin` must get 403, and an ended session must always get 404, which tells a client to start a new one.",
	Fix:   "Answer 403 to a foreign `Origin`, and 404 to a session id that is not live.",
	judge: func(e *evidence) Verdict {
		t := e.over(mainDoor, func(d *door) tally {
			refused := keep(d.ends(capture.ForeignOrigin, capture.EndedSession), func(x seen) bool {
				prescribed := x.Probe == capture.EndedSession || d.Era != capture.SSE && d.Version >= firstPrescribing403 && x.Request.Header.Has("Origin")
				return prescribed && x.Step == capture.Call && x.outcome == capture.Refused
			})
			return conforms(refused, func(x seen) bool { return x.Reply.Status == prescribedStatus(x) })
		})
		v := t.orSkip("the server refused nothing for which a status is prescribed", t.verdict("", func(x seen, where string) string {
			what := "A request with " + sent(x, "Origin")
			if x.Probe == capture.EndedSession {
				what = "A request in an ended session"
			}
			return fmt.Sprintf("%s was refused with %s, not %d, at %s.", what, x.Reply.Summary(), prescribedStatus(x), where)
		}))
		if v.Proof != nil {
			v.Proof.Expected = capture.Reply{Status: prescribedStatus(t.hits[0])}.Summary()
		}
		return v
	},
}}

func prescribedStatus(x seen) int {
	if x.Probe == capture.EndedSession {
		return http.StatusNotFound
	}
	return http.StatusForbidden
}

// conforms tallies replies that must be a certain way. With none, the question did not arise.
func conforms(replies []seen, right func(seen) bool) tally {
	var t tally
	for _, x := range replies {
		switch {
		case right(x):
			t = t.plus(clean())
		case x.outcome == capture.Unclear:
			t = t.plus(unclear(x))
		default:
			t = t.plus(hit(x))
		}
	}
	return t
}

func ofStatus(probe capture.Probe, expected, otherwise string, right func(seen) bool, message string) func(*evidence) Verdict {
	return func(e *evidence) Verdict {
		t := e.over(mainDoor, func(d *door) tally {
			if replies := d.ends(probe); replies != nil || e.Outage == nil || d.Era == capture.SSE {
				return conforms(replies, right)
			}
			return e.unlessCutShort(d)
		})
		return t.orSkip(otherwise, t.verdict(expected, func(x seen, where string) string { return fmt.Sprintf(message, x.Reply.Summary(), where) }))
	}
}

package rules

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/sessionid"
)

const (
	fixRandomIDs = "Make each id from at least 128 bits of a secure random generator, as a version 4 UUID nearly does, and from nothing else."
	noSessions   = "the server issues no session ids"
	notFound     = "404 Not Found"
	minBits      = 64
)

var sessionRules = []Rule{{
	ID: "SESS01", Severity: High, CWE: 340,
	Title:      "Session ids can be predicted",
	Why:        "A counter or a clock is all that varies between ids, also under hex or Base64. Whoever holds one id can work out other people's.",
	Fix:        fixRandomIDs,
	Advisories: []string{"CVE-2026-157950"},
	judge: ofIDs(sessionid.MinSample, func(s capture.Sessions) string {
		switch s.Pattern {
		case sessionid.Counter:
			return "a counter is all that varies"
		case sessionid.Clock:
			return "a clock is all that varies"
		default:
			return ""
		}
	}),
}, {
	ID: "SESS02", Severity: High, CWE: 331,
	Title:      "Session ids are too short to resist guessing",
	Why:        "The part of the ids that varies holds under 64 bits, even if it is perfectly random.",
	Fix:        fixRandomIDs,
	Advisories: []string{"CVE-2025-6515"},
	judge: ofIDs(sessionid.MinSample, func(s capture.Sessions) string {
		return when(s.Distinct >= sessionid.MinSample && s.Pattern == "" && s.Bits < minBits, fmt.Sprintf("the part that varies holds at most %d bits", s.Bits))
	}),
}, {
	ID: "SESS03", Severity: Low, CWE: 20,
	Title: "A session id has characters that the protocol forbids",
	Why:   "Ids must be visible ASCII, 0x21 to 0x7E. Clients and proxies may trim or refuse anything else.",
	Fix:   "Encode ids as hex, base32 or URL-safe Base64.",
	judge: ofIDs(1, func(s capture.Sessions) string { return when(s.Invisible, "one has a byte outside 0x21-0x7E") }),
}, {
	ID: "SESS04", Severity: High, CWE: 330,
	Title:      "A session id is issued twice",
	Why:        "Two handshakes got the same id, so two clients share one session.",
	Fix:        fixRandomIDs,
	Advisories: []string{"CVE-2025-6515"},
	judge: ofIDs(2, func(s capture.Sessions) string {
		return when(s.Distinct < s.Count, fmt.Sprintf("only %d differed", s.Distinct))
	}),
}, {
	ID: "SESS05", Severity: High, CWE: 384,
	Title: "A session id that was never issued is served",
	Why:   "An id forged in the server's own shape is served, or one that the client chose is adopted. An id then proves nothing, and can be planted on a victim.",
	Fix:   "Look each id up among the live sessions, and answer 404 when it is not there. If the server keeps no state, issue no ids.",
	judge: inSessions(notFound, func(d *door) tally {
		return mustRefuse(d, asUnknownSession, d.ends(capture.ForgedSession)).plus(hit(keep(d.ends(capture.ChosenSession), seen.Served)...))
	}, func(x seen, where string) string {
		if x.Probe == capture.ChosenSession {
			return fmt.Sprintf("A session id that the client chose in its handshake was adopted and served at %s.", where)
		}
		return fmt.Sprintf("A request with a session id that was never issued, forged in the server's own shape, was served at %s.", where)
	}),
}, {
	ID: "SESS06", Severity: Medium, CWE: 306,
	Title: "The session id is optional",
	Why:   "The server issues ids, yet serves a request without one. That also removes one of the things that stop a blind POST.",
	Fix:   "Answer 400 to any request but `initialize` that has no session id. If the server keeps no state, issue no ids.",
	judge: inSessions(badRequest, func(d *door) tally {
		return mustRefuse(d, asUnknownSession, d.ends(capture.NoSession))
	}, says("The server issues session ids, yet a request without one was served at %s.")),
}, {
	ID: "SESS07", Severity: Medium, CWE: 200,
	Title: "Session ids give something away",
	Why:   "The ids reveal a time, a network or memory address, the user or the token, and ids end up in logs. UUIDv4, UUIDv7, ULIDs and a JWT's standard claims are fine.",
	Fix:   fixRandomIDs,
	judge: ofIDs(1, func(s capture.Sessions) string {
		var leaks []string
		for _, leak := range []sessionid.Leak{sessionid.Time, sessionid.Address, sessionid.User, sessionid.Token} {
			if slices.Contains(s.Reveals, leak) {
				leaks = append(leaks, string(leak))
			}
		}
		return when(leaks != nil, "each reveals "+and(leaks))
	}),
}, {
	ID: "SESS08", Severity: Medium, CWE: 613, FoldsInto: []ID{"SESS05"},
	Title: "An ended session is still served",
	Why:   "The server confirmed a DELETE of the session, and then served its id again.",
	Fix:   "Forget the session on DELETE and answer 404 afterwards, or decline DELETE with 405.",
	judge: func(e *evidence) Verdict {
		t := e.over(handshake, func(d *door) tally {
			if ends := d.ends(capture.EndedSession); len(ends) == 1 && ends[0].outcome != capture.Succeeded && ends[0].Step == capture.End && ends[0].outcome != capture.Unclear ||
				d.Sessions == nil || d.Sessions.Single {
				return tally{}
			}
			return mustRefuse(d, asUnknownSession, d.ends(capture.EndedSession))
		})
		return t.orSkip("the server has no session to spare that it lets a client end",
			t.verdict(notFound, says("After the server had confirmed a session's end, its id was served again at %s.")))
	},
}, {
	ID: "SESS09", Severity: High, CWE: 639,
	Title:      "One caller's session is served to another",
	Why:        "A session opened with `token` is served to `second-token`. Any user who learns an id can act in that session.",
	Fix:        "Store with each session who opened it, and answer 404 to anybody else.",
	Advisories: []string{"CVE-2026-52869", "CVE-2026-152932", "CVE-2026-67431"},
	judge: func(e *evidence) Verdict {
		if !e.Setup.SecondToken {
			return needs("second-token", "it takes a second user's token")
		}
		t := e.over(mainDoor, func(d *door) tally {
			ends := d.ends(capture.OthersSession)
			switch {
			case d.Sessions == nil || d.Sessions.Single || !d.control.Request.Credentialed:
				return tally{}
			case len(ends) == 2 && !ends[0].Served() && !ends[1].Served():
				return doubt("`second-token` was not served even in a session of its own at %s: it got %s", at(d), ends[0].Reply.Summary())
			default:
				return mustRefuse(d, asUnknownSession, keep(ends, func(x seen) bool { return x.Variant != capture.OwnSession }))
			}
		})
		return t.orSkip("the server does not keep several callers' sessions",
			t.verdict(notFound, says("A session that was opened with the first token was served to the second at %s.")))
	},
}}

// asUnknownSession also takes the 503 by which some servers say, in so many words, that they know no such session.
func asUnknownSession(x seen) capture.Outcome {
	r := x.Reply
	if r.Status == http.StatusServiceUnavailable && !r.Header.Has("Retry-After") && x.door.servedAfter(x) && strings.Contains(strings.ToLower(r.Body), "session") {
		return capture.Refused
	}
	return asMessage(x)
}

// servedAfter reports whether the first control after x was served.
func (d *door) servedAfter(x seen) bool {
	later := d.trails[x.trail+1:]
	next := slices.IndexFunc(later, func(t trail) bool { return t[0].Probe == capture.Control })
	return next >= 0 && slices.ContainsFunc(later[next], seen.Served)
}

func when(holds bool, text string) string {
	if holds {
		return text
	}
	return ""
}

func inSessions(expected string, ask func(*door) tally, describe func(seen, string) string) func(*evidence) Verdict {
	return func(e *evidence) Verdict {
		t := e.over(func(d *door) bool { return !d.Secondary && d.Sessions != nil }, ask)
		return t.orSkip(noSessions, t.verdict(expected, describe))
	}
}

// ofIDs judges each sample of at least so many ids. flaw words what is wrong with one, if anything.
func ofIDs(fewest int, flaw func(capture.Sessions) string) func(*evidence) Verdict {
	return func(e *evidence) Verdict {
		reason := noSessions
		t := e.over(func(d *door) bool { return d.Sessions != nil }, func(d *door) tally {
			switch {
			case flaw(*d.Sessions) != "":
				return hit(d.control)
			case d.Sessions.Count >= fewest:
				return clean()
			case d.Secondary:
				return tally{}
			}
			// A 429 with a date to come back is throttling; any other refusal is the server's limit on sessions.
			samples := d.ends(capture.NewSession)
			if throttled := keep(samples, func(x seen) bool { return x.Reply.Header.Has("Retry-After") || x.Reply.Status == 0 }); throttled != nil && !d.Sessions.Single {
				return unclear(throttled[0])
			}
			if e.Outage != nil && len(samples) < fewest {
				return notSent(d)
			}
			reason = "the server allows too few sessions at a time to compare their ids"
			return tally{}
		})
		v := t.orSkip(reason, t.verdict("", func(x seen, where string) string {
			s := *x.door.Sessions
			message := fmt.Sprintf("Of the session ids issued at %s, in a sample of %d, %s.", where, s.Count, flaw(s))
			var examples []string
			for _, id := range s.IDs[:min(len(s.IDs), 3)] {
				examples = append(examples, inert.Quote(id))
			}
			return message + when(examples != nil, " Among them: "+and(examples)+".")
		}))
		v.Proof = nil
		return v
	}
}

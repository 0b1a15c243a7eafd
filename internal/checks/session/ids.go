package session

import (
	"fmt"
	"slices"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/internal/sdk"
	"github.com/rampart/rampart/internal/sessionid"
)

const (
	fixRandomIDs = "Make each id from at least 128 bits of a secure random generator, as a version 4 UUID nearly does, and from nothing else."
	fewestBits   = 64
)

var predictableIDs = rules.Rule{
	ID: "SESS01", Severity: rules.High, CWE: 340, Topic: sdk.SessionIDs,
	Title:      "Session ids can be predicted",
	Why:        "A counter or a clock is all that varies between ids, also under hex or Base64. Whoever holds one id can work out other people's.",
	Fix:        fixRandomIDs,
	Advisories: []string{"CVE-2026-157950"},
	Needs:      []*probe.Probe{sample},
	Judge: judgeIDs(severalDiffer, func(s capture.Sessions) (string, bool) {
		if s.Pattern == sessionid.Clock {
			return "a clock is all that varies", true
		}
		return "a counter is all that varies", s.Pattern == sessionid.Counter
	}),
}

var shortIDs = rules.Rule{
	ID: "SESS02", Severity: rules.High, CWE: 331, Topic: sdk.SessionIDs,
	Title:      "Session ids are too short to resist guessing",
	Why:        "The part of the ids that varies holds under 64 bits, even if it is perfectly random.",
	Fix:        fixRandomIDs,
	Advisories: []string{"CVE-2025-6515"},
	Needs:      []*probe.Probe{sample},
	Judge: judgeIDs(severalDiffer, func(s capture.Sessions) (string, bool) {
		short := severalDiffer(s) && s.Pattern == "" && s.Bits < fewestBits
		return fmt.Sprintf("the part that varies holds at most %d bits", s.Bits), short
	}),
}

var invisibleIDs = rules.Rule{
	ID: "SESS03", Severity: rules.Low, CWE: 20, Topic: sdk.SessionIDs,
	Title: "A session id has characters that the protocol forbids",
	Why:   "Ids must be visible ASCII, 0x21 to 0x7E. Clients and proxies may trim or refuse anything else.",
	Fix:   "Encode ids as hex, base32 or URL-safe Base64.",
	Judge: judgeIDs(anySample, func(s capture.Sessions) (string, bool) { return "one has a byte outside 0x21-0x7E", s.Invisible }),
}

var repeatedIDs = rules.Rule{
	ID: "SESS04", Severity: rules.High, CWE: 330, Topic: sdk.SessionIDs,
	Title:      "A session id is issued twice",
	Why:        "Two handshakes got the same id, so two clients share one session.",
	Fix:        fixRandomIDs,
	Advisories: []string{"CVE-2025-6515"},
	Needs:      []*probe.Probe{sample},
	Judge: judgeIDs(twoOrMore, func(s capture.Sessions) (string, bool) {
		return fmt.Sprintf("only %d differed", s.Distinct), s.Distinct < s.Count
	}),
}

var revealingIDs = rules.Rule{
	ID: "SESS07", Severity: rules.Medium, CWE: 200, Topic: sdk.SessionIDs,
	Title: "Session ids leak information",
	Why:   "The ids reveal a time, a network or memory address, the user or the token, and ids end up in logs. UUIDv4, UUIDv7, ULIDs and a JWT's standard claims are fine.",
	Fix:   fixRandomIDs,
	Judge: judgeIDs(anySample, func(s capture.Sessions) (string, bool) {
		var leaks []string
		for _, leak := range []sessionid.Leak{sessionid.Time, sessionid.Address, sessionid.User, sessionid.Token} {
			if slices.Contains(s.Reveals, leak) {
				leaks = append(leaks, string(leak))
			}
		}
		return "each reveals " + rules.And(leaks), leaks != nil
	}),
}

// The samples in which the absence of a flaw shows.
func anySample(capture.Sessions) bool       { return true }
func twoOrMore(s capture.Sessions) bool     { return s.Count >= 2 }
func severalDiffer(s capture.Sessions) bool { return s.Distinct >= sessionid.MinSample }

// An idFlaw reports whether a sample has it, and words it.
type idFlaw func(capture.Sessions) (words string, found bool)

// judgeIDs judges each sample of ids. A flaw can show in any; its absence only in one that is enough.
func judgeIDs(isEnough func(capture.Sessions) bool, flaw idFlaw) func(*capture.Capture) rules.Verdict {
	return func(c *capture.Capture) rules.Verdict {
		issuing := rules.Controls(c, func(e *capture.Endpoint) bool { return e.Sessions != nil })
		hits := issuing.Where(func(x probe.Result) bool {
			_, found := flaw(*x.Endpoint.Sessions)
			return found
		})
		enough := issuing.Where(func(x probe.Result) bool { return isEnough(*x.Endpoint.Sessions) })
		switch {
		case !issuing.Any():
			return rules.Skip(probe.IssuesIDs.Otherwise)
		case !hits.Any() && !enough.Any():
			return rules.Skip("the server gave too few different session ids to compare")
		}
		return rules.FailOn(hits, "", func(x probe.Result, where string) string {
			s := *x.Endpoint.Sessions
			words, _ := flaw(s)
			const message = "Of the session ids issued at %s, in a sample of %d, %s."
			return fmt.Sprintf(message, where, s.Count, words) + examples(s.IDs)
		})
	}
}

func examples(ids []string) string {
	if len(ids) == 0 {
		return ""
	}
	var quoted []string
	for _, id := range ids[:min(len(ids), 3)] {
		quoted = append(quoted, inert.Quote(id))
	}
	return " Among them: " + rules.And(quoted) + "."
}

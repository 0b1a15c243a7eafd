package session

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/internal/sdk"
)

// Rules are the family's.
var Rules = []rules.Rule{
	predictableIDs, shortIDs, invisibleIDs, repeatedIDs, revealingIDs,
	unknownIDServed, optionalID, endedIDServed, sharedSessions, replaysOthers,
}

var unknownIDServed = rules.Rule{
	ID: "SESS05", Severity: rules.High, CWE: 384, Topic: sdk.UnknownSessions,
	Title: "A session id that was never issued is accepted",
	Why:   "An id forged in the server's own shape is served, or one that the client chose is adopted. An id then proves nothing, and can be planted on a victim. Where the id is optional and a GET gets 405, the server keeps nothing under an id, and SESS06 alone fires.",
	Fix:   "Look each id up among the live sessions, and answer 404 when it is not there. If the server keeps no state, issue no ids.",
	Needs: []*probe.Probe{Forged, chosen}, Reads: []*probe.Probe{Missing, Stream},
	Judge: func(c *capture.Capture) rules.Verdict {
		served := slices.Concat(Forged.Results(c.Endpoints...), chosen.Results(c.Endpoints...)).Allowed()
		v := failIfStateful(served, func(x probe.Result, where string) string {
			if x.Attempt.Probe == chosen.Name {
				return fmt.Sprintf("A session id that the client chose in its handshake was accepted at %s.", where)
			}
			return fmt.Sprintf("A request with a session id that was never issued, forged in the server's own shape, was accepted at %s.", where)
		})
		if v.Proof != nil {
			v.Proof.OwnSessionID = true
		}
		return v
	},
}

// failIfStateful leaves out the endpoints that keep nothing under an id.
func failIfStateful(served probe.Results, describe rules.Description) rules.Verdict {
	hits := served.Where(func(x probe.Result) bool {
		noStream := Stream.Results(x.Endpoint).Where(func(y probe.Result) bool {
			return y.Reply.Status == http.StatusMethodNotAllowed
		})
		return !noStream.Any() || !Missing.Results(x.Endpoint).Allowed().Any()
	})
	if served.Any() && !hits.Any() {
		return rules.Skip("the server keeps nothing under an id; see SESS06")
	}
	return rules.FailOn(hits, rules.NotFound, describe)
}

var optionalID = rules.Rule{
	ID: "SESS06", Severity: rules.Medium, CWE: 306, Topic: sdk.UnknownSessions,
	Title: "The session id is optional",
	Why:   "The server issues ids, yet serves a request without one. That also removes one of the things that stop a blind POST.",
	Fix:   "Answer 400 to any request but `initialize` that has no session id. If the server keeps no state, issue no ids.",
	Needs: []*probe.Probe{Missing},
	Judge: rules.FailIfAllowed(Missing, rules.BadRequest,
		rules.Says("The server issues session ids, yet a request without one was accepted at %s.")),
}

var endedIDServed = rules.Rule{
	ID: "SESS08", Severity: rules.Medium, CWE: 613, Topic: sdk.UnknownSessions, FoldsInto: []rules.ID{unknownIDServed.ID},
	Title: "An ended session still works",
	Why:   "The server confirmed a DELETE of the session, and then served its id again. As for SESS05, not where it keeps nothing under an id.",
	Fix:   "Forget the session on DELETE and answer 404 afterwards, or decline DELETE with 405.",
	Needs: []*probe.Probe{Ended}, Reads: []*probe.Probe{Missing, Stream},
	Judge: func(c *capture.Capture) rules.Verdict {
		results := Ended.Results(c.Endpoints...)
		declined := results.Refused().Where(func(x probe.Result) bool { return x.Step == capture.End })
		if declined.Any() && len(declined) == len(results) {
			return rules.Skip("the server does not let a client end a session")
		}
		return failIfStateful(results.Allowed(),
			rules.Says("The server confirmed that a session had ended, and then accepted its id again at %s."))
	},
}

var sharedSessions = rules.Rule{
	ID: "SESS09", Severity: rules.High, CWE: 639, Topic: sdk.SessionOwner,
	Title:      "One caller can use another's session",
	Why:        "A session opened with `token` is served to `second-token`. Any user who learns an id can act in that session.",
	Fix:        "Store with each session who opened it, and answer 404 to anybody else.",
	Advisories: []string{"CVE-2026-52869", "CVE-2026-152932", "CVE-2026-67431"},
	Needs:      []*probe.Probe{otherCaller},
	Unless: []rules.Exemption{func(c *capture.Capture) (rules.Verdict, bool) {
		return rules.Untried("no second user's token was given", "second-token"), !c.Setup.SecondToken
	}},
	Judge: func(c *capture.Capture) rules.Verdict {
		results := otherCaller.Results(c.Endpoints...)
		hits := results.Named("").Allowed()
		if refused := results.Named(ownSession).Refused(); refused.Any() && !hits.Any() {
			return rules.Doubt("`second-token` did not work even in a session of its own at %s: it got %s",
				rules.Where(refused[0].Endpoint.Place), refused[0].Reply.Summary())
		}
		return rules.FailOn(hits, rules.NotFound,
			rules.Says("The second token could use a session that the first had opened, at %s."))
	},
}

// SecondTokenRefused reports whether the second user could not even have a session of their own.
func SecondTokenRefused(e *capture.Endpoint) bool {
	return otherCaller.Results(e).Named(ownSession).Refused().Where(probe.Result.RequiresAuth).Any()
}

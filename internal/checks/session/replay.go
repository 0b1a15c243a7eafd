package session

import (
	"context"
	"time"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/rules"
)

// replayTime is how long a server gets, past a few round trips, to replay what it has stored.
const replayTime = 250 * time.Millisecond

// resumeOthers makes a call, and then asks in another session for what came after that call's first event.
var resumeOthers = &probe.Probe{
	Name: "session/replay", Phase: probe.Clients, Cost: probe.SecondSession,
	Only: []probe.Condition{probe.IssuesIDs, probe.SessionHeader, probe.Primary, {
		Holds:     func(e *probe.Endpoint) bool { return e.Evidence.Control().Reply.EventID != "" },
		Otherwise: "the server gives its events no ids",
	}},
	Variants: func(e *probe.Endpoint) []probe.Variant {
		return []probe.Variant{{Send: func(ctx context.Context, a *probe.Attempt) {
			other := a.OpenIfRoom(ctx)
			if other == nil {
				return
			}
			a.Greet(ctx, other)
			call := e.Call(e.Session())
			x := a.Send(ctx, call)
			if x.Served() {
				resume := e.Listen(other)
				resume.ID, resume.Patience = call.ID, replayTime+4*e.RoundTrip()
				a.Send(ctx, resume, probe.Set("Last-Event-ID", x.Reply.EventID))
			}
		}}}
	},
	Decide: func(x probe.Result) probe.Result {
		switch {
		case x.Step != capture.Stream:
			return x.As(probe.Undecided)
		case x.Reply.Answer == capture.Result:
			return x.As(probe.Allowed)
		case x.Reply.Status/100 == 2:
			return x.As(probe.Refused) // a stream without the other's answer
		default:
			return probe.AnyAnswer(x)
		}
	},
}

var replaysOthers = rules.Rule{
	ID: "SESS10", Severity: rules.High, CWE: 639,
	Title: "One session can replay another's events",
	Why:   "A GET in one session, with a `Last-Event-ID` from another, gets the other session's answers. Event ids end up in logs, and some can be guessed.",
	Fix:   "Give each session an event store of its own, or check that the event's stream belongs to the session before replaying it.",
	Needs: []*probe.Probe{resumeOthers},
	Judge: func(c *capture.Capture) rules.Verdict {
		const message = "A GET with another session's `Last-Event-ID` got that session's answer at %s."
		const expected = "400 Bad Request, or a stream without those events"
		hits := resumeOthers.Results(c.Endpoints...).Allowed()
		return rules.FailOn(hits, expected, rules.Says(message)).WithoutReplay() // The event's id would be gone by then.
	},
}

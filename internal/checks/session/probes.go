// Package session checks how a server makes, verifies and ends session ids.
package session

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/sessionid"
)

// Probes are the family's.
var Probes = []*probe.Probe{Missing, Forged, chosen, Ended, otherCaller, sample, Stream, resumeOthers}

// Missing is the control without its session id.
var Missing = &probe.Probe{
	Name: "session/missing", Phase: probe.Guards,
	Only:     []probe.Condition{probe.IssuesIDs},
	Variants: func(e *probe.Endpoint) []probe.Variant { return []probe.Variant{probe.Change("", e.WithSessionID(""))} },
	Decide:   asUnknownSession,
}

// Forged is the control with an id in the server's own shape that it never issued.
var Forged = &probe.Probe{
	Name: "session/forged", Phase: probe.Clients,
	Only: []probe.Condition{probe.IssuesIDs, probe.Primary},
	Variants: func(e *probe.Endpoint) []probe.Variant {
		forged := func(r *probe.Request) { e.WithSessionID(sessionid.Forge(e.IssuedIDs(), 1))(r) }
		return []probe.Variant{probe.Change("", forged)}
	},
	Decide: asUnknownSession,
}

// chosen offers an id of our own in the handshake, and then uses it.
var chosen = &probe.Probe{
	Name: "session/chosen", Phase: probe.Clients, Cost: probe.SecondSession,
	Only: []probe.Condition{probe.IssuesIDs, probe.SessionHeader, probe.Primary},
	Variants: func(e *probe.Endpoint) []probe.Variant {
		return []probe.Variant{{Send: func(ctx context.Context, a *probe.Attempt) {
			withOurID := e.WithSessionID(sessionid.Forge(e.IssuedIDs(), 2))
			if s := a.OpenIfRoom(ctx, withOurID); s != nil {
				a.AlsoAs(withOurID)
				a.Greet(ctx, s)
				a.Send(ctx, e.Call(s))
			}
		}}}
	},
	Decide: asUnknownSession,
}

// Ended ends a session, and uses it again.
var Ended = &probe.Probe{
	Name: "session/ended", Phase: probe.Clients,
	Only: []probe.Condition{probe.IssuesIDs, probe.SessionHeader, probe.Primary},
	Variants: func(*probe.Endpoint) []probe.Variant {
		return []probe.Variant{{Send: func(ctx context.Context, a *probe.Attempt) {
			if s := a.SessionToRisk(ctx); s != nil {
				a.Greet(ctx, s)
				a.End(ctx, s)
			}
		}}}
	},
	Decide: func(x probe.Result) probe.Result {
		if x.Step == capture.End {
			return probe.AnyAnswer(x)
		}
		return asUnknownSession(x)
	},
}

const ownSession = "own session"

// otherCaller is a second user, first in a session of their own and then in the first user's.
var otherCaller = &probe.Probe{
	Name: "session/other-caller", Phase: probe.Clients, Cost: probe.SecondSession,
	Only: []probe.Condition{probe.IssuesIDs, probe.Primary, {
		Holds:     func(e *probe.Endpoint) bool { return e.Credentialed() && e.Credentials().SecondToken != "" },
		Otherwise: "the server does not keep several callers' sessions",
	}},
	Variants: func(e *probe.Endpoint) []probe.Variant {
		second := func(r *probe.Request) { e.AsUser(e.Credentials().SecondToken)(r) }
		return []probe.Variant{probe.Change("").By(second), probe.Visit(ownSession, second)}
	},
	Decide: asUnknownSession,
}

// sampleSize is the number of ids from which a counter or a short random part shows reliably.
const sampleSize = 8

// sample opens further sessions for the sake of their ids.
var sample = &probe.Probe{
	Name: "session/new", Phase: probe.Clients, Cost: probe.SecondSession,
	Only: []probe.Condition{probe.IssuesIDs, probe.Primary},
	Variants: func(e *probe.Endpoint) []probe.Variant {
		opened := 2 // by the control
		if probe.SessionHeader.Holds(e) {
			opened += 3 // by other probes
		}
		var variants []probe.Variant
		for n := opened + 1; n <= sampleSize; n++ {
			variants = append(variants, probe.Variant{Name: strconv.Itoa(n), Send: func(ctx context.Context, a *probe.Attempt) {
				a.OpenIfRoom(ctx)
			}})
		}
		return variants
	},
	Decide: probe.ByEffect,
}

// Stream is the GET by which a client listens to the server.
var Stream = &probe.Probe{
	Name: "session/stream", Phase: probe.Clients,
	Only: []probe.Condition{probe.Primary, {
		Holds: func(e *probe.Endpoint) bool {
			return e.Era == capture.Streamable || e.Era == capture.Modern && e.Beside(capture.Streamable) == nil
		},
		Otherwise: "the server speaks only HTTP+SSE",
	}},
	Variants: func(e *probe.Endpoint) []probe.Variant {
		return []probe.Variant{{Send: func(ctx context.Context, a *probe.Attempt) { a.Send(ctx, e.Listen(e.Session())) }}}
	},
	Decide: probe.ByEffect,
}

// asUnknownSession also takes the 503 by which some servers say, in so many words, that they know no such session.
func asUnknownSession(x probe.Result) probe.Result {
	r := x.Reply
	saysSo := r.Status == http.StatusServiceUnavailable && strings.Contains(strings.ToLower(r.Body), "session")
	if saysSo && !r.Header.Has("Retry-After") && x.Attempt.After == capture.ControlServed {
		return x.As(probe.Refused)
	}
	return x
}

// Package probe finds what a server offers, sends it a list of probes, and accounts for every one.
// It knows no probe by name: those are declared in the packages under checks.
package probe

import (
	"context"

	"github.com/rampart/rampart/internal/capture"
)

// A Probe is one question that is put to a server.
type Probe struct {
	Name capture.Probe
	// Kind is what it is sent to.
	Kind  capture.Kind
	Phase Phase
	Cost  Cost
	// Only lists the conditions under which it applies to an endpoint.
	Only []Condition
	// WithoutAccess is set for a probe that can be sent where the control was refused.
	WithoutAccess bool
	// Variants is asked again after each round of its phase, so it may go by other probes' results.
	Variants func(*Endpoint) []Variant
	// FollowUps are further variants that go by the probe's own results. It may be nil.
	FollowUps func(*Endpoint, Results) []Variant
	// Decide corrects how an attempt is read, where the usual reading does not fit. It may be nil.
	Decide func(Result) Result
}

// A Phase is a stage of the scan. A probe can rely on the results of earlier phases.
type Phase int

// The phases, in order.
const (
	// Guards change one header of the control, in its session.
	Guards Phase = iota + 1
	// Clients are further callers, such as web pages. They are planned again after the logins.
	Clients
	// Malformed is input that could upset a careless parser.
	Malformed
	// Logins are sent in the order of the catalog, those of the core first.
	Logins
	// Load is sent one attempt at a time, so that a crash has one suspect.
	Load
)

// Cost is what a probe may use up.
type Cost int

// The costs, which can be combined.
const (
	// FailedLogin brings a lock-out nearer.
	FailedLogin Cost = 1 << iota
	// SecondSession does not apply to a server that keeps only one.
	SecondSession
	// Stress could harm the server, or show a secret to it.
	Stress
)

func (c Cost) has(cost Cost) bool { return c&cost != 0 }

// A Variant is one way to send a probe. Its name is the same in every run, since baselines hold it.
type Variant struct {
	Name string
	// Core marks the failed logins that go first.
	Core bool
	// As is applied to every request, and says who is calling. Nil is the normal client.
	As   Edit
	Send func(context.Context, *Attempt)
}

// Change is the control in the endpoint's own session, with edits.
func Change(name string, edits ...Edit) Variant {
	return Variant{Name: name, Send: func(ctx context.Context, a *Attempt) {
		a.Send(ctx, a.Endpoint.Call(a.Endpoint.Session()), edits...)
	}}
}

// Visit does all that a client does, as another caller.
func Visit(name string, as ...Edit) Variant {
	return Variant{Name: name, As: All(as...), Send: func(ctx context.Context, a *Attempt) { a.Visit(ctx) }}
}

// Once is the Variants of a probe that is the control with the same edits everywhere.
func Once(edits ...Edit) func(*Endpoint) []Variant {
	return func(*Endpoint) []Variant { return []Variant{Change("", edits...)} }
}

// By returns the variant as another caller sends it.
func (v Variant) By(caller Edit) Variant {
	v.As = caller
	return v
}

// InCore returns the variant as one of the failed logins that go first.
func (v Variant) InCore() Variant {
	v.Core = true
	return v
}

// A Condition limits where a probe applies.
type Condition struct {
	Holds func(*Endpoint) bool
	// Otherwise says why the probe does not apply, as a clause.
	Otherwise string
}

// The conditions that several families use.
var (
	Primary = Condition{
		Holds:     func(e *Endpoint) bool { return !e.Evidence.Secondary },
		Otherwise: "this is another address or spelling of an endpoint",
	}
	LocalServer = Condition{
		Holds:     func(e *Endpoint) bool { return e.Deployment() == capture.Local },
		Otherwise: "DNS rebinding threatens only a local server",
	}
	IssuesIDs = Condition{
		Holds:     func(e *Endpoint) bool { return e.Session().ID != "" },
		Otherwise: "the server issues no session ids",
	}
	// SessionHeader holds where a session is named in a header, and a client can end it.
	SessionHeader = Condition{
		Holds:     func(e *Endpoint) bool { return e.Era == capture.Streamable && e.HasSessions() },
		Otherwise: "the server has no Streamable HTTP sessions",
	}
	severalSessions = Condition{
		Holds:     func(e *Endpoint) bool { return !e.single },
		Otherwise: "the server keeps only one session at a time",
	}
)

// whyNot says why the probe does not apply to the endpoint, and is empty if it does.
func (p *Probe) whyNot(e *Endpoint) string {
	for _, condition := range p.Only {
		if !condition.Holds(e) {
			return condition.Otherwise
		}
	}
	if p.Cost.has(SecondSession) && !severalSessions.Holds(e) {
		return severalSessions.Otherwise
	}
	return ""
}

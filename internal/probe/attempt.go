package probe

import (
	"context"
	"net/http"
	"time"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe/pace"
)

// A request may take a multiple of what the endpoint's opening took, within these bounds.
const (
	shortestTimeout = 4 * time.Second
	longestTimeout  = 8 * time.Second
)

// An Attempt is a variant of a probe under way. Its requests go one after another.
type Attempt struct {
	Endpoint *Endpoint

	probe   capture.Probe
	variant string
	as      Edit
	// load is set for a request that may break its connection, and is then not repeated.
	load bool
	// mayUseControlSession is set at the end of the scan, when no other attempt needs that session.
	mayUseControlSession bool

	exchanges []capture.Exchange
	obstacle  capture.Obstacle
	// wantsControlSession is set when no other session could be had.
	wantsControlSession bool
}

func (e *Endpoint) newAttempt(probe capture.Probe, variant string, as Edit) *Attempt {
	if as == nil {
		as = e.asNormalClient
	}
	return &Attempt{Endpoint: e, probe: probe, variant: variant, as: as}
}

func (a *Attempt) record() capture.Attempt {
	return capture.Attempt{
		Probe: a.probe, Variant: a.variant, NotSent: a.obstacle, Sent: len(a.exchanges), Exchanges: a.exchanges,
	}
}

// GiveUp records why the attempt could not be finished.
func (a *Attempt) GiveUp(obstacle capture.Obstacle) { a.obstacle = obstacle }

// Last returns the attempt's last exchange so far, or the zero one.
func (a *Attempt) Last() capture.Exchange { return a.record().Last() }

// noteInJournal returns the function that notes the reply.
func (a *Attempt) noteInJournal(x capture.Exchange) func(capture.Reply) {
	return a.Endpoint.run.journal.begin(capture.NamedExchange{Probe: a.probe, Variant: a.variant, Exchange: x})
}

// AlsoAs adds an edit to every later request of the attempt.
func (a *Attempt) AlsoAs(edit Edit) { a.as = All(a.as, edit) }

// Prepare returns the request as the attempt's caller would send it.
func (a *Attempt) Prepare(r Request, edits ...Edit) Request {
	a.as(&r)
	All(edits...)(&r)
	a.Endpoint.listener.redirectPort(&r)
	return r
}

// Send makes the request as the attempt's caller, with further edits, and records it.
// A request that gets 500 is made once more, since the same 500 twice is a refusal.
func (a *Attempt) Send(ctx context.Context, r Request, edits ...Edit) capture.Exchange {
	r = a.Prepare(r, edits...)
	x := a.sendPaced(ctx, r)
	if x.Reply.Status == http.StatusInternalServerError && a.probe != capture.Control {
		x = a.sendPaced(ctx, r)
	}
	return x
}

func (a *Attempt) sendPaced(ctx context.Context, r Request) capture.Exchange {
	e := a.Endpoint
	x := r.record()
	send := func() capture.Reply {
		finished := a.noteInJournal(x)
		reply := e.exchange(ctx, a, r)
		finished(reply)
		return reply
	}
	x.Reply = e.listener.pacer.Do(ctx, pace.Request{Send: send, TooBusy: a.isTooBusy, RoundTrip: e.roundTrip})

	if x.Answered() && x.Reply.Failure == "" {
		e.run.deadline.AllowFor(e.roundTrip)
	}
	if x.Reply.Status == http.StatusUnauthorized || x.RequiresAuth() && !r.Credentialed && e.credentialed {
		e.run.failedLogins.Add(1)
	}
	a.exchanges = append(a.exchanges, x)
	return x
}

// isTooBusy reports whether a request is worth another try, alone.
func (a *Attempt) isTooBusy(reply capture.Reply) bool {
	e := a.Endpoint
	switch {
	case a.load:
		return false
	case e.Evidence.Kind != capture.MCP && reply.Status == http.StatusServiceUnavailable:
		// A plain route may be unavailable for good, as a health check is without its database.
		return e.listener.pacer.PushedBack()
	case reply.Failure == capture.Dropped && reply.Status == 0:
		return e.served // Only an endpoint that has served is expected to keep its connections.
	default:
		return busy(reply)
	}
}

func busy(reply capture.Reply) bool {
	return reply.Status == http.StatusTooManyRequests || reply.Status == http.StatusServiceUnavailable
}

func (a *Attempt) timeout(r Request) time.Duration {
	slowest := a.Endpoint.slowest
	switch {
	case r.Patience > 0:
		return r.Patience
	case slowest == 0 || r.Padding > 0 || a.probe == capture.Control && a.Endpoint.served:
		return longestTimeout
	default:
		return min(max(shortestTimeout, 10*slowest), longestTimeout)
	}
}

func (a *Attempt) withTimeout(ctx context.Context, r Request) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	stop := a.Endpoint.listener.pacer.AfterSilence(a.timeout(r), cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// ShortWait is how long to wait for a reply that a sound server may never give.
func (e *Endpoint) ShortWait() time.Duration { return time.Second + 4*e.roundTrip }

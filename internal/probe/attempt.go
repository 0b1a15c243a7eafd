package probe

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/wire"
)

// An errand is one probe, ready to run.
type errand struct {
	probe   capture.Probe
	variant string
	// as is applied to every request: it says who is calling.
	as edit
	do func(context.Context, *attempt)
}

// An attempt is an errand under way. Its requests go one after another.
type attempt struct {
	*door
	errand
	trail []capture.Exchange
}

// run records the errands in the order given. They go side by side, unless one could spoil the next.
func (d *door) run(ctx context.Context, errands []errand) {
	if !d.fragile {
		d.runTogether(ctx, errands...)
		return
	}
	for _, e := range errands {
		d.runTogether(ctx, e)
		d.checkpoint(ctx)
	}
}

func (d *door) runTogether(ctx context.Context, errands ...errand) {
	if d.outage.Load() != nil {
		return
	}
	d.log = append(d.log, collect(d.prober, errands, func(e errand) []capture.Exchange {
		a := &attempt{door: d, errand: e}
		e.do(ctx, a)
		return a.trail
	})...)
}

// varied is the control in the door's own session, with edits.
func (d *door) varied(probe capture.Probe, variant string, edits ...edit) errand {
	return variedAs(probe, variant, d.caller, edits...)
}

// variedAs is [door.varied] from another caller.
func variedAs(probe capture.Probe, variant string, as edit, edits ...edit) errand {
	return errand{probe, variant, as, func(ctx context.Context, a *attempt) {
		a.send(ctx, a.call(a.home), edits...)
	}}
}

func stranger(*request) {}

// send makes the request as the attempt's caller, with further edits, and records it.
func (a *attempt) send(ctx context.Context, r request, edits ...edit) capture.Exchange {
	a.as(&r)
	all(edits...)(&r)
	x := a.describe(r)
	// Only a door that has served is expected to keep its connections.
	again := func(reply capture.Reply) bool {
		return !a.probe.Stress() && (busy(reply) || a.admitted && reply.Failure == capture.Dropped && reply.Status == 0)
	}
	x.Reply = a.pacer.do(ctx, a.roundTrip > 2*prompt, func() capture.Reply {
		finished := a.journal.begin(x)
		reply := a.exchange(ctx, r)
		finished(reply)
		return reply
	}, again)
	if x.Reply.Status == http.StatusUnauthorized || x.RequiresAuth() && !r.credentialed && a.credentialed {
		a.failedLogins.Add(1)
	}
	a.trail = append(a.trail, x)
	return x
}

func (a *attempt) describe(r request) capture.Exchange {
	x := capture.Exchange{Probe: a.probe, Variant: a.variant, Step: r.step, Request: capture.Request{
		Method: r.Method, Target: r.Target, Header: r.Header, Body: r.Body,
		Changed: slices.Clone(r.changed), Credentialed: r.credentialed,
	}}
	if size := len(r.Body) + r.Padding; size > keptRequest {
		x.Request.Body, x.Request.Size = capture.Clip(r.Body, keptRequest), size
	}
	if r.Chunked {
		x.Request.Header = r.Header.With("Transfer-Encoding", "chunked")
	}
	return x
}

// exchange puts one request on the wire and waits for its answer, wherever the era delivers it.
func (a *attempt) exchange(ctx context.Context, r request) capture.Reply {
	if r.step == capture.Stream && a.Era == capture.SSE {
		return a.openStream(ctx, r)
	}
	ctx, cancel := context.WithTimeout(ctx, a.timeout(r))
	defer cancel()
	var awaited chan delivery
	if a.Era == capture.SSE && r.id != 0 {
		awaited = a.mail.expect(r.id)
		defer a.mail.forget(r.id)
	}
	response := a.client.Send(ctx, r.Request)
	defer response.Close()
	if !response.ReadHead() || r.id == 0 && response.IsStream() && response.Status/100 == 2 {
		return response.Reply
	}
	resumeFrom := response.ReadAnswer(r.id)
	switch {
	case response.Answer != "" || response.Status/100 != 2 || r.id == 0:
		return response.Reply
	case awaited != nil:
		return a.await(ctx, r, response.Reply, awaited)
	case resumeFrom != "":
		return a.resume(ctx, r, resumeFrom, response.Reply)
	default:
		return response.Reply
	}
}

// resume fetches an answer that the server put off by ending its stream early.
func (a *attempt) resume(ctx context.Context, r request, lastEvent string, first capture.Reply) capture.Reply {
	get := r.Request
	get.Method, get.Body, get.Padding = http.MethodGet, "", 0
	get.Header = r.Header.Without("Content-Type").With("Last-Event-ID", lastEvent)
	if id := first.Header.Get(capture.SessionHeader); id != "" {
		get.Header = get.Header.With(capture.SessionHeader, id)
	}
	response := a.client.Send(ctx, get)
	defer response.Close()
	if response.ReadHead() && response.IsStream() {
		response.ReadAnswer(r.id)
		first.Body, first.Answer, first.Code = response.Body, response.Answer, response.Code
	}
	return first
}

func (a *attempt) timeout(r request) time.Duration {
	switch {
	case a.admitted && (r.step == capture.Stream && a.Era != capture.SSE || a.probe == capture.Crasher):
		// These may go unanswered by a healthy server.
		return time.Second + 4*a.roundTrip
	case a.slowest == 0 || r.Padding > 0 || a.probe == capture.Control:
		return longestTimeout
	default:
		return min(max(shortestTimeout, 10*a.slowest), longestTimeout)
	}
}

// hold sends a request that never ends, outside the pacer.
func (a *attempt) hold(ctx context.Context, r request) *wire.Response {
	a.as(&r)
	r.Unfinished = true
	return a.client.Send(ctx, r.Request)
}

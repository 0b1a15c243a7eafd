package probe

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/rampart/rampart/internal/capture"
)

// checkpoint repeats the control. If only its session has gone it opens another;
// if the server has, the outage is recorded and no more errands run.
func (d *door) checkpoint(ctx context.Context) {
	// A borrowed session is its owner's to check.
	if !d.admitted || d.single && d.side {
		return
	}
	suspects := d.journal.mark()
	d.control(ctx, func(ctx context.Context, a *attempt) {
		x := a.recheck(ctx)
		// A server that has just been under load may need a moment.
		for pause := 50 * time.Millisecond; pause < time.Second && x.Reply.Status >= 500 && wait(ctx, pause); pause *= 4 {
			x = a.recheck(ctx)
		}
		// Our own deadline is not the server's fault.
		if !x.Served() && !rebuffed(x) && ctx.Err() == nil {
			d.outage.CompareAndSwap(nil, &capture.Outage{Place: d.Place, Suspects: d.journal.suspects(suspects), Control: x})
		}
	})
}

// recheck sends the control, in a new session if the old one fails it.
func (a *attempt) recheck(ctx context.Context) capture.Exchange {
	x := a.send(ctx, a.call(a.home))
	if x.Served() || rebuffed(x) || !a.hasSessions() {
		return x
	}
	s, x := a.begin(ctx)
	if s != nil {
		a.greet(ctx, s)
		if x = a.send(ctx, a.call(s)); x.Served() {
			a.home = s
		}
	}
	return x
}

// rebuffed reports whether the server is throttling or banning us, and so is still there.
func rebuffed(x capture.Exchange) bool {
	return x.Reply.Status == http.StatusTooManyRequests || x.RequiresAuth()
}

// A journal lists the requests to all doors in the order that they were sent, to name the one that a server died of.
type journal struct {
	mu      sync.Mutex
	entries []*capture.Exchange
}

// begin notes a request. The function that it returns notes the reply.
func (j *journal) begin(x capture.Exchange) func(capture.Reply) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.entries = append(j.entries, &x)
	return func(reply capture.Reply) {
		j.mu.Lock()
		defer j.mu.Unlock()
		x.Reply = reply
	}
}

func (j *journal) mark() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return len(j.entries)
}

func (j *journal) clear() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.entries = nil
}

// suspects picks, from the requests before the mark, those around the point after which none was answered properly.
func (j *journal) suspects(mark int) []capture.Exchange {
	j.mu.Lock()
	defer j.mu.Unlock()
	entries := j.entries[:mark]
	failed := func(x *capture.Exchange) bool { return x.Outcome() == capture.Unclear }
	turn := len(entries)
	for turn > 0 && failed(entries[turn-1]) {
		turn--
	}
	// Requests overlap, so one that began a little before the turn may have ended after it.
	from := max(0, turn-2*narrow)
	var unanswered, answered []capture.Exchange
	for i, x := range entries[from:] {
		known := func(y capture.Exchange) bool { return y.Name() == x.Name() }
		switch {
		case x.Probe == capture.Control || x.Reply.Failure == capture.Unreachable:
		case slices.ContainsFunc(unanswered, known):
		case failed(x):
			unanswered = append(unanswered, *x)
		case from+i >= turn-narrow:
			answered = slices.Insert(answered, 0, *x)
		}
	}
	unanswered = unanswered[:min(len(unanswered), narrow+1)]
	if len(unanswered) > 0 && unanswered[0].Reply.Status == 0 {
		return unanswered
	}
	return append(unanswered, answered...)
}

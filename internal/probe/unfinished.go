package probe

import (
	"context"
	"time"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/wire"
)

// sendUnfinished sends a request without its last byte, outside the pacer.
func (a *Attempt) sendUnfinished(ctx context.Context, r Request) *wire.Response {
	r.Unfinished = true
	return a.Endpoint.run.client.Send(ctx, r.Request)
}

// Abandon drops the connection in the middle of a request.
func (a *Attempt) Abandon(ctx context.Context, r Request) {
	r = a.Prepare(r)
	x := r.record()
	x.Reply.Failure = capture.Dropped
	a.noteInJournal(x)
	a.sendUnfinished(ctx, r).Close()
	a.exchanges = append(a.exchanges, x)
}

// HoldOpen leaves so many calls one byte short, and makes a whole one meanwhile.
// If that is served, and the server turns a held one away within the wait, that is recorded last.
func (a *Attempt) HoldOpen(ctx context.Context, count int, wait time.Duration) {
	e := a.Endpoint
	ctx, release := context.WithTimeout(ctx, longestTimeout)
	ended := make(chan capture.Exchange, count)
	outstanding := 0
	for outstanding < count && len(ended) == 0 && ctx.Err() == nil {
		r := a.Prepare(e.Call(e.Session()))
		response := a.sendUnfinished(ctx, r)
		outstanding++
		go func() {
			response.ReadHead()
			response.Close()
			x := r.record()
			x.Reply = response.Reply
			ended <- x
		}()
	}
	if a.Send(ctx, e.Call(e.Session())).Served() {
		select {
		case x := <-ended:
			a.exchanges = append(a.exchanges, x)
			outstanding--
		case <-time.After(wait + e.roundTrip):
		}
	}
	release()
	for range outstanding {
		<-ended
	}
}

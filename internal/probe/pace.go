package probe

import (
	"context"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rampart/rampart/internal/capture"
)

const (
	// A quick server gains nothing from more than a few requests at once, and if it dies
	// there are few suspects. A request that has taken longer than quickReply makes room for another.
	fewAtOnce  = 3
	mostAtOnce = 32
	quickReply = 10 * time.Millisecond

	retries           = 2
	longestRetryAfter = 3 * time.Second
	// longestBackOff is the most that a whole run waits on a port that says to slow down.
	longestBackOff = 15 * time.Second
)

// A pacer bounds the requests in flight to one port, down to one at a time once the server has pushed back.
type pacer struct {
	few, most chan struct{}
	// turn is held shared by each request, and exclusively by one that must go alone.
	turn       sync.RWMutex
	pushedBack atomic.Bool
	waited     time.Duration // guarded by turn
	lastReply  atomic.Pointer[time.Time]
}

func newPacer() *pacer {
	return &pacer{few: make(chan struct{}, fewAtOnce), most: make(chan struct{}, mostAtOnce)}
}

// do sends a request when there is room, and again, alone, while the server is too busy for it.
func (p *pacer) do(ctx context.Context, roundTrip time.Duration, send func() capture.Reply, tooBusy func(capture.Reply) bool) capture.Reply {
	reply := p.once(roundTrip, send)
	if !tooBusy(reply) || retryAfter(reply) > longestRetryAfter {
		return reply
	}
	asked := time.Now()
	p.turn.Lock()
	defer p.turn.Unlock()
	for range retries {
		pause := max(0, retryAfter(reply)-time.Since(asked))
		if pause > longestRetryAfter || p.waited+pause > longestBackOff || !wait(ctx, pause) {
			break
		}
		p.waited += pause
		next := send()
		if next.Failure == capture.Unreachable {
			break // the first reply is the one that tells how the server died
		}
		reply, asked = next, time.Now()
		if !tooBusy(reply) {
			p.pushedBack.Store(true)
			break
		}
	}
	return reply
}

func (p *pacer) once(roundTrip time.Duration, send func() capture.Reply) capture.Reply {
	p.most <- struct{}{}
	defer func() { <-p.most }()
	makeRoom := func() {}
	if roundTrip <= 2*quickReply {
		p.few <- struct{}{}
		makeRoom = sync.OnceFunc(func() { <-p.few })
	}
	defer makeRoom()
	if p.pushedBack.Load() {
		p.turn.Lock()
		defer p.turn.Unlock()
	} else {
		p.turn.RLock()
		defer p.turn.RUnlock()
	}
	defer time.AfterFunc(quickReply, makeRoom).Stop()
	reply := send()
	if reply.Status != 0 && reply.Failure == "" {
		p.lastReply.Store(new(time.Now()))
	}
	return reply
}

// afterSilence calls giveUp once the port has completed no reply for so long.
// A server that takes one request at a time is not silent while ours waits its turn.
func (p *pacer) afterSilence(limit time.Duration, giveUp func()) (stop func()) {
	var stopped atomic.Bool
	var look func()
	look = func() {
		last := p.lastReply.Load()
		switch {
		case stopped.Load():
		case last != nil && time.Since(*last) < limit:
			time.AfterFunc(limit-time.Since(*last), look)
		default:
			giveUp()
		}
	}
	first := time.AfterFunc(limit, look)
	return func() {
		stopped.Store(true)
		first.Stop()
	}
}

func retryAfter(reply capture.Reply) time.Duration {
	value := reply.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	return 0
}

func busy(reply capture.Reply) bool {
	return reply.Status == http.StatusTooManyRequests || reply.Status == http.StatusServiceUnavailable
}

// wait reports whether the pause passed before ctx ended.
func wait(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}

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
	// there are few suspects. A request that has taken longer than prompt makes room for another.
	narrow = 3
	wide   = 32
	prompt = 10 * time.Millisecond

	retries           = 2
	longestRetryAfter = 3 * time.Second
	// patience is the most that a whole run waits on a server that says to slow down.
	patience = 15 * time.Second
)

// A pacer bounds the requests in flight, down to one at a time once the server has pushed back.
type pacer struct {
	narrow, wide chan struct{}
	floor        sync.RWMutex
	pushedBack   atomic.Bool
	waited       time.Duration // guarded by floor
}

func newPacer() *pacer {
	return &pacer{narrow: make(chan struct{}, narrow), wide: make(chan struct{}, wide)}
}

// do sends a request when there is room, and again, alone, while again says that the server was too busy.
func (p *pacer) do(ctx context.Context, slowServer bool, send func() capture.Reply, again func(capture.Reply) bool) capture.Reply {
	reply := p.once(slowServer, send)
	if !again(reply) {
		return reply
	}
	asked := time.Now()
	p.pushedBack.Store(true)
	p.floor.Lock()
	defer p.floor.Unlock()
	for range retries {
		pause := max(0, retryAfter(reply)-time.Since(asked))
		if pause > longestRetryAfter || p.waited+pause > patience || !wait(ctx, pause) {
			break
		}
		p.waited += pause
		next := send()
		if next.Failure == capture.Unreachable {
			break // the first reply is the one that tells how the server died
		}
		if reply, asked = next, time.Now(); !again(reply) {
			break
		}
	}
	return reply
}

func (p *pacer) once(slowServer bool, send func() capture.Reply) capture.Reply {
	p.wide <- struct{}{}
	defer func() { <-p.wide }()
	leave := func() {}
	if !slowServer {
		p.narrow <- struct{}{}
		leave = sync.OnceFunc(func() { <-p.narrow })
	}
	defer leave()
	if p.pushedBack.Load() {
		p.floor.Lock()
		defer p.floor.Unlock()
	} else {
		p.floor.RLock()
		defer p.floor.RUnlock()
	}
	defer time.AfterFunc(prompt, leave).Stop()
	return send()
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

// Package pace decides when a request may go, and how long a reply and a whole run may take.
package pace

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
	// FewAtOnce is how many requests a quick server gets at a time. It gains nothing from more,
	// and if it dies there are few suspects.
	FewAtOnce = 3
	// MostAtOnce is how many a slow one gets.
	MostAtOnce = 32
	// A request that has taken longer than quickReply makes room for another.
	quickReply = 10 * time.Millisecond

	retries           = 2
	longestRetryAfter = 3 * time.Second
	// longestBackOff is the most that a whole run waits on a port that says to slow down.
	longestBackOff = 15 * time.Second
)

// A Pacer bounds the requests in flight to one port, down to one at a time once the server has pushed back.
type Pacer struct {
	few, most chan struct{}
	// turn is held shared by each request, and exclusively by one that must go alone.
	turn       sync.RWMutex
	pushedBack atomic.Bool
	waited     time.Duration // guarded by turn
	lastReply  atomic.Pointer[time.Time]
}

// NewPacer returns the pacer of a port that has had no request yet.
func NewPacer() *Pacer {
	return &Pacer{few: make(chan struct{}, FewAtOnce), most: make(chan struct{}, MostAtOnce)}
}

// PushedBack reports whether the server has been too busy for a request that it then took alone.
func (p *Pacer) PushedBack() bool { return p.pushedBack.Load() }

// HasReplied reports whether the port has completed any reply.
func (p *Pacer) HasReplied() bool { return p.lastReply.Load() != nil }

// A Request can be sent more than once.
type Request struct {
	Send func() capture.Reply
	// TooBusy reports whether a reply calls for another try.
	TooBusy func(capture.Reply) bool
	// RoundTrip is how long the server usually takes.
	RoundTrip time.Duration
}

// Do sends a request when there is room, and again, alone, while the server is too busy for it.
func (p *Pacer) Do(ctx context.Context, request Request) capture.Reply {
	reply := p.once(request)
	if !request.TooBusy(reply) || retryAfter(reply) > longestRetryAfter {
		return reply
	}
	asked := time.Now()
	p.turn.Lock()
	defer p.turn.Unlock()
	for range retries {
		pause := max(0, retryAfter(reply)-time.Since(asked))
		if pause > longestRetryAfter || p.waited+pause > longestBackOff || !Wait(ctx, pause) {
			break
		}
		p.waited += pause
		next := request.Send()
		if next.Failure == capture.Unreachable {
			break // the first reply is the one that tells how the server died
		}
		reply, asked = next, time.Now()
		if !request.TooBusy(reply) {
			p.pushedBack.Store(true)
			break
		}
	}
	return reply
}

func (p *Pacer) once(request Request) capture.Reply {
	p.most <- struct{}{}
	defer func() { <-p.most }()
	makeRoom := func() {}
	if request.RoundTrip <= 2*quickReply {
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
	reply := request.Send()
	if reply.Status != 0 && reply.Failure == "" {
		p.lastReply.Store(new(time.Now()))
	}
	return reply
}

// AfterSilence calls giveUp once the port has completed no reply for so long.
// A server that takes one request at a time is not silent while ours waits its turn.
func (p *Pacer) AfterSilence(limit time.Duration, giveUp func()) (stop func()) {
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

// Wait reports whether the pause passed before ctx ended.
func Wait(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}

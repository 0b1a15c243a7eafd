package probe

import (
	"context"
	"sync"
	"time"
)

const (
	// baseTime is what a run gets. Each reply adds the time that the control took, up to slowestPace.
	baseTime    = 24 * time.Second
	slowestPace = time.Second
	longestRun  = 5 * time.Minute
)

// A deadline ends a run, later for a server that is slow but keeps answering.
type deadline struct {
	mu      sync.Mutex
	timer   *time.Timer
	started time.Time
	allowed time.Duration
}

func withDeadline(ctx context.Context) (context.Context, *deadline, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	d := &deadline{timer: time.AfterFunc(baseTime, cancel), started: time.Now(), allowed: baseTime}
	return ctx, d, func() {
		d.timer.Stop()
		cancel()
	}
}

// allowFor adds the time for one reply.
func (d *deadline) allowFor(roundTrip time.Duration) { d.extend(min(roundTrip, slowestPace)) }

func (d *deadline) extend(by time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.allowed = min(d.allowed+by, longestRun)
	d.timer.Reset(d.allowed - time.Since(d.started))
}

// pause stops the clock, as far as the longest run allows, until the function that it returns is called.
func (d *deadline) pause() (resume func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	paused := time.Now()
	d.timer.Reset(longestRun - time.Since(d.started))
	return func() { d.extend(time.Since(paused)) }
}

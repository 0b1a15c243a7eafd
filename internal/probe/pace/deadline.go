package pace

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

// A Deadline ends a run, later for a server that is slow but keeps answering.
type Deadline struct {
	mu      sync.Mutex
	timer   *time.Timer
	started time.Time
	allowed time.Duration
}

// WithDeadline returns a context that the deadline ends.
func WithDeadline(ctx context.Context) (context.Context, *Deadline, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	d := &Deadline{timer: time.AfterFunc(baseTime, cancel), started: time.Now(), allowed: baseTime}
	return ctx, d, func() {
		d.timer.Stop()
		cancel()
	}
}

// AllowFor adds the time for one reply.
func (d *Deadline) AllowFor(roundTrip time.Duration) { d.Extend(min(roundTrip, slowestPace)) }

// Extend adds time, as far as the longest run allows.
func (d *Deadline) Extend(by time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.allowed = min(d.allowed+by, longestRun)
	d.timer.Reset(d.allowed - time.Since(d.started))
}

// Pause stops the clock, as far as the longest run allows, until the function that it returns is called.
func (d *Deadline) Pause() (resume func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	paused := time.Now()
	d.timer.Reset(longestRun - time.Since(d.started))
	return func() { d.Extend(time.Since(paused)) }
}

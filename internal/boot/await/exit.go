package await

import (
	"context"
	"time"

	"github.com/rampart/rampart/internal/capture"
)

// An ExitReporter returns a server's exit if it has happened, or happens in time.
type ExitReporter interface {
	Ended(ctx context.Context, within time.Duration) *capture.Exit
}

// An ExitWatcher reports the exit of one instance.
type ExitWatcher struct {
	over chan struct{}
	exit *capture.Exit
}

// WatchExit follows a server through wait, which returns nil if it lost sight of it.
func WatchExit(wait func() *capture.Exit) *ExitWatcher {
	w := &ExitWatcher{over: make(chan struct{})}
	go func() {
		if w.exit = wait(); w.exit != nil {
			close(w.over)
		}
	}()
	return w
}

// Ended returns the exit if it has happened, or happens in time.
func (w *ExitWatcher) Ended(ctx context.Context, within time.Duration) *capture.Exit {
	select {
	case <-w.over:
	case <-ctx.Done():
	case <-time.After(within):
	}
	select {
	case <-w.over:
		return w.exit
	default:
		return nil
	}
}

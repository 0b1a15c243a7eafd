package boot

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rampart/rampart/internal/boot/diagnose"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/discover"
)

const (
	// attemptTime is generous, since a wrong setting ends in an exit or an answer on stdio, and seldom in silence.
	attemptTime, helpTime = 40 * time.Second, 10 * time.Second
	attemptStallTime      = 2 * time.Second
)

// attempts starts the server for a search, in throw-away containers that have no network.
type attempts struct {
	ctx     context.Context
	offline *containers
	// unused is a prober that the last attempt has left as it found it, or nil.
	unused *startingProber
	// err is a failure of the engine, which ends the search.
	err error
}

func (a *attempts) Start(settings discover.Settings) (discover.Outcome, bool) {
	outcome, ok := a.run(settings, func(s *startup) { s.waiter.Patience = min(s.waiter.Patience, attemptTime) })
	if ok {
		a.offline.step("  %s: %s", settings, outcome.Summary)
	}
	return outcome, ok
}

func (a *attempts) Help(settings discover.Settings) (string, bool) {
	help := discover.Setting{Kind: discover.Flag, Name: "--help"}
	outcome, ok := a.run(append(slices.Clone(settings), help), func(s *startup) {
		s.waiter.Patience, s.waiter.Exits = min(s.waiter.Patience, helpTime), helpPage{s}
	})
	return outcome.Output, ok
}

// A helpPage has ended when the server exits, or has printed more than is kept.
type helpPage struct{ *startup }

func (h helpPage) Ended(ctx context.Context, within time.Duration) *capture.Exit {
	if h.output.IsFull() {
		return new(capture.Exit)
	}
	return h.startup.Ended(ctx, within)
}

// run makes one attempt. limit sets how long it is waited for.
func (a *attempts) run(settings discover.Settings, limit func(*startup)) (discover.Outcome, bool) {
	started, err := a.start(settings, limit)
	switch {
	case a.ctx.Err() != nil:
		return discover.Outcome{}, false
	case errors.Is(err, diagnose.ErrNotStarted):
		return discover.Outcome{Status: discover.Exited, Summary: "it could not be started"}, true
	case err != nil:
		a.err = err
		return discover.Outcome{}, false
	}
	return started.outcome(), true
}

// start starts the server, sends it a normal request, and stops it.
func (a *attempts) start(settings discover.Settings, limit func(*startup)) (*startup, error) {
	host := a.offline.with(a.offline.changesFor(settings, a.offline.image))
	host.Plan.ControlOnly = true
	host.first.Store(a.unused)
	a.unused = nil
	started, err := host.startUp(a.ctx, host, host.settings().WithToken(host.token))
	if err != nil {
		return nil, err
	}
	started.waiter.StallTime, started.waiter.Waiting = attemptStallTime, nil
	limit(started)
	err = started.probe(a.ctx)
	started.stop()
	if a.unused = host.unusedProber(started); a.unused == nil {
		go func() { _ = host.latest.Load().sidecar.Remove() }() // A failure is reported on release.
	}
	return started, err
}

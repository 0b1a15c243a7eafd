// Package await waits for a server to answer as MCP, probes it as soon as it does, and tells when waiting is of no use.
package await

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"time"

	"github.com/rampart/rampart/internal/boot/sockets"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/strutil"
)

const (
	// No event says that a socket has begun to listen, or that a server has become ready.
	// Both are asked for at intervals that grow with the time already waited.
	shortestLook, longestLook   = time.Millisecond, 100 * time.Millisecond
	shortestRetry, longestRetry = 25 * time.Millisecond, 2 * time.Second
)

// A Waiter waits for a server to answer as MCP, and probes it as soon as it does.
type Waiter struct {
	From     Prober
	Exits    ExitReporter
	Plan     probe.Plan
	Patience time.Duration
	// StallTime is how long the server may stay the same before it is asked whether waiting can help. 0 is the default.
	StallTime time.Duration
	// Wanted says which ports may be probed.
	Wanted func(port uint16) bool
	// Stdio is nil for a server whose streams are not ours.
	Stdio *StdioCheck
	// Log is the server's output so far, and Settings the text of what it was given.
	Log      func() string
	Settings string
	// Exposed are the ports that its image announces.
	Exposed []uint16
	// OwnNetwork is false where other programs listen too.
	OwnNetwork bool
	// Restart replaces the server by a new instance. It is nil where that is not to be done.
	Restart func(ctx context.Context, why string) error
	// Waiting, if set, is told now and then how things stand.
	Waiting func(Observation)
}

// Run returns once every port of the server has been probed, or it has failed to come up.
func (w Waiter) Run(ctx context.Context) (Observation, error) {
	var seen Observation
	err := w.awaitAnswer(ctx, &seen)
	if err == nil && Ready(seen.Capture) && w.Restart != nil {
		err = w.probeAgainForLateRoutes(ctx, &seen)
	}
	if err == nil && Ready(seen.Capture) {
		err = w.finish(ctx, &seen)
	}
	return seen, err
}

// otherPortsTime lets a server that is opening several ports finish, since probing only silent ones takes seconds.
const otherPortsTime = 50 * time.Millisecond

// awaitAnswer returns when the server has been probed, or when there is no use in waiting.
func (w Waiter) awaitAnswer(ctx context.Context, seen *Observation) (err error) {
	var retryAt time.Time
	var steady steadiness
	var waitedForOtherPorts bool
	began, retry, reportAt := time.Now(), shortestRetry, 5*time.Second
	for {
		if seen.View, err = w.From.Look(ctx); err != nil {
			return err
		}
		seen.Waited = time.Since(began)
		seen.noteOpen(seen.View)
		addresses := seen.View.On(w.Wanted).Addresses()
		if len(portsOf(addresses)) > 1 && !waitedForOtherPorts {
			waitedForOtherPorts = true
			w.pause(ctx, otherPortsTime)
			continue
		}
		if !slices.Equal(addresses, seen.Probed) {
			retryAt, retry = time.Time{}, shortestRetry
		}
		if len(addresses) > 0 && time.Now().After(retryAt) {
			seen.Probed = addresses
			seen.Capture, err = w.probe(ctx, seen, addresses)
			if err != nil || Ready(seen.Capture) {
				return err
			}
			retryAt, retry = time.Now().Add(retry), min(2*retry, longestRetry)
		}

		// These verdicts date from before the look, so a port that opened during a slow attempt gets its turn.
		seen.Stdio = w.Stdio.found(began.Add(seen.Waited), len(seen.View.Listeners) > 0)
		if seen.Stdio {
			return nil
		}
		timedOut := seen.Waited >= w.Patience
		if timedOut || steady.hasLasted(cmp.Or(w.StallTime, stallTime), *seen) {
			seen.Inspection, err = w.inspect(ctx, *seen)
			seen.Stalled = w.hasStalled(*seen)
		}
		if err != nil || timedOut || seen.Stalled {
			return err
		}
		seen.Exit = w.Exits.Ended(ctx, lookInterval(seen.Waited))
		if seen.Exit != nil || ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if w.Waiting != nil && seen.Waited > reportAt {
			w.Waiting(*seen)
			reportAt += min(2*reportAt, 30*time.Second)
		}
	}
}

// pause reports whether the server is still running, and the scan too, after so long.
func (w Waiter) pause(ctx context.Context, duration time.Duration) bool {
	return w.Exits.Ended(ctx, duration) == nil && ctx.Err() == nil
}

func lookInterval(waited time.Duration) time.Duration {
	return min(max(waited/20, shortestLook), longestLook)
}

// look returns the listeners that may be probed, and notes that their ports have been open.
func (w Waiter) look(ctx context.Context, seen *Observation) (sockets.View, error) {
	view, err := w.From.Look(ctx)
	seen.noteOpen(view)
	return view.On(w.Wanted), err
}

func (w Waiter) probe(ctx context.Context, seen *Observation, addresses []netip.AddrPort) (*capture.Capture, error) {
	plan := w.Plan
	plan.Addresses = strutil.Of(addresses)
	plan.FoundElsewhere = Ready(seen.Capture)
	seen.routes = append(seen.routes, w.unplannedRoutes(seen)...)
	plan.Routes = slices.Concat(plan.Routes, seen.routes)
	if w.Restart != nil {
		plan.Restart = func(ctx context.Context) ([]string, error) { return w.restartAndWait(ctx, seen, addresses) }
	}
	return probeForgivingSlash(ctx, w.From, plan)
}

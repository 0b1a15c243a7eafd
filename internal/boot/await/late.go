package await

import (
	"context"
	"net/netip"
	"slices"
	"time"

	"github.com/rampart/rampart/internal/boot/sockets"
)

const (
	// lingerTime is how long another port may take to open when the first has refused us,
	// and announcedTime how long one may take that the image or the log announces.
	lingerTime, announcedTime = time.Second, 3 * time.Second
	// warmUpTime is how long a port beside a working one may give only server errors.
	warmUpTime = 5 * time.Second
	// exitTime is how long after its last reply the end of a server may be reported.
	exitTime = 2 * time.Second
	// lateRounds bounds the pursuit of a server that keeps opening ports.
	lateRounds = 3
)

// probeAgainForLateRoutes starts over if the server printed routes only after it had begun to listen,
// when the probes were already planned. A crash is not repeated, since it might not happen again.
func (w Waiter) probeAgainForLateRoutes(ctx context.Context, seen *Observation) error {
	late := w.unplannedRoutes(seen)
	if len(late) == 0 || !seen.isUp() {
		return nil
	}
	if err := w.Restart(ctx, "to probe the routes that it logged late"); err != nil {
		return err
	}
	*seen = Observation{opened: seen.opened, routes: append(seen.routes, late...)}
	w.Stdio = nil
	return w.awaitAnswer(ctx, seen)
}

// finish probes the listeners that have opened or become ready meanwhile, and learns whether the server survived.
func (w Waiter) finish(ctx context.Context, seen *Observation) error {
	if w.Plan.ControlOnly {
		return nil
	}
	if err := w.probeLatePorts(ctx, seen); err != nil {
		return err
	}
	if err := w.probeUnreadyPorts(ctx, seen); err != nil {
		return err
	}
	seen.unopened = w.unopenedPorts(seen)

	// A server that did not come up again was not crashed by a probe.
	if seen.restartFailed {
		return nil
	}
	var wait time.Duration
	if seen.Capture.Outage != nil {
		wait = exitTime
	}
	seen.Exit = w.Exits.Ended(ctx, wait)
	return nil
}

func (w Waiter) probeLatePorts(ctx context.Context, seen *Observation) error {
	began := time.Now()
	for round := 0; seen.isUp(); round++ {
		late, err := w.awaitLatePorts(ctx, seen, began)
		if err != nil || len(late) == 0 {
			return err
		}
		if round == lateRounds {
			seen.tooLate = late
			return nil
		}
		if err := w.probeMore(ctx, seen, late); err != nil {
			return err
		}
		seen.Probed = append(seen.Probed, late...)
	}
	return nil
}

// awaitLatePorts returns the addresses that have not been probed, and waits for some if more are expected.
func (w Waiter) awaitLatePorts(ctx context.Context, seen *Observation, began time.Time) ([]netip.AddrPort, error) {
	for {
		view, err := w.look(ctx, seen)
		if err != nil {
			return nil, err
		}
		late := seen.unprobed(view)
		if len(late) > 0 || !w.expectsMore(seen, time.Since(began)) || !w.pause(ctx, longestLook) {
			seen.addListeners(view, late)
			return late, nil
		}
	}
}

func (w Waiter) expectsMore(seen *Observation, waited time.Duration) bool {
	if !seen.Capture.Served() && waited < lingerTime {
		return true
	}
	return waited < announcedTime && len(w.unopenedPorts(seen)) > 0
}

// probeUnreadyPorts gives the ports that have only failed the time to warm up, since any of them may be for MCP.
func (w Waiter) probeUnreadyPorts(ctx context.Context, seen *Observation) error {
	began := time.Now()
	for retry := shortestRetry; seen.isUp() && time.Since(began) < warmUpTime; retry *= 2 {
		failing := seen.unready()
		if len(failing) == 0 || !w.pause(ctx, min(retry, time.Second)) {
			break
		}
		if err := w.probeMore(ctx, seen, failing); err != nil {
			return err
		}
	}
	return nil
}

func (w Waiter) probeMore(ctx context.Context, seen *Observation, addresses []netip.AddrPort) error {
	more, err := w.probe(ctx, seen, addresses)
	if err == nil {
		seen.Capture.Merge(more)
	}
	return err
}

func (seen *Observation) isUp() bool { return seen.Capture.Outage == nil && !seen.restartFailed }

func (seen *Observation) unprobed(view sockets.View) []netip.AddrPort {
	return slices.DeleteFunc(view.Addresses(), func(a netip.AddrPort) bool {
		return slices.Contains(seen.Probed, a) || slices.Contains(seen.moved, a)
	})
}

// addListeners adds those of late addresses. The others stay as they were before any restart, as in the capture.
func (seen *Observation) addListeners(view sockets.View, late []netip.AddrPort) {
	isLate := func(port uint16) bool { return slices.Contains(portsOf(late), port) }
	all := slices.Concat(seen.View.Listeners, view.On(isLate).Listeners)
	slices.SortFunc(all, netip.AddrPort.Compare)
	seen.View.Listeners = slices.Compact(all)
}

package await

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"time"

	"github.com/rampart/rampart/internal/boot/sockets"
	"github.com/rampart/rampart/internal/strutil"
)

// restartSlack is what a restart may take on top of a multiple of the server's first start-up.
const restartSlack = 30 * time.Second

// ErrNotRestarted is the failure of a restart.
var ErrNotRestarted = errors.New("the server did not come up again")

// restartAndWait gets past a lock-out. It returns the server's addresses once it listens on as many ports as before.
func (w Waiter) restartAndWait(ctx context.Context, seen *Observation, probing []netip.AddrPort) ([]string, error) {
	before, err := w.look(ctx, seen)
	if err != nil {
		return nil, err
	}
	seen.restartFailed = true
	if err := w.Restart(ctx, "to get past its lock-out"); err != nil {
		return nil, err
	}
	for began := time.Now(); time.Since(began) < min(w.Patience, 3*seen.Waited+restartSlack); {
		after, err := w.From.Look(ctx)
		if err != nil {
			return nil, err
		}
		after = after.On(w.Wanted)
		if len(portsOf(after.Listeners)) >= len(portsOf(before.Listeners)) {
			seen.restartFailed = false
			seen.moved = append(seen.moved, movedTo(slices.Concat(probing, seen.Probed, seen.moved), before, after)...)
			return strutil.Of(after.Addresses()), nil
		}
		if !w.pause(ctx, lookInterval(time.Since(began))) {
			break
		}
	}
	return nil, ErrNotRestarted
}

// movedTo returns the addresses that have taken the place of probed ones, for a server that takes any free port.
func movedTo(probed []netip.AddrPort, before, after sockets.View) []netip.AddrPort {
	old, current := portsOf(before.Listeners), portsOf(after.Listeners)
	gone := slices.DeleteFunc(portsOf(probed), func(port uint16) bool {
		return !slices.Contains(old, port) || slices.Contains(current, port)
	})
	fresh := slices.DeleteFunc(current, func(port uint16) bool { return slices.Contains(old, port) })
	fresh = fresh[:min(len(gone), len(fresh))]
	return after.On(func(port uint16) bool { return slices.Contains(fresh, port) }).Addresses()
}

// portsOf returns each port once, in order.
func portsOf(addresses []netip.AddrPort) []uint16 {
	var ports []uint16
	for _, address := range addresses {
		ports = append(ports, address.Port())
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

package boot

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/rampart/rampart/internal/boot/engine"
	"github.com/rampart/rampart/internal/boot/sockets"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks"
	"github.com/rampart/rampart/internal/probe"
)

const (
	// No event says that a socket has begun to listen, or that a server has become ready.
	// Both are asked for at intervals that grow with the time already waited.
	shortestLook, longestLook   = time.Millisecond, 100 * time.Millisecond
	shortestRetry, longestRetry = 25 * time.Millisecond, 2 * time.Second
	// lingerTime is how long another port may take to open when the first has turned us away.
	lingerTime = time.Second
	// exitTime is how long after its last reply the end of a server may be reported.
	exitTime = 2 * time.Second
	// lateRounds bounds the pursuit of a server that keeps opening ports.
	lateRounds = 3
)

// A prober lists a server's sockets and probes them, from the server's own network.
type prober interface {
	Look(context.Context) (sockets.View, error)
	Probe(context.Context, probe.Plan) (*capture.Capture, error)
	Inspect(context.Context, []netip.AddrPort) (sockets.Inspection, error)
}

// localProber probes from this process.
type localProber func(context.Context) (sockets.View, error)

func (look localProber) Look(ctx context.Context) (sockets.View, error) { return look(ctx) }

func (localProber) Probe(ctx context.Context, plan probe.Plan) (*capture.Capture, error) {
	return checks.Run(ctx, plan), nil
}

func (localProber) Inspect(ctx context.Context, addresses []netip.AddrPort) (sockets.Inspection, error) {
	return sockets.Inspect(ctx, addresses), nil
}

// An exitWatcher reports the exit of a server.
type exitWatcher struct {
	over chan struct{}
	exit *capture.Exit
}

// watchExit follows a server through wait, which returns nil if it lost sight of it.
func watchExit(wait func() *capture.Exit) *exitWatcher {
	w := &exitWatcher{over: make(chan struct{})}
	go func() {
		if w.exit = wait(); w.exit != nil {
			close(w.over)
		}
	}()
	return w
}

// ended returns the exit if it has happened, or happens in time.
func (w *exitWatcher) ended(ctx context.Context, within time.Duration) *capture.Exit {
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

// A waiter waits for a server to answer as MCP, and probes it as soon as it does.
type waiter struct {
	from     prober
	exits    *exitWatcher
	plan     probe.Plan
	patience time.Duration
	// stallTime is how long the server may stay the same before it is asked whether waiting can help.
	stallTime time.Duration
	// wanted says which ports may be probed.
	wanted func(port uint16) bool
	// stdio is nil for a server whose streams are not ours.
	stdio *stdioCheck
	// log is the server's output so far, and settings the text of what it was given.
	log      func() string
	settings string
	// exposed are the ports that its image announces.
	exposed []uint16
	// ownNetwork is false where other programs listen too.
	ownNetwork bool
	// waiting is told now and then how things stand.
	waiting func(observation)
}

// An observation is what a waiter saw.
type observation struct {
	// view has every listener, and probed the addresses that were tried.
	view   sockets.View
	probed []netip.AddrPort
	// capture is the last attempt, or nil if there was nothing to try.
	capture *capture.Capture
	// waited is the time until the last attempt, or until the waiter gave up.
	waited time.Duration
	exit   *capture.Exit
	stdio  bool
	// stalled is set when the waiter gave up early, since the server would not get any further.
	stalled    bool
	inspection sockets.Inspection
}

// ready is false for a port that listens, but whose server only says that it is not up yet.
func ready(c *capture.Capture) bool {
	return c != nil && slices.ContainsFunc(c.Endpoints, func(d *capture.Endpoint) bool {
		return d.Control().Reply.Status < http.StatusInternalServerError
	})
}

// unready lists the addresses that have no endpoint, and whose every reply was a 5xx.
func unready(c *capture.Capture) []string {
	var failing, other []string
	for _, m := range c.Misses {
		if status := m.Exchange.Reply.Status; status >= http.StatusInternalServerError {
			failing = append(failing, m.Address)
		} else if status != 0 {
			other = append(other, m.Address)
		}
	}
	for _, d := range c.Endpoints {
		other = append(other, d.Address)
	}
	slices.Sort(failing)
	return slices.DeleteFunc(slices.Compact(failing), func(address string) bool { return slices.Contains(other, address) })
}

func (w waiter) run(ctx context.Context) (observation, error) {
	var seen observation
	var retryAt time.Time
	var steady steadiness
	began, retry, reportAt := time.Now(), shortestRetry, 5*time.Second
	for {
		var err error
		if seen.view, err = w.from.Look(ctx); err != nil {
			return seen, err
		}
		seen.waited = time.Since(began)
		addresses := seen.view.On(w.wanted).Addresses()
		if !slices.Equal(addresses, seen.probed) {
			retryAt, retry = time.Time{}, shortestRetry
		}
		if len(addresses) > 0 && time.Now().After(retryAt) {
			seen.probed = addresses
			if seen.capture, err = w.probe(ctx, addresses); err != nil {
				return seen, err
			}
			if ready(seen.capture) {
				return w.finish(ctx, seen)
			}
			retryAt, retry = time.Now().Add(retry), min(2*retry, longestRetry)
		}

		// These verdicts date from before the look, so a port that opened during a slow attempt gets its turn.
		seen.stdio = w.stdio.found(began.Add(seen.waited), len(seen.view.Listeners) > 0)
		if seen.stdio {
			return seen, nil
		}
		timedOut := seen.waited >= w.patience
		if timedOut || steady.hasLasted(w.stallTime, seen) {
			seen.inspection, err = w.inspect(ctx, seen)
			seen.stalled = w.hasStalled(seen)
		}
		if err != nil || timedOut || seen.stalled {
			return seen, err
		}
		if seen.exit = w.exits.ended(ctx, min(max(seen.waited/20, shortestLook), longestLook)); seen.exit != nil || ctx.Err() != nil {
			return seen, context.Cause(ctx)
		}
		if w.waiting != nil && seen.waited > reportAt {
			w.waiting(seen)
			reportAt += min(2*reportAt, 30*time.Second)
		}
	}
}

func (w waiter) probe(ctx context.Context, addresses []netip.AddrPort) (*capture.Capture, error) {
	plan := w.plan
	plan.Addresses = texts(addresses)
	return w.from.Probe(ctx, plan)
}

// finish probes the listeners that have opened or become ready meanwhile, and learns whether the server survived.
func (w waiter) finish(ctx context.Context, seen observation) (observation, error) {
	if w.plan.ControlOnly {
		return seen, nil
	}
	again := unready(seen.capture)
	seen.probed = slices.DeleteFunc(seen.probed, func(a netip.AddrPort) bool { return slices.Contains(again, a.String()) })
	for rounds, began := 0, time.Now(); rounds < lateRounds && seen.capture.Outage == nil; {
		view, err := w.from.Look(ctx)
		if err != nil {
			return seen, err
		}
		late := slices.DeleteFunc(view.On(w.wanted).Addresses(), func(a netip.AddrPort) bool { return slices.Contains(seen.probed, a) })
		if len(late) == 0 {
			if seen.capture.Served() || time.Since(began) > lingerTime || ctx.Err() != nil || w.exits.ended(ctx, longestLook) != nil {
				break
			}
			continue
		}
		more, err := w.probe(ctx, late)
		if err != nil {
			return seen, err
		}
		seen.view, seen.probed = view, append(seen.probed, late...)
		seen.capture.Merge(more)
		rounds++
	}
	var wait time.Duration
	if seen.capture.Outage != nil {
		wait = exitTime
	}
	seen.exit = w.exits.ended(ctx, wait)
	return seen, nil
}

func texts(addresses []netip.AddrPort) []string {
	var all []string
	for _, address := range addresses {
		all = append(all, address.String())
	}
	return all
}

// waiter waits for the scan's own server.
func (s *scanner) waiter(from prober, exits *exitWatcher) waiter {
	return waiter{
		from: from, exits: exits, plan: s.Plan, patience: s.target.StartupTimeout, stallTime: stallTime,
		log: func() string { return "" }, settings: fmt.Sprint(s.target.Env, s.target.Args, s.target.Run), exposed: s.exposed,
		ownNetwork: !s.target.runsLocally() && s.target.Container == "" && !engine.Shared(s.target.Network),
		wanted:     func(port uint16) bool { return s.target.Port == 0 || port == s.target.Port },
		waiting: func(seen observation) {
			s.step("Waiting for the server (%s of %s): %s", seen.waited.Round(time.Second), s.target.StartupTimeout, listeningOn(seen.view))
		},
	}
}

// record completes an observation's capture with what is known of the server.
func (seen observation) record(server capture.Server) *capture.Capture {
	server.Listeners, server.Exit = texts(seen.view.Listeners), seen.exit
	if seen.capture.Answered() && !slices.ContainsFunc(seen.capture.Endpoints, func(d *capture.Endpoint) bool { return !d.Loopback() }) {
		server.Notes = append(server.Notes, loopbackNote(server.Kind, seen.view))
	}
	if failing := unready(seen.capture); seen.capture.Answered() && len(failing) > 0 {
		server.Notes = append(server.Notes, "Only server errors came from "+strings.Join(atMost(4, failing), ", ")+", so an MCP endpoint there was not tested.")
	}
	seen.capture.Server = server
	return seen.capture
}

func loopbackNote(kind capture.ServerKind, view sockets.View) string {
	if kind != capture.RunningURL && !slices.ContainsFunc(view.Listeners, func(l netip.AddrPort) bool { return !l.Addr().IsLoopback() }) {
		return "The server listens on loopback only, so only loopback was tested. Some servers drop their guards on another bind address: scan the one that you ship."
	}
	return "Only loopback was tested. If the server listens on other addresses too, it may guard them differently."
}

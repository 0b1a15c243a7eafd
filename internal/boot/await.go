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

// An exitReporter returns a server's exit if it has happened, or happens in time.
type exitReporter interface {
	ended(ctx context.Context, within time.Duration) *capture.Exit
}

// An exitWatcher reports the exit of one instance.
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
	exits    exitReporter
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
	// restart replaces the server by a new instance. It is nil where that is not to be done.
	restart func(ctx context.Context, why string) error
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

	// opened are the ports that have listened at some time, and unopened the announced ones that have not.
	opened   []uint16
	unopened []capture.AnnouncedPort
	// routes are those of the log that have been planned.
	routes []probe.Route
	// moved are the addresses that probed ones have had since a restart, and tooLate those that were left unprobed.
	moved, tooLate []netip.AddrPort
	restartFailed  bool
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
	err := w.awaitAnswer(ctx, &seen)
	if err == nil && ready(seen.capture) && w.restart != nil {
		err = w.probeAgainForLateRoutes(ctx, &seen)
	}
	if err == nil && ready(seen.capture) {
		err = w.finish(ctx, &seen)
	}
	return seen, err
}

// otherPortsTime lets a server that is opening several ports finish, since probing only silent ones takes seconds.
const otherPortsTime = 50 * time.Millisecond

// awaitAnswer returns when the server has been probed, or when there is no use in waiting.
func (w waiter) awaitAnswer(ctx context.Context, seen *observation) (err error) {
	var retryAt time.Time
	var steady steadiness
	var waitedForOtherPorts bool
	began, retry, reportAt := time.Now(), shortestRetry, 5*time.Second
	for {
		if seen.view, err = w.from.Look(ctx); err != nil {
			return err
		}
		seen.waited = time.Since(began)
		seen.noteOpen(seen.view)
		addresses := seen.view.On(w.wanted).Addresses()
		if len(portsOf(addresses)) > 1 && !waitedForOtherPorts {
			waitedForOtherPorts = true
			w.exits.ended(ctx, otherPortsTime)
			continue
		}
		if !slices.Equal(addresses, seen.probed) {
			retryAt, retry = time.Time{}, shortestRetry
		}
		if len(addresses) > 0 && time.Now().After(retryAt) {
			seen.probed = addresses
			seen.capture, err = w.probe(ctx, seen, addresses)
			if err != nil || ready(seen.capture) {
				return err
			}
			retryAt, retry = time.Now().Add(retry), min(2*retry, longestRetry)
		}

		// These verdicts date from before the look, so a port that opened during a slow attempt gets its turn.
		seen.stdio = w.stdio.found(began.Add(seen.waited), len(seen.view.Listeners) > 0)
		if seen.stdio {
			return nil
		}
		timedOut := seen.waited >= w.patience
		if timedOut || steady.hasLasted(w.stallTime, *seen) {
			seen.inspection, err = w.inspect(ctx, *seen)
			seen.stalled = w.hasStalled(*seen)
		}
		if err != nil || timedOut || seen.stalled {
			return err
		}
		seen.exit = w.exits.ended(ctx, lookInterval(seen.waited))
		if seen.exit != nil || ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if w.waiting != nil && seen.waited > reportAt {
			w.waiting(*seen)
			reportAt += min(2*reportAt, 30*time.Second)
		}
	}
}

func lookInterval(waited time.Duration) time.Duration {
	return min(max(waited/20, shortestLook), longestLook)
}

// look returns the listeners that may be probed, and notes that their ports have been open.
func (w waiter) look(ctx context.Context, seen *observation) (sockets.View, error) {
	view, err := w.from.Look(ctx)
	seen.noteOpen(view)
	return view.On(w.wanted), err
}

func (seen *observation) noteOpen(view sockets.View) {
	seen.opened = append(seen.opened, portsOf(view.Listeners)...)
	slices.Sort(seen.opened)
	seen.opened = slices.Compact(seen.opened)
}

func (w waiter) probe(ctx context.Context, seen *observation, addresses []netip.AddrPort) (*capture.Capture, error) {
	plan := w.plan
	plan.Addresses = texts(addresses)
	plan.FoundElsewhere = ready(seen.capture)
	seen.routes = append(seen.routes, w.unplannedRoutes(seen)...)
	plan.Routes = slices.Concat(plan.Routes, seen.routes)
	if w.restart != nil {
		plan.Restart = func(ctx context.Context) ([]string, error) { return w.restartAndWait(ctx, seen, addresses) }
	}
	return probeForgivingSlash(ctx, w.from, plan)
}

func texts(addresses []netip.AddrPort) []string {
	var all []string
	for _, address := range addresses {
		all = append(all, address.String())
	}
	return all
}

// waiter waits for the scan's own server.
func (s *scanner) waiter(from prober, exits exitReporter) waiter {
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
	server.Listeners, server.Exit, server.Unopened = texts(seen.view.Listeners), seen.exit, seen.unopened
	server.Unprobed = texts(seen.tooLate)
	if seen.capture.Answered() && !slices.ContainsFunc(seen.capture.Endpoints, func(d *capture.Endpoint) bool { return !d.Loopback() }) {
		server.Notes = append(server.Notes, loopbackNote(server.Kind, seen.view))
	}
	if failing := unready(seen.capture); seen.capture.Answered() && len(failing) > 0 {
		server.Notes = append(server.Notes,
			strings.Join(atMost(4, failing), ", ")+" answered only with server errors. If it is an MCP endpoint, it was not tested.")
	}
	seen.capture.Server = server
	return seen.capture
}

func loopbackNote(kind capture.ServerKind, view sockets.View) string {
	if kind != capture.RunningURL && !slices.ContainsFunc(view.Listeners, func(l netip.AddrPort) bool { return !l.Addr().IsLoopback() }) {
		return "The server listens on loopback only, so only loopback was tested. " +
			"Some servers turn their checks off when bound to another address, so scan with the address that you ship."
	}
	return "Only loopback was tested. If the server listens on other addresses too, it may guard them differently."
}

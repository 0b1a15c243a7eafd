package probe

import (
	"context"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/rampart/rampart/internal/probe/pace"
)

const (
	mostRestarts = 60
	// warmUp is how long a server, or one of its routes, may say that it is not ready.
	warmUp = 5 * time.Second
)

func (r *run) canRestart() bool {
	return r.plan.Restart != nil && r.restarts < mostRestarts && !r.restartFailed
}

// restart gets past a lock-out by starting the server anew, and reports whether that worked.
func (r *run) restart(ctx context.Context) bool {
	if !r.canRestart() {
		return false
	}
	r.closeSessions(ctx)
	resume := r.deadline.Pause()
	addresses, err := r.plan.Restart(ctx)
	resume()
	r.restarts++
	if err != nil {
		r.restartFailed, r.lockedOut = true, true
		return true
	}
	r.followPorts(addresses)
	r.renewToken(ctx)
	for _, e := range r.endpoints() {
		e.forgetSession()
	}
	return true
}

// forgetSession notes that a restart has ended the control's session.
func (e *Endpoint) forgetSession() {
	e.sessionLost = e.served && e.lender == nil
	e.ids.noteRestart()
}

// followPorts pairs the ports that have gone with those that are new, for a server that takes any free one.
func (r *run) followPorts(addresses []string) {
	var ports []string
	for _, address := range addresses {
		_, port, _ := net.SplitHostPort(address)
		ports = append(ports, port)
	}
	fresh := filter(distinct(ports), func(port string) bool {
		return !slices.ContainsFunc(r.listeners, func(l *listener) bool { return l.currentPort == port })
	})
	for _, l := range r.listeners {
		if !slices.Contains(ports, l.currentPort) && len(fresh) > 0 {
			l.currentPort, fresh = fresh[0], fresh[1:]
		}
	}
}

// redirectPort aims a request at the port that the listener has had since the last restart.
func (l *listener) redirectPort(r *Request) {
	if l.currentPort == l.port {
		return
	}
	move := func(text string) string { return strings.Replace(text, ":"+l.port, ":"+l.currentPort, 1) }
	r.Address = move(r.Address)
	for _, name := range []string{"Host", "Origin", "X-Forwarded-Host"} {
		if r.Header.Has(name) {
			r.Header = r.Header.With(name, move(r.Header.Get(name)))
		}
	}
}

// reopen gives each endpoint that lost its session to a restart a new one. If it cannot, the run stops.
func (r *run) reopen(ctx context.Context, endpoints []*Endpoint) bool {
	for _, e := range endpoints {
		began := time.Now()
		for e.sessionLost {
			c := e.recheck(ctx)
			e.add(c.attempt)
			if c.served {
				break
			}
			mayBeWarmingUp := !c.lockedOut() && time.Since(began) <= warmUp
			if !mayBeWarmingUp || !pace.Wait(ctx, 100*time.Millisecond) {
				r.lockedOut = true
				return false
			}
		}
	}
	return true
}

package probe

import (
	"context"
	"crypto/x509"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/loopback"
	"github.com/rampart/rampart/internal/probe/pace"
	"github.com/rampart/rampart/internal/secret"
	"github.com/rampart/rampart/internal/wire"
)

const closingTimeout = 2 * time.Second

// A run holds what all endpoints of one scan share.
type run struct {
	plan        Plan
	credentials Credentials
	client      *wire.Client
	roots       func() *x509.CertPool
	deadline    *pace.Deadline
	journal     journal
	listeners   []*listener
	oauth       oauth
	// redactor finds secrets in the replies of plain routes, whose bodies are not kept.
	redactor      secret.Redactor
	routesLeftOut map[string]bool

	lastID       atomic.Int64
	failedLogins atomic.Int64

	// pastCore is set once the checks that a verdict needs have been sent.
	pastCore bool
	// endingSessions is set while the last tasks go, after which the control may rightly fail.
	endingSessions bool

	outage *capture.Outage
	// lockedOut stops the run, and loginsLockedOut only its failed logins.
	lockedOut, loginsLockedOut bool
	restarts                   int
	restartFailed              bool
}

// Run probes the server once and returns a redacted capture, whose Server and Source are the caller's to fill.
// When nothing answers as MCP it has opened no session, and may be called again.
func Run(ctx context.Context, plan Plan, probes []*Probe) *capture.Capture {
	now, dial := time.Now().UTC().Truncate(time.Second), wire.DialTCP
	if plan.Repeatable != nil {
		now, dial = plan.Repeatable.Now, plan.Repeatable.Dial
	}
	probing, deadline, cancel := pace.WithDeadline(ctx)
	defer cancel()
	r := &run{
		plan: plan, credentials: plan.credentials(), client: wire.NewClient(dial),
		roots: sync.OnceValue(plan.roots), deadline: deadline, routesLeftOut: map[string]bool{},
	}
	r.listeners = r.groupByPort(probing, dial)

	r.findFirst(probing)
	if !plan.ControlOnly && len(r.endpoints()) > 0 && r.obtainToken(probing) {
		r.findFirstAgain(probing)
	}
	if !plan.ControlOnly && (len(r.endpoints()) > 0 || plan.FoundElsewhere) {
		r.sendAll(probing, newBattery(r, probes))
	}
	r.closeSessions(ctx)
	return r.record(now)
}

// sendAll is the order of a scan. What a verdict needs goes first, and what may upset the server last.
func (r *run) sendAll(ctx context.Context, b *battery) {
	first := r.endpoints()
	forAll(r, first, func(e *Endpoint) { e.trySecondSession(ctx) })
	b.send(ctx, first, Guards, Clients)
	otherLogins := b.sendCoreLogins(ctx, first)
	r.pastCore = true

	r.findFurther(ctx)
	b.send(ctx, r.endpoints(), Guards, Clients, Malformed)
	r.dispatch(ctx, otherLogins)
	b.send(ctx, r.endpoints(), Logins, Clients)

	r.sendOAuth(ctx, b)
	r.sendToOthers(ctx, b)
	r.findWarmedUp(ctx)
	b.send(ctx, r.endpoints(), Guards, Clients, Malformed, Logins, Clients, Load)
	b.sendLast(ctx)
	b.account(append(r.endpoints(), r.others()...))
}

// rationsLogins reports whether a lock-out could hit real users.
func (r *run) rationsLogins() bool { return !r.plan.Stress && !r.isNearby() }

// isNearby reports whether the server is in a container or on this machine.
func (r *run) isNearby() bool {
	return r.plan.Disposable || r.plan.Attached || slices.ContainsFunc(r.listeners, func(l *listener) bool {
		return slices.ContainsFunc(l.addresses, loopback.Host)
	})
}

// asksForToken reports whether a request without credentials may count as a failed login.
func (r *run) asksForToken() bool { return r.failedLogins.Load() > 0 || r.credentials.Header() != nil }

func (r *run) metLockOut() bool { return r.lockedOut || r.loginsLockedOut }

// endpoints lists the MCP endpoints, those of ports that speak MCP first.
func (r *run) endpoints() []*Endpoint {
	var speaking, refusing []*Endpoint
	for _, l := range r.listeners {
		if slices.ContainsFunc(l.endpoints, (*Endpoint).speaksMCP) {
			speaking = append(speaking, l.endpoints...)
		} else {
			refusing = append(refusing, l.endpoints...)
		}
	}
	return append(speaking, refusing...)
}

// closeSessions works even when the scan was cancelled.
func (r *run) closeSessions(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), closingTimeout)
	defer cancel()
	var open []*Session
	for _, l := range r.listeners {
		open = append(open, l.takeSessions()...)
	}
	forAll(r, open, func(s *Session) {
		if s.end != nil {
			s.end(ctx)
		}
	})
}

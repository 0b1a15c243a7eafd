package probe

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/wire"
)

const (
	batteryTimeout = 25 * time.Second
	closingTimeout = 2 * time.Second
	// A request may take a multiple of what the door's opening took, within these bounds.
	shortestTimeout = 4 * time.Second
	longestTimeout  = 8 * time.Second
)

// A prober holds what all doors of one run share.
type prober struct {
	plan    Plan
	client  *wire.Client
	pacer   *pacer
	journal journal
	roots   func() *x509.CertPool
	tickets tls.ClientSessionCache

	lastID       atomic.Int64
	failedLogins atomic.Int64
	outage       atomic.Pointer[capture.Outage]
}

// Run probes the server once and returns a redacted capture, whose Server and Source are the caller's to fill.
// When nothing answers as MCP it has opened no session, and may be called again.
func Run(ctx context.Context, plan Plan) *capture.Capture {
	now, dial := time.Now().UTC().Truncate(time.Second), wire.DialTCP
	if plan.Rehearsal != nil {
		now, dial = plan.Rehearsal.Now, plan.Rehearsal.Dial
	}
	p := &prober{
		plan:    plan,
		client:  wire.NewClient(dial),
		pacer:   newPacer(),
		roots:   sync.OnceValue(plan.roots),
		tickets: tls.NewLRUClientSessionCache(4),
	}
	battery, cancel := context.WithTimeout(ctx, batteryTimeout)
	defer cancel()

	listeners := p.listeners(battery, dial)
	each(p, listeners, func(l *listener) { l.survey(battery) })
	doors, misses := gather(listeners)
	if !plan.ControlOnly {
		p.finish(battery, doors)
	}

	// Sessions are closed even when the scan was cancelled.
	closing, cancelClosing := context.WithTimeout(context.WithoutCancel(ctx), closingTimeout)
	defer cancelClosing()
	for _, l := range listeners {
		each(p, l.openSessions(), func(s *session) { s.close(closing) })
	}
	return p.record(now, doors, misses)
}

// finish sends what may upset a server, now that the guards have been seen: odd input, failed logins, then the rough probes.
func (p *prober) finish(ctx context.Context, doors []*door) {
	logins := p.affordableLogins(doors)
	each(p, doors, func(d *door) {
		d.run(ctx, slices.Concat(d.oddInput(), logins[d]))
		d.run(ctx, d.metadata())
	})
	each(p, doors, func(d *door) { d.checkpoint(ctx) })
	for _, d := range doors {
		if p.plan.Stress && !d.side && d.admitted {
			d.roughUp(ctx)
		}
	}
}

// together runs the tasks side by side, or in order in a rehearsal.
func (p *prober) together(tasks ...func()) {
	var group sync.WaitGroup
	for _, task := range tasks {
		if p.plan.Rehearsal != nil || len(tasks) == 1 {
			task()
		} else {
			group.Go(task)
		}
	}
	group.Wait()
}

func each[T any](p *prober, items []T, do func(T)) {
	tasks := make([]func(), len(items))
	for i, item := range items {
		tasks[i] = func() { do(item) }
	}
	p.together(tasks...)
}

// collect is [each] with the results kept in the items' order.
func collect[T, R any](p *prober, items []T, do func(T) []R) []R {
	results := make([][]R, len(items))
	tasks := make([]func(), len(items))
	for i, item := range items {
		tasks[i] = func() { results[i] = do(item) }
	}
	p.together(tasks...)
	return slices.Concat(results...)
}

func (p Plan) roots() *x509.CertPool {
	if p.CA == nil {
		return nil
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	pool.AppendCertsFromPEM(p.CA)
	return pool
}

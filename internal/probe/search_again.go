package probe

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe/pace"
)

// findWarmedUp waits for the routes that are expected to be MCP, and have only said that they are not ready.
func (r *run) findWarmedUp(ctx context.Context) {
	began, pause := time.Now(), 50*time.Millisecond
	for time.Since(began) < warmUp && slices.ContainsFunc(r.listeners, (*listener).hasRoutesWarmingUp) {
		if r.hasStopped(ctx) || !pace.Wait(ctx, pause) {
			break
		}
		r.search(ctx, (*listener).takeRoutesWarmingUp)
		pause = min(2*pause, time.Second)
	}
	r.search(ctx, (*listener).onOtherAddresses)
}

func (l *listener) hasRoutesWarmingUp() bool { return slices.ContainsFunc(l.misses, l.isWarmingUp) }

// takeRoutesWarmingUp turns those misses into candidates again.
func (l *listener) takeRoutesWarmingUp() []*candidate {
	var again []*candidate
	for _, m := range filter(l.misses, l.isWarmingUp) {
		m.Era = ""
		again = append(again, &candidate{listener: l, place: m.Place, named: m.Named})
	}
	l.misses = slices.DeleteFunc(l.misses, l.isWarmingUp)
	return again
}

func (l *listener) isWarmingUp(m capture.Miss) bool {
	return m.Exchange.Reply.Status >= http.StatusInternalServerError && l.isPending(m)
}

// isPending reports whether MCP is to be expected on a route that has given no answer.
func (l *listener) isPending(m capture.Miss) bool {
	if m.NotSent != "" {
		return l.run.plan.Disposable && m.NotSent != capture.NoSession && LooksLikeMCP(m.Route)
	}
	if l.base.Address == "" {
		return l.announcesMCP() && m.Exchange.Reply.Failure == capture.TimedOut
	}
	if m.Exchange.Answered() || m.Address != l.base.Address || m.Scheme != l.base.Scheme {
		return false
	}
	standsOut := l.madeUpPath != nil && l.madeUpPath.Answered()
	return m.Named || LooksLikeMCP(m.Route) && (standsOut || l.announcesMCP() && l.declared[m.Route] != nil)
}

package probe

import (
	"cmp"
	"context"
	"slices"

	"github.com/rampart/rampart/internal/capture"
)

// findFurther looks for endpoints on the other routes, and then on the other addresses.
func (r *run) findFurther(ctx context.Context) {
	r.search(ctx, func(l *listener) []*candidate {
		if len(l.endpoints) == 0 {
			return nil
		}
		// The made-up path goes first, since it says how to read the others.
		guesses := append([]string{capture.MadeUpRoute}, siblings(l.endpoints[0].Route)...)
		declared := l.candidates(candidate{place: l.base}, l.declaredMCPPaths())
		return slices.Concat(l.candidates(candidate{place: l.base, guessed: true}, guesses), declared, l.streamsBeside())
	})
	r.search(ctx, func(l *listener) []*candidate {
		if l.base.Address == "" || l.servesEveryPath() || r.plan.Paths != nil && !r.isNearby() {
			return nil
		}
		guesses := slices.Concat([]string{capture.MadeUpRoute, usualPath}, rarerPaths)
		return l.candidates(candidate{place: l.base, guessed: true}, guesses)
	})
	r.search(ctx, (*listener).onOtherAddresses)
}

// streamsBeside are the routes of Streamable HTTP endpoints, on which HTTP+SSE has not been sought yet.
func (l *listener) streamsBeside() []*candidate {
	var all []*candidate
	for _, e := range l.endpoints {
		if e.Era == capture.Streamable && e.served && e.Beside(capture.SSE) == nil {
			place := e.Place
			place.Era = capture.SSE
			all = append(all, l.candidates(candidate{place: place, like: e, guessed: true}, []string{e.Route})...)
		}
	}
	return all
}

// onOtherAddresses repeats each endpoint where a guard may hold for loopback only.
// One that refuses on loopback may be waiting for a client from outside.
func (l *listener) onOtherAddresses() []*candidate {
	var all []*candidate
	for _, address := range l.addresses {
		for _, e := range l.endpoints {
			if l.mayBeItsOwnHandler(e) && e.Address != address {
				place := e.Place
				place.Address = address
				all = append(all, l.candidates(candidate{place: place, like: e}, []string{e.Route})...)
			}
		}
	}
	return all
}

// mayBeItsOwnHandler is also true of a route below an endpoint, where a guard of that endpoint may be missing.
// Where every path is served, the made-up one stands for all those.
func (l *listener) mayBeItsOwnHandler(e *Endpoint) bool {
	switch {
	case !e.Evidence.Secondary:
		return true
	case l.servesEveryPath():
		return e.Route == capture.MadeUpRoute
	default:
		return e.Evidence.Undeclared || e.served && slices.ContainsFunc(l.endpoints, e.isBelow)
	}
}

// search tries the candidates of every port, with the control after them as for probes.
func (r *run) search(ctx context.Context, candidatesOf func(*listener) []*candidate) {
	var tasks []*task
	var results []func()
	for _, l := range r.listeners {
		for _, c := range candidatesOf(l) {
			t, keep := r.searchTask(c)
			tasks, results = append(tasks, t), append(results, keep)
		}
	}
	known := r.endpoints()
	r.dispatch(ctx, tasks)
	for _, keep := range results {
		keep()
	}
	found := filter(r.endpoints(), func(e *Endpoint) bool { return !slices.Contains(known, e) && !e.Evidence.Secondary })
	if !r.hasStopped(ctx) && r.reopen(ctx, filter(found, (*Endpoint).Served)) {
		forAll(r, found, func(e *Endpoint) { e.trySecondSession(ctx) })
	}
}

// searchTask returns the task for a candidate, and what keeps its result once the task is over.
func (r *run) searchTask(c *candidate) (t *task, keep func()) {
	l := c.listener
	var tried []*Endpoint
	var obstacle capture.Obstacle
	var restartsBefore int
	asksForToken := slices.ContainsFunc(l.endpoints, func(e *Endpoint) bool { return e.credentialed || !e.served })
	t = &task{confirmedBy: l.firstServed(), failedLogin: asksForToken && c.like == nil}
	t.rationed = t.failedLogin && r.rationsLogins()
	t.send = func(ctx context.Context) capture.Exchange {
		tried, restartsBefore = c.try(ctx), r.restarts
		unserved := firstOf(tried, func(e *Endpoint) bool { return !e.served })
		return cmp.Or(unserved, tried[0]).Evidence.Control()
	}
	t.record = func(capture.After) {}
	t.giveUp = func(o capture.Obstacle) { obstacle = o }
	return t, func() {
		if obstacle != "" {
			tried = filter(tried, (*Endpoint).Served)
			l.misses = append(l.misses, capture.Miss{Place: c.place, Named: c.named, NotSent: obstacle})
		}
		for _, e := range tried {
			if r.restarts > restartsBefore {
				e.forgetSession()
			}
			l.keepFurther(c, e)
		}
	}
}

func (l *listener) keepFurther(c *candidate, e *Endpoint) {
	if e.Route == capture.MadeUpRoute && l.madeUpPath == nil && len(e.Evidence.Attempts) > 0 {
		l.madeUpPath = &e.Evidence.Attempts[0].Exchanges[0]
	}
	x := e.Evidence.Control()
	// What a made-up path gets too is no sign of an endpoint.
	seemsMCP := LooksLikeMCP(e.Route) || x.Reply.Answer == capture.Error
	asksForToken := x.RequiresAuth() && !l.locksEveryPath() && seemsMCP && c.like == nil
	onOtherAddress := c.like != nil && c.like.Era == e.Era && c.like.served && x.Reply.Failure != capture.Unreachable
	if e.speaksMCP() || asksForToken || onOtherAddress {
		l.add(e)
	} else {
		l.miss(c, e)
	}
}

package probe

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe/pace"
)

// silentPortWait is how much longer a port may stay silent, once another has answered as MCP.
const silentPortWait = 3 * time.Second

// findFirst finds on each port the endpoints that the user most likely means.
func (r *run) findFirst(ctx context.Context) {
	found, noteFound := context.WithCancel(ctx)
	defer noteFound()
	if r.plan.FoundElsewhere {
		noteFound()
	}
	forAll(r, r.listeners, func(l *listener) {
		l.findFirst(l.unlessSilent(ctx, found))
		if len(l.endpoints) > 0 {
			noteFound()
		}
	})
	// Beside a port that speaks MCP, one that only refuses is as likely to be for metrics, and does not hold the audit up.
	if !slices.ContainsFunc(r.endpoints(), (*Endpoint).speaksMCP) {
		return
	}
	for _, l := range r.listeners {
		if !slices.ContainsFunc(l.endpoints, (*Endpoint).speaksMCP) {
			for _, e := range l.endpoints {
				e.Evidence.Secondary = true
			}
		}
	}
}

// unlessSilent returns a context that ends if the port has said nothing a while after found is done.
// Otherwise it lasts as long as ctx, and so do the streams that were opened under it.
func (l *listener) unlessSilent(ctx, found context.Context) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(found, func() {
		if pace.Wait(ctx, silentPortWait) && !l.pacer.HasReplied() {
			cancel()
		}
	})
	return ctx
}

func (l *listener) findFirst(ctx context.Context) {
	schemes := []string{"http", "https"}
	if l.run.plan.Scheme != "" {
		schemes = []string{l.run.plan.Scheme}
	}
	for _, address := range l.addresses {
		for _, scheme := range schemes {
			base := capture.Place{Address: address, Scheme: scheme, Host: cmp.Or(l.run.plan.Host, "localhost:"+l.port)}
			if l.findFirstAt(ctx, base) {
				return
			}
		}
	}
}

// findFirstAt reports whether the search on this port is over.
func (l *listener) findFirstAt(ctx context.Context, base capture.Place) bool {
	tryAll := func(candidates []*candidate) {
		tried := mapAll(l.run, candidates, func(c *candidate) []*Endpoint { return c.try(ctx) })
		for i, c := range candidates {
			l.keepFirst(c, tried[i])
		}
	}
	if named := l.run.plan.Paths; named != nil {
		tryAll(l.candidates(candidate{place: base, named: true}, named))
	} else {
		tryAll(l.candidates(candidate{place: base}, []string{usualPath}))
	}
	if len(l.endpoints) > 0 {
		l.base = base
		return true
	}
	if len(l.misses) == 0 {
		return false
	}
	last := l.misses[len(l.misses)-1].Exchange.Reply
	if last.Status == 0 {
		return last.Failure == capture.TimedOut // TLS and plain HTTP each turn the other away at once
	}
	if l.base.Address == "" {
		l.base = base
	}
	if l.run.plan.Paths == nil {
		tryAll(l.candidates(candidate{place: base}, l.declaredMCPPaths()))
		tryAll(l.candidates(candidate{place: base, guessed: true}, slices.Concat(siblings(usualPath), rarerPaths)))
	}
	if l.run.plan.Paths == nil && len(l.endpoints) == 0 {
		tryAll(l.candidates(candidate{place: base}, l.loggedPaths()))
	}
	// Beside a route that speaks MCP, one that only refuses is some other page.
	speaking := filter(l.endpoints, (*Endpoint).speaksMCP)
	refusing := filter(l.endpoints, func(e *Endpoint) bool { return !e.speaksMCP() })
	l.endpoints = nil
	for _, e := range slices.Concat(speaking, refusing) {
		l.add(e)
	}
	if len(l.endpoints) > 0 {
		l.base = base
	}
	return len(l.endpoints) > 0
}

// loggedPaths are the URLs that the server printed with no method, one of which may be its endpoint under any name.
func (l *listener) loggedPaths() []string {
	return filter(l.declaredPaths, func(path string) bool {
		declared := l.declared[path]
		return declared.From == capture.FromLog && declared.Methods == nil && !nameSaysItActs(path, true)
	})
}

// candidates copies the model for each path that has not been tried.
func (l *listener) candidates(model candidate, paths []string) []*candidate {
	var all []*candidate
	for _, path := range paths {
		c := model
		c.listener, c.place.Route = l, path
		if l.claim(c.place, &c) {
			all = append(all, &c)
		}
	}
	return all
}

func (l *listener) keepFirst(c *candidate, tried []*Endpoint) {
	for _, e := range tried {
		if e.speaksMCP() || e.refused() {
			e.Evidence.Secondary = e.Evidence.Undeclared && len(tried) > 1
			l.endpoints = append(l.endpoints, e)
		} else {
			l.miss(c, e)
		}
	}
}

func (l *listener) miss(c *candidate, e *Endpoint) {
	miss := capture.Miss{Place: e.Place, Named: c.named, Exchange: e.Evidence.Control()}
	if len(e.Evidence.Attempts) == 0 {
		miss.NotSent = capture.NoSession
	}
	l.misses = append(l.misses, miss)
}

// add keeps a further endpoint. It is secondary if it is likely to be the same handler as another, or only refuses.
func (l *listener) add(e *Endpoint) {
	isAlias := func(known *Endpoint) bool {
		sameRoute := e.Route == known.Route || e.Route == otherSlash(known.Route)
		inSubtree := l.servesEveryPath() || e.isBelow(known)
		return known.served && known.Era == e.Era && (sameRoute || e.guessed && inSubtree)
	}
	onlyBesideOthers := e.Evidence.Undeclared || !e.speaksMCP() || e.Route == capture.MadeUpRoute
	repeatsAnother := e.lender != nil || slices.ContainsFunc(l.endpoints, isAlias)
	e.Evidence.Secondary = repeatsAnother || onlyBesideOthers && len(l.endpoints) > 0
	l.endpoints = append(l.endpoints, e)
}

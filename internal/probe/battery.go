package probe

import (
	"cmp"
	"context"
	"slices"

	"github.com/rampart/rampart/internal/capture"
)

// loginsForSearch are those of the core that are kept back for finding other routes.
const loginsForSearch = 1

// A battery turns probes into tasks, and accounts for each probe on each endpoint.
type battery struct {
	run    *run
	probes []*Probe
	// planned holds the variants that have become tasks, and whyNot the reason for each probe that has none.
	planned map[plannedVariant]bool
	whyNot  map[plannedProbe]string
	// last are the tasks that need the control's own session.
	last []*task
}

type plannedProbe struct {
	endpoint *Endpoint
	probe    *Probe
}

type plannedVariant struct {
	plannedProbe
	name string
}

func newBattery(r *run, probes []*Probe) *battery {
	return &battery{run: r, probes: probes, planned: map[plannedVariant]bool{}, whyNot: map[plannedProbe]string{}}
}

// send goes through the phases. Each is planned again until its results call for nothing more.
func (b *battery) send(ctx context.Context, endpoints []*Endpoint, phases ...Phase) {
	for _, phase := range phases {
		for tasks := b.plan(endpoints, phase); len(tasks) > 0; tasks = b.plan(endpoints, phase) {
			b.run.dispatch(ctx, tasks)
		}
	}
}

// sendCoreLogins sends the failed logins that a verdict needs, and returns the others.
func (b *battery) sendCoreLogins(ctx context.Context, endpoints []*Endpoint) (rest []*task) {
	const fewest = 3
	tasks := b.plan(endpoints, Logins)
	room := max(fewest, b.run.loginsLeft()-loginsForSearch)
	count := 0
	for count < min(room, len(tasks)) && tasks[count].core {
		tasks[count].rationed = false
		count++
	}
	b.run.dispatch(ctx, tasks[:count])
	return tasks[count:]
}

// plan returns the tasks of a phase that have not been planned before.
// Those of the core come first, with the endpoints taking turns.
func (b *battery) plan(endpoints []*Endpoint, phase Phase) []*task {
	var turns [][]*task
	var others []*task
	for _, e := range endpoints {
		turn := 0
		for _, t := range b.tasksAt(e, phase) {
			if !t.core {
				others = append(others, t)
				continue
			}
			if turn == len(turns) {
				turns = append(turns, nil)
			}
			turns[turn] = append(turns[turn], t)
			turn++
		}
	}
	return append(slices.Concat(turns...), others...)
}

func (b *battery) tasksAt(e *Endpoint, phase Phase) []*task {
	var tasks []*task
	for _, p := range b.probes {
		if p.Phase == phase && p.Kind == e.Evidence.Kind {
			tasks = append(tasks, b.tasksOf(e, p)...)
		}
	}
	return tasks
}

func (b *battery) tasksOf(e *Endpoint, p *Probe) []*task {
	key := plannedProbe{e, p}
	if obstacle := b.standingObstacle(e, p); obstacle != "" {
		if b.claim(plannedVariant{key, ""}) {
			e.add(capture.Attempt{Probe: p.Name, NotSent: obstacle})
		}
		return nil
	}
	b.whyNot[key] = p.whyNot(e)
	if b.whyNot[key] != "" {
		return nil
	}
	variants := p.Variants(e)
	if p.FollowUps != nil {
		if earlier := p.Results(e.Evidence); earlier.Any() {
			variants = append(variants, p.FollowUps(e, earlier)...)
		}
	}
	var tasks []*task
	for _, v := range variants {
		if b.claim(plannedVariant{key, v.Name}) {
			tasks = append(tasks, b.newTask(e, p, v))
		}
	}
	return tasks
}

// standingObstacle is one that holds for the whole scan.
func (b *battery) standingObstacle(e *Endpoint, p *Probe) capture.Obstacle {
	switch {
	case e.leftOut != "":
		return e.leftOut
	case !e.served && !p.WithoutAccess:
		return capture.NoAccess
	case p.Cost.has(Stress) && !b.run.plan.Stress && p.whyNot(e) == "":
		return capture.NeedsStress
	default:
		return ""
	}
}

func (b *battery) claim(v plannedVariant) bool {
	isNew := !b.planned[v]
	b.planned[v] = true
	return isNew
}

func (b *battery) newTask(e *Endpoint, p *Probe, v Variant) *task {
	r := b.run
	t := &task{confirmedBy: e.confirmer(), core: v.Core, alone: p.Phase == Load}
	t.failedLogin = p.Cost.has(FailedLogin) && r.asksForToken()
	t.rationed = t.failedLogin && r.rationsLogins() && (r.pastCore || p.Phase != Guards)
	// What follows the core may meet a lock-out that only a restart would end.
	beyondCore := func() bool {
		isLockedOutRoute := e.Evidence.Kind != capture.MCP && r.metLockOut()
		return r.pastCore && !r.plan.Disposable && (t.failedLogin || e.credentialed || isLockedOutRoute)
	}
	plannedToken := r.credentials.Token
	t.refresh = func() {
		if r.credentials.Token == plannedToken {
			return
		}
		variants := p.Variants(e)
		if at := slices.IndexFunc(variants, func(other Variant) bool { return other.Name == v.Name }); at >= 0 {
			v, plannedToken = variants[at], r.credentials.Token
		}
	}
	var a *Attempt
	t.send = func(ctx context.Context) capture.Exchange {
		a = e.newAttempt(p.Name, v.Name, v.As)
		a.load, a.mayUseControlSession = p.Phase == Load, r.endingSessions
		v.Send(ctx, a)
		t.expectsBusy = a.load || a.obstacle != ""
		return a.Last()
	}
	t.record = func(after capture.After) {
		recorded := a.record()
		recorded.After, recorded.BeyondCore = after, beyondCore()
		if r.endingSessions && after == capture.ControlRefusedAlike {
			recorded.After = capture.ControlFailed // it went alone, and the session cannot be replaced
		}
		e.add(recorded)
		if a.wantsControlSession {
			t.alone = true
			b.last = append(b.last, t)
		}
	}
	t.giveUp = func(obstacle capture.Obstacle) {
		e.add(capture.Attempt{Probe: p.Name, Variant: v.Name, NotSent: obstacle, BeyondCore: beyondCore()})
	}
	return t
}

// sendLast sends the tasks that may end the control's session, for as long as there is one.
// The others keep their record, which says that there was no session for them.
func (b *battery) sendLast(ctx context.Context) {
	b.run.endingSessions = true
	// Backwards, since the logins matter most, and the earliest of these ends the session on purpose.
	for _, t := range slices.Backward(b.last) {
		attempts := t.confirmedBy.Evidence.Attempts
		at := lastIndex(attempts, func(a capture.Attempt) bool { return a.Probe == capture.Control })
		if attempts[at].Last().Served() {
			t.tries = mostTries
			b.run.dispatch(ctx, []*task{t})
		}
	}
}

// account adds to each endpoint the probes that did not apply.
func (b *battery) account(endpoints []*Endpoint) {
	for _, e := range endpoints {
		for _, p := range b.probes {
			known := slices.ContainsFunc(e.Evidence.Attempts, func(a capture.Attempt) bool { return a.Probe == p.Name })
			whyNot, asked := b.whyNot[plannedProbe{e, p}]
			// A probe that was never planned gets no entry, so no rule can pass on it.
			if asked && !known {
				e.add(capture.Attempt{Probe: p.Name, DoesNotApply: cmp.Or(whyNot, "other replies had already settled it")})
			}
		}
	}
}

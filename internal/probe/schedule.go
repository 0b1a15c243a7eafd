package probe

import (
	"context"
	"net/http"
	"slices"

	"github.com/rampart/rampart/internal/capture"
)

const (
	// coreLogins stays under the ten failed logins at which real servers lock a caller out.
	coreLogins = 9
	// Where a lock-out is costly or known to come, the control is repeated after so many failed logins or tasks.
	loginsInGroup = 4
	tasksInGroup  = 12
	// mostTries bounds how often one task is sent.
	mostTries = 4
)

// A task is something to send, which the control then confirms.
type task struct {
	// confirmedBy is the endpoint whose control follows. It is nil where no control was served.
	confirmedBy *Endpoint
	failedLogin bool
	// rationed is set for a failed login that is left out rather than risk a lock-out.
	rationed bool
	core     bool
	alone    bool
	// expectsBusy is set when a 429 answers the task, unless the control gets one too.
	expectsBusy bool
	tries       int

	// refresh plans the task again if a restart has replaced the token. It may be nil.
	refresh func()
	// send returns what the server said last.
	send func(context.Context) capture.Exchange
	// record keeps what the last send brought. giveUp is called in the place of a send that is still owed.
	record func(capture.After)
	giveUp func(capture.Obstacle)
}

// dispatch sends the tasks in groups, each followed by the control. Every task ends up recorded or given up.
func (r *run) dispatch(ctx context.Context, tasks []*task) {
	for len(tasks) > 0 {
		if obstacle := r.obstacleTo(ctx, tasks[0]); obstacle != "" {
			tasks[0].giveUp(obstacle)
			tasks = tasks[1:]
			continue
		}
		size := r.groupSize(ctx, tasks)
		again := r.sendGroup(ctx, tasks[:size])
		tasks = slices.Concat(again, tasks[size:])
	}
}

func (r *run) obstacleTo(ctx context.Context, t *task) capture.Obstacle {
	switch {
	case r.outage != nil:
		return capture.ServerDown
	case r.lockedOut, t.failedLogin && r.loginsLockedOut:
		return capture.LockedOut
	case ctx.Err() != nil:
		return capture.Deadline
	case t.rationed && r.loginsLeft() <= 0:
		return capture.LoginLimit
	default:
		return ""
	}
}

// hasStopped reports whether nothing more can be sent.
func (r *run) hasStopped(ctx context.Context) bool { return r.obstacleTo(ctx, &task{}) != "" }

func (r *run) loginsLeft() int { return coreLogins - int(r.failedLogins.Load()) }

// groupSize says how many of the first tasks can go together.
func (r *run) groupSize(ctx context.Context, tasks []*task) int {
	if tasks[0].alone {
		return 1
	}
	lockOutIsCostly := r.restarts > 0 || !r.canRestart()
	logins := 0
	for size, t := range tasks {
		if t.failedLogin {
			logins++
		}
		tooManyLogins := lockOutIsCostly && logins > loginsInGroup || t.rationed && logins > r.loginsLeft()
		tooManyTasks := r.restarts > 0 && size >= tasksInGroup
		if size > 0 && (t.alone || tooManyLogins || tooManyTasks || r.obstacleTo(ctx, t) != "") {
			return size
		}
	}
	return len(tasks)
}

// sendGroup returns the tasks that met a lock-out or a lost session, and are to be sent again.
func (r *run) sendGroup(ctx context.Context, group []*task) (again []*task) {
	endpoints := confirmers(group)
	if !r.reopen(ctx, endpoints) {
		return group
	}
	for _, t := range group {
		if t.refresh != nil {
			t.refresh()
		}
	}
	r.journal.take()
	last := mapAll(r, group, func(t *task) capture.Exchange { return t.send(ctx) })
	sent := r.journal.take()
	checks := mapAll(r, endpoints, func(e *Endpoint) check { return e.recheck(ctx) })

	lockedOut := slices.ContainsFunc(checks, check.lockedOut)
	var throttled []*task
	for i, t := range group {
		after := capture.ControlFailed
		if at := slices.Index(endpoints, t.confirmedBy); at >= 0 {
			after = checks[at].after(last[i], len(group) == 1)
		}
		t.record(after)
		t.tries++
		switch {
		case t.tries >= mostTries:
		case last[i].Throttled() && (lockedOut || !t.expectsBusy):
			again, throttled = append(again, t), append(throttled, t)
		case after == capture.ControlRefusedAlike, t.lostItsAnswer(last[i]):
			t.alone = true
			again = append(again, t)
		}
	}
	for i, e := range endpoints {
		e.add(checks[i].attempt)
		r.noteOutage(ctx, e, checks[i], sent)
	}
	if r.outage != nil {
		return nil
	}
	if (lockedOut || throttled != nil) && !r.restart(ctx) {
		r.lockedOut = lockedOut
		r.loginsLockedOut = r.loginsLockedOut || slices.ContainsFunc(throttled, func(t *task) bool { return t.failedLogin })
	}
	return again
}

// lostItsAnswer reports whether a stream closed under an accepted message, perhaps for another task's sake.
func (t *task) lostItsAnswer(x capture.Exchange) bool {
	return t.tries == 1 && !t.expectsBusy && x.Reply.Status == http.StatusAccepted && x.Reply.Failure == capture.Dropped
}

// noteOutage records the first control that shows the server to be gone. Our own deadline is not its fault.
func (r *run) noteOutage(ctx context.Context, e *Endpoint, c check, sent []capture.NamedExchange) {
	if c.served || c.lockedOut() || ctx.Err() != nil || r.outage != nil || r.endingSessions {
		return
	}
	r.outage = &capture.Outage{Place: e.Place, Suspects: suspects(sent), Control: c.attempt.Last()}
}

// after says what the check shows about a request that was sent before it.
func (c check) after(x capture.Exchange, sentAlone bool) capture.After {
	// A request that went alone met a live session, even if it then ended that session.
	lostOnlyItsSession := c.served && sentAlone
	switch {
	case x.RefusedLike(c.attempt.Exchanges[0]) && !lostOnlyItsSession:
		return capture.ControlRefusedAlike
	case c.served:
		return capture.ControlServed
	default:
		return capture.ControlFailed
	}
}

func confirmers(group []*task) []*Endpoint {
	var endpoints []*Endpoint
	for _, t := range group {
		if t.confirmedBy != nil && !slices.Contains(endpoints, t.confirmedBy) {
			endpoints = append(endpoints, t.confirmedBy)
		}
	}
	return endpoints
}

// confirmer is the endpoint whose control shows that a refusal here was no lock-out.
func (e *Endpoint) confirmer() *Endpoint {
	switch {
	case e.lender != nil:
		return e.lender
	case e.Evidence.Kind == capture.AuthorizationServer:
		return e.run.oauth.server.resource.listener.firstServed()
	case e.served && e.Evidence.Kind == capture.MCP:
		return e
	default:
		return e.listener.firstServed()
	}
}

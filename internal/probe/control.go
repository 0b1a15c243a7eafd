package probe

import (
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe/pace"
)

const methodNotFound = -32601

// connect makes the control for the first time: as a stranger, and with credentials if the route asks for them.
// A route that the user named, or that has asked before, gets them at once.
func (e *Endpoint) connect(ctx context.Context, withCredentials bool) {
	hasCredentials := e.run.credentials.Header() != nil || e.key != ""
	if !withCredentials || !hasCredentials {
		x := e.tryControl(ctx, "")
		// Some servers let anyone shake hands, and ask who is calling only afterwards.
		asked := x.RequiresAuth() || x.Outcome() == capture.Refused && e.speaksMCP()
		if !asked || !hasCredentials {
			return
		}
	}
	e.credentialed = true
	e.tryControl(ctx, "with credentials")
}

func (e *Endpoint) tryControl(ctx context.Context, variant string) capture.Exchange {
	a := e.newAttempt(capture.Control, variant, nil)
	started := time.Now()
	if e.lender != nil {
		e.served = a.Send(ctx, e.Call(e.Session())).Served()
	} else if s, _ := a.Open(ctx); s != nil {
		e.firstCall(ctx, a, s)
	}
	if a.exchanges[0].Reply.Status != 0 {
		e.slowest = max(e.slowest, time.Since(started))
	}
	e.add(a.record())
	return e.Evidence.Control()
}

// firstCall goes on from a session that has been opened to the control.
func (e *Endpoint) firstCall(ctx context.Context, a *Attempt, s *Session) {
	result, ok := e.era.handshake(ctx, a, s)
	if !ok {
		return
	}
	if result != "" {
		e.learn(result)
	}
	e.era.confirm(ctx, a, s)
	started := time.Now()
	x := a.Send(ctx, e.Call(s))
	e.roundTrip = time.Since(started)
	if x.Reply.Code == methodNotFound {
		e.method = e.era.cheapestMethod()
		x = a.Send(ctx, e.Call(s))
	}
	if !x.Served() {
		return
	}
	e.Evidence.Undeclared = e.Era == capture.Modern && !declaresModern(ctx, a, x)
	e.served, e.session = true, s
}

var revision = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"protocolVersion"\s*:\s*"(\d{4}-\d\d-\d\d)"`)
})

// learn takes from a handshake's result the revision, and a listing that the server has.
func (e *Endpoint) learn(result string) {
	// By pattern, since long instructions may have pushed the result's end past what is kept.
	e.version = offeredVersion
	if match := revision().FindStringSubmatch(result); match != nil {
		e.version = match[1]
	}
	var message struct {
		Result struct{ Capabilities map[string]json.RawMessage }
	}
	_ = json.Unmarshal([]byte(result), &message)
	for _, kind := range []string{"tools", "prompts", "resources"} {
		if _, ok := message.Result.Capabilities[kind]; ok {
			e.method = kind + "/list"
			return
		}
	}
}

// trySecondSession finds out whether the server has room for more than one session.
func (e *Endpoint) trySecondSession(ctx context.Context) {
	if !e.served || !e.HasSessions() || e.lender != nil {
		return
	}
	first := e.session
	a := e.newAttempt(capture.Control, "second session", nil)
	second, x := a.Open(ctx)
	e.add(a.record())
	check := e.recheck(ctx)
	e.add(check.attempt)
	refused := second == nil && (x.Answered() || atSessionLimit(x))
	sameID := second != nil && second.ID != "" && second.ID == first.ID
	e.single = check.served && (refused || sameID || e.session != first)
}

// A check is the control, repeated.
type check struct {
	attempt capture.Attempt
	served  bool
}

// lockedOut reports whether the server is throttling or banning us, and so is still there.
func (c check) lockedOut() bool { return !c.served && locksOut(c.attempt.Last()) }

func locksOut(control capture.Exchange) bool { return control.Throttled() || control.RequiresAuth() }

// recheck repeats the control, in a new session if the old one has gone.
func (e *Endpoint) recheck(ctx context.Context) check {
	a := e.newAttempt(capture.Control, "again", nil)
	x := e.callOrReopen(ctx, a)
	// A server that has just been under load may need a moment.
	for pause := 50 * time.Millisecond; pause < time.Second && x.Reply.Status >= 500; pause *= 4 {
		if pace.Wait(ctx, pause) {
			x = e.callOrReopen(ctx, a)
		}
	}
	// One of our own that is merely slow, as under a compiler or on a busy runner, has not stopped.
	for range 2 {
		if x.Reply.Failure != capture.TimedOut || !e.run.plan.Disposable || ctx.Err() != nil {
			break
		}
		e.run.deadline.Extend(longestTimeout)
		x = e.callOrReopen(ctx, a)
	}
	return check{attempt: a.record(), served: x.Served()}
}

func (e *Endpoint) callOrReopen(ctx context.Context, a *Attempt) capture.Exchange {
	if !e.sessionLost {
		x := a.Send(ctx, e.Call(e.session))
		if x.Served() || locksOut(x) || !e.HasSessions() {
			return x
		}
	}
	s, x := a.Open(ctx)
	if s == nil {
		return x
	}
	a.Greet(ctx, s)
	x = a.Send(ctx, e.Call(s))
	if x.Served() {
		e.session, e.sessionLost = s, false
	}
	return x
}

// speaksMCP reports whether the endpoint has answered as only an MCP server does.
func (e *Endpoint) speaksMCP() bool {
	return e.served || slices.ContainsFunc(e.Evidence.Attempts, func(a capture.Attempt) bool {
		return slices.ContainsFunc(a.Exchanges, func(x capture.Exchange) bool {
			return x.Step == capture.Handshake && x.Opened() || x.Reply.Answer == capture.EndpointEvent
		})
	})
}

// refused reports whether something turned the control away before MCP could answer.
func (e *Endpoint) refused() bool {
	x := e.Evidence.Control()
	badHost := x.Reply.Status == http.StatusMisdirectedRequest ||
		x.Reply.Status == http.StatusBadRequest && strings.Contains(strings.ToLower(x.Reply.Body), "invalid host")
	return x.RequiresAuth() || x.Throttled() || badHost || x.Reply.Failure == capture.Untrusted
}

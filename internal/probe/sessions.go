package probe

import (
	"context"
	"net/http"

	"github.com/rampart/rampart/internal/capture"
)

// Open begins a session with the one request that yields its id. The session is nil if that fails.
func (a *Attempt) Open(ctx context.Context, edits ...Edit) (*Session, capture.Exchange) {
	s, x := a.Endpoint.era.open(ctx, a, edits...)
	chosenByUs := x.Request.Header.Has(capture.SessionHeader)
	if s != nil && s.ID != "" && !chosenByUs {
		a.Endpoint.ids.add(s.ID)
	}
	return s, x
}

// OpenIfRoom is [Attempt.Open], but gives the attempt up if the server says that it has too many sessions.
func (a *Attempt) OpenIfRoom(ctx context.Context, edits ...Edit) *Session {
	s, x := a.Open(ctx, edits...)
	if atSessionLimit(x) {
		a.obstacle = capture.NoSession
	}
	return s
}

// atSessionLimit tells a limit on sessions from throttling, which comes with a time to try again.
func atSessionLimit(handshake capture.Exchange) bool {
	return busy(handshake.Reply) && !handshake.Reply.Header.Has("Retry-After")
}

// Greet completes the handshake of a session that has been opened.
func (a *Attempt) Greet(ctx context.Context, s *Session) {
	if _, ok := a.Endpoint.era.handshake(ctx, a, s); ok {
		a.Endpoint.era.confirm(ctx, a, s)
	}
}

// SessionToRisk returns a session of the normal client's that the attempt may end, or nil.
// Where the server has no second one, the attempt is made again last of all, in the control's session.
func (a *Attempt) SessionToRisk(ctx context.Context) *Session {
	e := a.Endpoint
	if a.mayUseControlSession {
		return e.Session()
	}
	if !e.single {
		s, x := a.Open(ctx)
		if s != nil || x.Reply.Status == 0 || busy(x.Reply) && !atSessionLimit(x) {
			return s
		}
	}
	a.obstacle, a.wantsControlSession = capture.NoSession, true
	return nil
}

// End asks, with edits, for the session's end. If that is confirmed, it sees whether the session is still served.
func (a *Attempt) End(ctx context.Context, s *Session, edits ...Edit) {
	if a.Send(ctx, a.Endpoint.delete(s), edits...).Outcome() != capture.Succeeded {
		return
	}
	if !a.Send(ctx, a.Endpoint.Call(s)).Served() {
		s.end = nil
	}
}

// Visit opens a session where one is needed and can be had, and makes the call.
func (a *Attempt) Visit(ctx context.Context) {
	e := a.Endpoint
	if e.served && (!e.HasSessions() || e.single) {
		a.Send(ctx, e.Call(e.Session()))
		return
	}
	s, x := a.Open(ctx)
	switch {
	case s != nil:
		a.Greet(ctx, s)
		a.Send(ctx, e.Call(s))
	case e.served && mayBeOutOfSessions(x):
		a.Send(ctx, e.Call(e.Session()))
	}
}

// mayBeOutOfSessions reports whether a handshake failed as no guard or router makes it.
func mayBeOutOfSessions(handshake capture.Exchange) bool {
	status := handshake.Reply.Status
	return status >= http.StatusBadRequest && !handshake.RequiresAuth() &&
		status != http.StatusMisdirectedRequest && !noSuchRoute(handshake.Reply)
}

// ByGET is a variant that asks, with edits, for the event stream of a session of the normal client's.
func ByGET(edits ...Edit) Variant {
	return Variant{Name: http.MethodGet, Send: func(ctx context.Context, a *Attempt) {
		if s := a.SessionToRisk(ctx); s != nil {
			a.Send(ctx, a.Endpoint.Listen(s), edits...)
		}
	}}
}

// ByDELETE is a variant that asks, with edits, for the end of a session of the normal client's.
func ByDELETE(edits ...Edit) Variant {
	return Variant{Name: http.MethodDelete, Send: func(ctx context.Context, a *Attempt) {
		if s := a.SessionToRisk(ctx); s != nil {
			a.End(ctx, s, edits...)
		}
	}}
}

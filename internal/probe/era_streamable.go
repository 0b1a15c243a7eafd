package probe

import (
	"context"
	"net/http"
	"time"

	"github.com/rampart/rampart/internal/capture"
)

// streamableEra is Streamable HTTP with a handshake, from 2025-03-26 to 2025-11-25.
type streamableEra struct{}

func (streamableEra) open(ctx context.Context, a *Attempt, edits ...Edit) (*Session, capture.Exchange) {
	x := a.Send(ctx, a.Endpoint.Initialize(nil), edits...)
	if !x.Opened() {
		return nil, x
	}
	return a.Adopt(x), x
}

// Adopt returns the session that a handshake opened, and sees to it that it is closed after the scan.
func (a *Attempt) Adopt(handshake capture.Exchange) *Session {
	e := a.Endpoint
	s := &Session{ID: handshake.Reply.Header.Get(capture.SessionHeader), handshake: handshake.Reply.Body}
	if s.ID == "" || e.run.plan.Disposable {
		return s
	}
	// This request is not part of the evidence.
	closing := e.newAttempt(capture.Control, "", a.as)
	s.end = func(ctx context.Context) { closing.Send(ctx, e.delete(s)) }
	e.listener.opened(s)
	return s
}

func (streamableEra) handshake(_ context.Context, _ *Attempt, s *Session) (string, bool) {
	return s.handshake, true
}

func (streamableEra) confirm(ctx context.Context, a *Attempt, s *Session) {
	a.Send(ctx, a.Endpoint.post(capture.Notify, s, InitializedMessage))
}

func (streamableEra) exchange(ctx context.Context, a *Attempt, r Request) capture.Reply {
	return exchangeDirectly(ctx, a, r)
}

func (streamableEra) join(r *Request, s *Session) {
	if s.ID != "" {
		r.Header = r.Header.With(capture.SessionHeader, s.ID)
	}
}

func (streamableEra) withSessionID(id string) Edit {
	if id == "" {
		return Drop(capture.SessionHeader)
	}
	return Set(capture.SessionHeader, id)
}

func (streamableEra) describe(_ *Request, _, params string) string { return params }

func (streamableEra) cheapestMethod() string { return "ping" }

func (streamableEra) streamPatience(e *Endpoint) time.Duration { return e.ShortWait() }

// exchangeDirectly reads the answer from the request's own reply.
func exchangeDirectly(ctx context.Context, a *Attempt, r Request) capture.Reply {
	ctx, cancel := a.withTimeout(ctx, r)
	defer cancel()
	response := a.Endpoint.run.client.Send(ctx, r.Request)
	defer response.Close()
	if !response.ReadHead() {
		return response.Reply
	}
	if r.ID == 0 && response.IsStream() && response.Status/100 == 2 {
		return response.Reply
	}
	resumeFrom := response.ReadAnswer(r.ID)
	postponed := resumeFrom != "" && response.Answer == "" && response.Status/100 == 2
	if postponed && r.Method == http.MethodPost {
		return resume(ctx, a, r, resumeFrom, response.Reply)
	}
	return response.Reply
}

// resume fetches an answer that the server put off by ending its stream early.
func resume(ctx context.Context, a *Attempt, r Request, lastEvent string, first capture.Reply) capture.Reply {
	get := r.Request
	get.Method, get.Body, get.Padding = http.MethodGet, "", 0
	get.Header = r.Header.Without("Content-Type").With("Last-Event-ID", lastEvent)
	if id := first.Header.Get(capture.SessionHeader); id != "" {
		get.Header = get.Header.With(capture.SessionHeader, id)
	}
	response := a.Endpoint.run.client.Send(ctx, get)
	defer response.Close()
	if response.ReadHead() && response.IsStream() {
		response.ReadAnswer(r.ID)
		first.Body, first.Answer, first.Code = response.Body, response.Answer, response.Code
	}
	return first
}

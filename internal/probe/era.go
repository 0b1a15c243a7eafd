package probe

import (
	"context"
	"time"

	"github.com/rampart/rampart/internal/capture"
)

// An era is what differs between the protocol's transports.
type era interface {
	// open sends the request that begins a session, if there is one. The session is nil if that fails.
	open(ctx context.Context, a *Attempt, edits ...Edit) (*Session, capture.Exchange)
	// handshake returns the result of the session's handshake, having sent it if open did not.
	handshake(ctx context.Context, a *Attempt, s *Session) (result string, ok bool)
	// confirm ends the handshake.
	confirm(ctx context.Context, a *Attempt, s *Session)
	// exchange sends one request and waits for its answer, wherever the era delivers it.
	exchange(ctx context.Context, a *Attempt, r Request) capture.Reply

	// join puts a request in a session.
	join(r *Request, s *Session)
	withSessionID(id string) Edit
	// describe adds to a call what the era wants said of it, and returns its parameters.
	describe(r *Request, method, params string) string
	// cheapestMethod is one that every server of the era has.
	cheapestMethod() string
	// streamPatience is how long to wait for the reply to a GET. Zero is as long as for any request.
	streamPatience(e *Endpoint) time.Duration
}

// A Session is a conversation that a handshake or a stream began.
type Session struct {
	// ID is empty where the server issues none.
	ID string
	// handshake is the result of the request that opened it.
	handshake string
	// end is nil once the session has ended.
	end func(context.Context)

	// In HTTP+SSE, messages go to target, and streamEnded is closed with the stream.
	target      string
	streamEnded chan struct{}
}

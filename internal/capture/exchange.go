package capture

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/rampart/rampart/internal/shape"
)

// An Exchange is one request and what came of it.
type Exchange struct {
	Step    Step    `json:"step"`
	Request Request `json:"request"`
	Reply   Reply   `json:"reply"`
}

// Step is the part that a request plays in the protocol.
type Step string

// The steps.
const (
	Preflight Step = "preflight"
	Stream    Step = "stream"
	Handshake Step = "handshake"
	Notify    Step = "notify"
	Call      Step = "call"
	End       Step = "end"
	Fetch     Step = "fetch"
	// Get reads a plain route, and Upgrade asks for a WebSocket.
	Get     Step = "get"
	Upgrade Step = "upgrade"
)

// A Request is what was sent.
type Request struct {
	Method string `json:"method"`
	Target string `json:"target"`
	Header Header `json:"header"`
	Body   string `json:"body,omitempty"`
	// Size is the body's length when Body is only its beginning.
	Size int `json:"size,omitempty"`
	// Changed names the headers that set this request apart from the control.
	Changed []string `json:"changed,omitempty"`
	// Credentialed is set when the token or an extra header went along unaltered.
	Credentialed bool `json:"credentialed,omitempty"`
}

// A Reply is what came back.
type Reply struct {
	Status int    `json:"status,omitempty"`
	Header Header `json:"header,omitempty"`
	// Body is the beginning of the body, or of the JSON-RPC answer within a stream.
	Body   string `json:"body,omitempty"`
	Answer Answer `json:"answer,omitempty"`
	// Code is the JSON-RPC error code.
	Code int `json:"code,omitempty"`
	// Shape is kept in the place of the body of a plain route.
	Shape *shape.Shape `json:"shape,omitempty"`
	// HoldsToken is set when the token was in the headers or the body, before they were redacted.
	HoldsToken bool `json:"holds_token,omitempty"`
	// EventID is the first id in a reply that is an event stream.
	EventID string  `json:"event_id,omitempty"`
	Failure Failure `json:"failure,omitempty"`
	Detail  string  `json:"detail,omitempty"`
}

// Answer is the MCP message that a reply held for us, if any.
type Answer string

// The answers.
const (
	Result        Answer = "result"
	Error         Answer = "error"
	EndpointEvent Answer = "endpoint"
	// Stray is a result with another id than ours.
	Stray Answer = "stray"
)

// Failure says why a reply is missing or incomplete.
type Failure string

// The failures.
const (
	Unreachable Failure = "unreachable"
	Untrusted   Failure = "untrusted-certificate"
	NoTLS       Failure = "tls-handshake"
	Dropped     Failure = "dropped"
	TimedOut    Failure = "timeout"
	TooLarge    Failure = "too-large"
	NotHTTP     Failure = "not-http"
	// Encoded is a body that was compressed although the request asked for none. Detail names the encoding.
	Encoded Failure = "encoded"
)

// Outcome is what a reply says about whether the server would do the thing asked.
type Outcome int

// The outcomes. The zero value proves nothing.
const (
	// Unclear is a 429, a 5xx, a redirect or no reply.
	Unclear Outcome = iota
	// Succeeded is a JSON-RPC result with our id, or the 2xx of a step that has no result.
	Succeeded
	// Refused is a 4xx or a JSON-RPC error.
	Refused
	// Ignored is a complete 2xx reply with no answer to our request in it.
	Ignored
)

const internalError = -32603

// Outcome reads the reply.
func (x Exchange) Outcome() Outcome {
	r := x.Reply
	switch {
	case r.Answer == Result || r.Answer == EndpointEvent || x.Step == Upgrade && x.Served():
		return Succeeded
	case r.Status == http.StatusTooManyRequests || r.Status == http.StatusRequestTimeout || r.Status >= 500:
		return Unclear
	case r.Status >= 400, r.Answer == Error && r.Code != internalError:
		return Refused
	case r.Status/100 != 2 || r.Failure != "" || r.Answer != "":
		return Unclear
	case x.Step == Call || x.Step == Handshake:
		return Ignored
	case x.Step == Stream && r.Header.MediaType() != "text/event-stream":
		return Ignored
	default:
		return Succeeded
	}
}

// Opened reports whether the request began a session or an event stream.
func (x Exchange) Opened() bool {
	return (x.Step == Handshake || x.Step == Stream) && x.Outcome() == Succeeded
}

// Served reports whether a call got its result, a plain route its reply, or an upgrade its WebSocket.
func (x Exchange) Served() bool {
	switch x.Step {
	case Call:
		return x.Reply.Answer == Result
	case Get:
		return x.Reply.Status/100 == 2
	case Upgrade:
		return x.Reply.Status == http.StatusSwitchingProtocols && x.Reply.Failure == ""
	default:
		return false
	}
}

// Content is the sort of body that a plain route gave.
func (x Exchange) Content() shape.Content {
	if x.Reply.Shape == nil {
		return ""
	}
	return x.Reply.Shape.Content
}

// RequiresAuth reports whether the server asked who is calling.
func (x Exchange) RequiresAuth() bool {
	return x.Reply.Status == http.StatusUnauthorized || x.Reply.Status == http.StatusForbidden
}

// Throttled reports whether the server said to slow down.
func (x Exchange) Throttled() bool { return x.Reply.Status == http.StatusTooManyRequests }

// Answered reports whether the server dealt with the request, if only by a redirect or an error of its own.
func (x Exchange) Answered() bool {
	switch x.Reply.Status {
	case 0, http.StatusRequestTimeout, http.StatusTooManyRequests,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return false
	default:
		return true
	}
}

// RefusedLike reports whether neither exchange succeeded, and both ended in the same way.
func (x Exchange) RefusedLike(other Exchange) bool {
	neither := x.Outcome() != Succeeded && other.Outcome() != Succeeded
	return neither && x.Reply.Status == other.Reply.Status && x.Reply.Code == other.Reply.Code
}

// Summary says in a few words what came back. It holds no text of the server's.
func (r Reply) Summary() string {
	status := strings.TrimSpace(fmt.Sprintf("%d %s", r.Status, http.StatusText(r.Status)))
	switch {
	case r.Answer == Result:
		return status + " with a JSON-RPC result"
	case r.Answer == EndpointEvent:
		return status + " with an endpoint event"
	case r.Answer == Error:
		return fmt.Sprintf("%s with JSON-RPC error %d", status, r.Code)
	case r.Answer == Stray:
		return status + " with a result for another id"
	case r.Status == 0:
		return r.Failure.summary()
	case r.Failure != "":
		return status + ", then " + r.Failure.summary()
	default:
		return status
	}
}

func (f Failure) summary() string {
	switch f {
	case Unreachable:
		return "no connection"
	case Untrusted:
		return "a certificate that does not verify"
	case NoTLS:
		return "a failed TLS handshake"
	case Dropped:
		return "a closed connection"
	case TooLarge:
		return "more bytes than rampart reads"
	case Encoded:
		return "a compressed body"
	case NotHTTP:
		return "bytes that are not HTTP"
	default:
		return "no answer in time"
	}
}

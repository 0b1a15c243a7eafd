package probe

import (
	"context"
	"net/http"
	"slices"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/wire"
)

// SocketControl is the control of a WebSocket: an upgrade from the server's own page, with no credentials.
var SocketControl = &Probe{
	Name: "websocket/control", Kind: capture.WebSocket, Phase: Guards, Cost: FailedLogin, WithoutAccess: true,
	Variants: func(e *Endpoint) []Variant { return []Variant{Upgrade("", Set("Origin", e.Scheme+"://"+e.Host))} },
	Decide:   AsUpgrade,
}

// Upgrade is a variant that asks for a WebSocket as a stranger.
func Upgrade(name string, edits ...Edit) Variant {
	return Variant{Name: name, As: Stranger, Send: func(ctx context.Context, a *Attempt) {
		e := a.Endpoint
		r := e.Fetch(http.MethodGet, e.Route)
		r.Step, r.Patience = capture.Upgrade, e.routePatience()
		// The key that is sent is random.
		r.Header = append(r.Header, "Connection: Upgrade", "Upgrade: websocket", "Sec-WebSocket-Version: 13",
			"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==")
		a.Send(ctx, r, edits...)
	}}
}

// AsUpgrade reads an upgrade. To hang up is the usual way to refuse one.
func AsUpgrade(x Result) Result {
	if x.Reply.Failure == capture.Dropped || x.Reply.Failure == capture.NotHTTP {
		return x.As(Refused)
	}
	return AnyAnswer(x)
}

// exchangeOnSocket upgrades, and records in the reply whether MCP was served on the socket.
func exchangeOnSocket(ctx context.Context, a *Attempt, r Request) capture.Reply {
	e := a.Endpoint
	opening, cancel := a.withTimeout(ctx, r)
	defer cancel()
	socket, reply := e.run.client.Upgrade(opening, r.Request, "mcp")
	if socket == nil {
		return reply
	}
	defer socket.Close()

	control := slices.IndexFunc(e.Evidence.Attempts, func(earlier capture.Attempt) bool { return earlier.Last().Served() })
	isControl := control < 0
	wait := e.routePatience()
	mayBeMCP := isControl || e.Evidence.Attempts[control].Last().Reply.Answer == capture.Result
	if !mayBeMCP {
		wait = 4*grace + 2*e.roundTrip // only to see whether the server hangs up on this caller
	}
	ctx, stop := context.WithTimeout(ctx, wait)
	defer stop()
	var closed bool
	if mayBeMCP {
		reply.Answer, closed = listOverSocket(ctx, socket)
	} else {
		_, closed = socket.Await(ctx, 1)
	}
	// The control may be hung up on for what it said, since it cannot know the protocol.
	if closed && !isControl {
		reply.Failure = capture.Dropped
	}
	return reply
}

func listOverSocket(ctx context.Context, socket *wire.Socket) (answer capture.Answer, closed bool) {
	socket.Send(ctx, message(1, "initialize", handshakeParams))
	answer, closed = socket.Await(ctx, 1)
	if answer != capture.Result {
		return answer, closed
	}
	socket.Send(ctx, InitializedMessage)
	for i, method := range []string{"tools/list", "resources/list", "prompts/list"} {
		socket.Send(ctx, message(2+i, method, ""))
		answer, closed = socket.Await(ctx, 2+i)
		if answer != capture.Error {
			break
		}
	}
	return answer, closed
}

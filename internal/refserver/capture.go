package refserver

import (
	"context"
	"net"
	"net/http"
	"time"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/wire"
)

// shownAddress stands in the capture for the free port that the server really has.
const shownAddress = "127.0.0.1:8000"

// Capture serves the policy on loopback and probes it. The result is the same bytes every time.
func Capture(ctx context.Context, name string, policy Policy) (*capture.Capture, error) {
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	policy.Repeatable = true
	server := &http.Server{Handler: New(policy), ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	defer server.Close()

	plan := probe.Plan{
		Addresses: []string{shownAddress}, Scheme: "http", Paths: []string{"/mcp"},
		Deployment: capture.Local, Stress: true, Disposable: true,
		Repeatable: &probe.Repeatable{Now: Epoch, Dial: func(ctx context.Context, _ string) (net.Conn, error) {
			return wire.DialTCP(ctx, listener.Addr().String())
		}},
	}
	if policy.Tokens != nil {
		plan.Token = policy.Tokens[0]
	}
	c := checks.Run(ctx, plan)
	c.Server = capture.Server{Kind: capture.Reference, Name: name, Listeners: []string{shownAddress}}
	return c, context.Cause(ctx)
}

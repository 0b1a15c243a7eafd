// Package agent runs the probes inside another network namespace. Requests and
// replies are JSON on the agent's stdin and stdout, so no secret is in its arguments or environment.
package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/netip"

	"github.com/rampart/rampart/internal/boot/sockets"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe"
)

// A request with no field set asks for a view of the namespace.
type request struct {
	Probe  *probe.Plan `json:"probe,omitempty"`
	Assign netip.Addr  `json:"assign,omitzero"`
}

type reply struct {
	View    sockets.View     `json:"view,omitzero"`
	Capture *capture.Capture `json:"capture,omitempty"`
	Error   string           `json:"error,omitempty"`
}

// Serve answers requests until stdin ends, which it also does when the scan that started it is killed.
func Serve(ctx context.Context, stdin io.Reader, stdout io.Writer) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		requests, replies := json.NewDecoder(stdin), json.NewEncoder(stdout)
		for {
			var r request
			if err := requests.Decode(&r); err != nil {
				stop(err)
				return
			}
			if err := replies.Encode(answer(ctx, r)); err != nil {
				stop(err)
				return
			}
		}
	}()
	<-ctx.Done()
	if err := context.Cause(ctx); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

func answer(ctx context.Context, r request) reply {
	var out reply
	var err error
	switch {
	case r.Probe != nil:
		out.Capture = probe.Run(ctx, *r.Probe)
	case r.Assign.IsValid():
		err = assign(r.Assign)
	default:
		out.View, err = sockets.Here()
	}
	if err != nil {
		out.Error = err.Error()
	}
	return out
}

// A Client talks to an agent, one request at a time. It is of no more use after an error.
type Client struct {
	requests *json.Encoder
	replies  *json.Decoder
}

// NewClient takes the agent's streams.
func NewClient(stdin io.Writer, stdout io.Reader) *Client {
	return &Client{json.NewEncoder(stdin), json.NewDecoder(stdout)}
}

// Look tells what listens in the agent's namespace.
func (c *Client) Look(ctx context.Context) (sockets.View, error) {
	r, err := c.ask(ctx, request{})
	return r.View, err
}

// Probe is [probe.Run] in the agent's namespace.
func (c *Client) Probe(ctx context.Context, plan probe.Plan) (*capture.Capture, error) {
	r, err := c.ask(ctx, request{Probe: &plan})
	return r.Capture, err
}

// Assign gives a namespace that has no network an address besides loopback.
func (c *Client) Assign(ctx context.Context, address netip.Addr) error {
	_, err := c.ask(ctx, request{Assign: address})
	return err
}

func (c *Client) ask(ctx context.Context, r request) (reply, error) {
	var out reply
	done := make(chan error, 1)
	go func() {
		err := c.requests.Encode(r)
		if err == nil {
			err = c.replies.Decode(&out)
		}
		if err == nil && out.Error != "" {
			err = errors.New(out.Error)
		}
		done <- err
	}()
	select {
	case <-ctx.Done():
		return reply{}, context.Cause(ctx)
	case err := <-done:
		if err != nil {
			return reply{}, fmt.Errorf("rampart's prober failed: %w", err)
		}
		return out, nil
	}
}

package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/netip"
	"sync"

	"github.com/rampart/rampart/internal/boot/sockets"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/issuer"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/secret"
)

// A Client talks to an agent. It is of no more use after an error.
type Client struct {
	out *sender[request]
	// ended is closed when the agent's output ends, and readErr then says why.
	ended   chan struct{}
	readErr error

	// replies can be awaited side by side: a restart looks at the sockets while a probe is under way.
	replies inbox[reply]

	mu   sync.Mutex
	hide func(secret.List)
	// restart and renewToken serve the probe that is under way.
	restart    func() ([]string, error)
	renewToken func() (string, error)
}

// NewClient takes the agent's streams, and reads until its output ends.
func NewClient(stdin io.Writer, stdout io.Reader) *Client {
	c := &Client{out: newSender[request](stdin), ended: make(chan struct{})}
	go func() {
		defer close(c.ended)
		c.readErr = c.read(stdout)
	}()
	return c
}

// Look tells what listens in the agent's namespace.
func (c *Client) Look(ctx context.Context) (sockets.View, error) {
	r, err := c.ask(ctx, request{})
	return r.View, err
}

// Inspect is [sockets.Inspect] in the agent's namespace.
func (c *Client) Inspect(ctx context.Context, addresses []netip.AddrPort) (sockets.Inspection, error) {
	r, err := c.ask(ctx, request{Inspect: &inspection{addresses}})
	return r.Inspection, err
}

// Probe is [probe.Run] in the agent's namespace.
func (c *Client) Probe(ctx context.Context, plan probe.Plan) (*capture.Capture, error) {
	c.mu.Lock()
	c.restart = func() ([]string, error) { return plan.Restart(ctx) }
	c.renewToken = func() (string, error) { return plan.RenewToken(ctx) }
	c.hide = plan.OnSecrets
	c.mu.Unlock()
	r, err := c.ask(ctx, request{Probe: &plan, Restartable: plan.Restart != nil, Renewable: plan.RenewToken != nil})
	return r.Capture, err
}

// StartIssuer starts the test issuer in the agent's namespace, unless it runs. Probes then use it.
// Each token that it gives the server goes to hide first.
func (c *Client) StartIssuer(ctx context.Context, config issuer.Config, hide func(secret.List)) (issuer.Settings, error) {
	c.mu.Lock()
	c.hide = hide
	c.mu.Unlock()
	r, err := c.ask(ctx, request{Issuer: &config})
	return r.Issuer, err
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
		var err error
		out, err = c.roundTrip(r)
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

func (c *Client) roundTrip(r request) (reply, error) {
	id, replied := c.replies.expect()
	r.ID = id
	if err := c.out.send(r); err != nil {
		return reply{}, err
	}
	select {
	case out := <-replied:
		return out, errorOf(out.Error)
	case <-c.ended:
		return reply{}, c.readErr
	}
}

func (c *Client) read(stdout io.Reader) error {
	replies := json.NewDecoder(stdout)
	for {
		var r reply
		if err := replies.Decode(&r); err != nil {
			return err
		}
		if r.Callback == nil {
			c.replies.deliver(r.ID, r)
			continue
		}
		// If the agent has gone, its output ends too.
		go func() { _ = c.out.send(request{ID: r.ID, Result: c.serve(*r.Callback)}) }()
	}
}

func (c *Client) serve(asked callback) *result {
	c.mu.Lock()
	hide, restart, renewToken := c.hide, c.restart, c.renewToken
	c.mu.Unlock()
	var done result
	var err error
	switch {
	case asked.Restart:
		done.Addresses, err = restart()
	case asked.RenewToken:
		done.Token, err = renewToken()
	case hide != nil:
		hide(asked.Hide)
	}
	if err != nil {
		done.Error = err.Error()
	}
	return &done
}

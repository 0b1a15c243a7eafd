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

	mu sync.Mutex
	// waiting has a channel for each request, by its ID: a restart looks at the sockets while a probe is under way.
	waiting map[int]chan reply
	lastID  int
	hide    func(secret.List)
	// restart serves the probe that is under way.
	restart func() ([]string, error)
}

// NewClient takes the agent's streams, and reads until its output ends.
func NewClient(stdin io.Writer, stdout io.Reader) *Client {
	c := &Client{out: newSender[request](stdin), ended: make(chan struct{}), waiting: map[int]chan reply{}}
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
	c.mu.Unlock()
	r, err := c.ask(ctx, request{Probe: &plan, Restartable: plan.Restart != nil})
	return r.Capture, err
}

// StartIssuer starts the test issuer in the agent's namespace, unless it runs. Probes then use it.
// Each token that it gives the server goes to hide first.
func (c *Client) StartIssuer(ctx context.Context, config issuer.Config, hide func(secret.List)) (issuer.Settings, error) {
	c.setHide(hide)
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
	replied := make(chan reply, 1)
	c.mu.Lock()
	c.lastID++
	r.ID, c.waiting[c.lastID] = c.lastID, replied
	c.mu.Unlock()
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
		if r.Callback != nil {
			go func() { _ = c.out.send(request{Result: c.serve(*r.Callback)}) }() // If the agent has gone, its output ends too.
			continue
		}
		c.mu.Lock()
		if replied, known := c.waiting[r.ID]; known {
			replied <- r
			delete(c.waiting, r.ID)
		}
		c.mu.Unlock()
	}
}

func (c *Client) serve(asked callback) *result {
	c.mu.Lock()
	hide, restart := c.hide, c.restart
	c.mu.Unlock()
	if asked.Hide != nil && hide != nil {
		hide(asked.Hide)
	}
	if !asked.Restart {
		return &result{}
	}
	addresses, err := restart()
	if err != nil {
		return &result{Error: err.Error()}
	}
	return &result{Addresses: addresses}
}

func (c *Client) setHide(hide func(secret.List)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hide = hide
}

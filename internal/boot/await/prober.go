package await

import (
	"context"
	"net/netip"

	"github.com/rampart/rampart/internal/boot/sockets"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks"
	"github.com/rampart/rampart/internal/probe"
)

// A Prober lists a server's sockets and probes them, from the server's own network.
type Prober interface {
	Look(context.Context) (sockets.View, error)
	Probe(context.Context, probe.Plan) (*capture.Capture, error)
	Inspect(context.Context, []netip.AddrPort) (sockets.Inspection, error)
}

// LocalProber probes from this process.
type LocalProber func(context.Context) (sockets.View, error)

// Look lists the sockets.
func (look LocalProber) Look(ctx context.Context) (sockets.View, error) { return look(ctx) }

// Probe runs the plan.
func (LocalProber) Probe(ctx context.Context, plan probe.Plan) (*capture.Capture, error) {
	return checks.Run(ctx, plan), nil
}

// Inspect looks for what listens and cannot be probed.
func (LocalProber) Inspect(ctx context.Context, addresses []netip.AddrPort) (sockets.Inspection, error) {
	return sockets.Inspect(ctx, addresses), nil
}

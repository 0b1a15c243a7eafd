package boot

import (
	"context"
	"errors"
	"fmt"

	"github.com/rampart/rampart/internal/boot/await"
	"github.com/rampart/rampart/internal/boot/sockets"
)

// singlePortProber sees only the server's port of a namespace in which others listen too.
type singlePortProber struct {
	await.Prober
	wanted func(port uint16) bool
}

func (n singlePortProber) Look(ctx context.Context) (sockets.View, error) {
	view, err := n.Prober.Look(ctx)
	return view.On(n.wanted), err
}

func (s *scanner) isNamedPort(port uint16) bool { return port == s.Target.Port }

var errPortTaken = errors.New("stop what listens there, or give the server another `port`")

// checkPortFree keeps a stranger that has the server's port from being scanned in its place.
// The prober sees that port alone.
func checkPortFree(ctx context.Context, from await.Prober) error {
	view, err := from.Look(ctx)
	if len(view.Listeners) > 0 {
		return fmt.Errorf("%s is already in use; %w", view.Listeners[0], errPortTaken)
	}
	return err
}

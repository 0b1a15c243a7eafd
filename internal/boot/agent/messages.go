package agent

import (
	"encoding/json"
	"errors"
	"io"
	"net/netip"
	"sync"

	"github.com/rampart/rampart/internal/boot/sockets"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/issuer"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/secret"
)

// A request goes from the scan to the agent. With no field set, it asks for a view of the namespace.
type request struct {
	// ID comes back in the reply.
	ID    int         `json:"id,omitempty"`
	Probe *probe.Plan `json:"probe,omitempty"`
	// Restartable is set when the plan has a Restart, which stays with the scan.
	Restartable bool           `json:"restartable,omitempty"`
	Issuer      *issuer.Config `json:"issuer,omitempty"`
	Assign      netip.Addr     `json:"assign,omitzero"`
	Inspect     *inspection    `json:"inspect,omitempty"`
	// Result ends a callback, and gets no reply.
	Result *result `json:"result,omitempty"`
}

type inspection struct {
	Addresses []netip.AddrPort `json:"addresses"`
}

// A reply goes from the agent to the scan.
type reply struct {
	ID         int                `json:"id,omitempty"`
	View       sockets.View       `json:"view,omitzero"`
	Capture    *capture.Capture   `json:"capture,omitempty"`
	Issuer     issuer.Settings    `json:"issuer,omitzero"`
	Inspection sockets.Inspection `json:"inspection,omitzero"`
	Error      string             `json:"error,omitempty"`
	// Callback answers no request, and may come at any time.
	Callback *callback `json:"callback,omitempty"`
}

// A callback is something that the agent needs the scan to do.
type callback struct {
	// Hide holds secrets that came to be after the scan had begun.
	Hide secret.List `json:"hide,omitempty"`
	// Restart asks for the server to be started anew.
	Restart bool `json:"restart,omitempty"`
}

type result struct {
	// Addresses are those of a server that has been restarted.
	Addresses []string `json:"addresses,omitempty"`
	Error     string   `json:"error,omitempty"`
}

func errorOf(text string) error {
	if text == "" {
		return nil
	}
	return errors.New(text)
}

// A sender writes whole messages, from any goroutine.
type sender[T any] struct {
	mu      sync.Mutex
	encoder *json.Encoder
}

func newSender[T any](w io.Writer) *sender[T] { return &sender[T]{encoder: json.NewEncoder(w)} }

func (s *sender[T]) send(message T) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.encoder.Encode(message)
}

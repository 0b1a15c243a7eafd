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
	// ID comes back in the reply. With a Result, it is the callback's.
	ID    int         `json:"id,omitempty"`
	Probe *probe.Plan `json:"probe,omitempty"`
	// Restartable and Renewable are set when the plan has a Restart and a RenewToken, which stay with the scan.
	Renewable   bool           `json:"renewable,omitempty"`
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
	// RenewToken asks for the token of a server that has been restarted.
	RenewToken bool `json:"renew_token,omitempty"`
}

type result struct {
	// Addresses are those of a server that has been restarted.
	Addresses []string `json:"addresses,omitempty"`
	Token     string   `json:"token,omitempty"`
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

// An inbox hands each answer to the caller that waits for its ID. The zero value is ready to use.
type inbox[T any] struct {
	mu      sync.Mutex
	lastID  int
	waiting map[int]chan T
}

// expect returns a new ID, and the channel on which its answer will come.
func (b *inbox[T]) expect() (int, <-chan T) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.waiting == nil {
		b.waiting = map[int]chan T{}
	}
	b.lastID++
	b.waiting[b.lastID] = make(chan T, 1)
	return b.lastID, b.waiting[b.lastID]
}

func (b *inbox[T]) deliver(id int, answer T) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if answered, known := b.waiting[id]; known {
		answered <- answer
		delete(b.waiting, id)
	}
}

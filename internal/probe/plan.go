// Package probe finds a server's MCP endpoints, sends them the battery, and records what happens.
package probe

import (
	"context"
	"net"
	"time"

	"github.com/rampart/rampart/internal/capture"
)

// A Plan says where to probe and with what. It travels as JSON into the server's network namespace.
type Plan struct {
	// Addresses are the host:port pairs to connect to. Those with one port are taken
	// to be one listener, and the first of them that answers gets the whole battery.
	Addresses []string `json:"addresses"`
	// Scheme is "http" or "https"; empty tries both.
	Scheme string `json:"scheme,omitempty"`
	// Host is the Host header that a real client sends; empty means localhost:PORT.
	Host string `json:"host,omitempty"`
	// Paths are the endpoints that the user named; with none, the usual ones are tried.
	Paths []string `json:"paths,omitempty"`
	// Query goes with every request to a named path, and is a secret.
	Query string `json:"query,omitempty"`

	Token       string `json:"token,omitempty"`
	SecondToken string `json:"second_token,omitempty"`
	// TokenHeader is empty for "Authorization: Bearer".
	TokenHeader string         `json:"token_header,omitempty"`
	Passthrough bool           `json:"passthrough,omitempty"`
	Headers     capture.Header `json:"headers,omitempty"`
	// Conceal holds further secrets, which are not sent but which the server may echo.
	Conceal []string `json:"conceal,omitempty"`
	// CA holds PEM certificates to trust besides the system's.
	CA []byte `json:"ca,omitempty"`

	Deployment capture.Deployment `json:"deployment"`
	// Stress allows the probes that could hurt the server.
	Stress bool `json:"rough,omitempty"`
	// Disposable is set when the server ends with the scan, so its session ids are no secret.
	Disposable bool `json:"disposable,omitempty"`
	// ControlOnly stops at the first door's control, as a [capture.Trial] needs.
	ControlOnly bool `json:"control_only,omitempty"`

	// Rehearsal makes the run repeatable to the byte.
	Rehearsal *Rehearsal `json:"-"`
}

// A Rehearsal fixes what differs between runs: requests go one at a time,
// at a set date, to a listener whose real port is not recorded.
type Rehearsal struct {
	Now  time.Time
	Dial func(ctx context.Context, address string) (net.Conn, error)
}

package probe

import (
	"context"
	"crypto/x509"
	"time"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/issuer"
	"github.com/rampart/rampart/internal/secret"
	"github.com/rampart/rampart/internal/wire"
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
	// Routes are those that the source or the log shows.
	Routes []Route `json:"routes,omitempty"`
	// FoundElsewhere is set when another port has answered as MCP, so that these are probed even if they do not.
	FoundElsewhere bool `json:"found_elsewhere,omitempty"`
	// Query goes with every request to a named path, and is a secret.
	Query string `json:"query,omitempty"`

	Token       string `json:"token,omitempty"`
	SecondToken string `json:"second_token,omitempty"`
	// TokenHeader is empty for "Authorization: Bearer".
	TokenHeader string         `json:"token_header,omitempty"`
	Passthrough bool           `json:"passthrough,omitempty"`
	Headers     capture.Header `json:"headers,omitempty"`
	// Hide holds further secrets, which are not sent but which the server may echo.
	Hide secret.List `json:"hide,omitempty"`
	// CA holds PEM certificates to trust besides the system's.
	CA []byte `json:"ca,omitempty"`

	Deployment capture.Deployment `json:"deployment"`
	// Stress allows the probes that could harm the server.
	Stress bool `json:"stress,omitempty"`
	// Disposable is set when rampart started the server. It gets every probe, and its session ids are no secret.
	Disposable bool `json:"disposable,omitempty"`
	// Attached is set for a container that rampart did not start, whose addresses need not be loopback.
	Attached bool `json:"attached,omitempty"`
	// ControlOnly stops at the first endpoint's control, as a [capture.Trial] needs.
	ControlOnly bool `json:"control_only,omitempty"`
	// EmptyToken sends the token although it is empty: a server may compare it with the empty one that it was given.
	EmptyToken bool `json:"empty_token,omitempty"`

	// Issuer is the test issuer that the server trusts. It may be nil.
	Issuer *issuer.Issuer `json:"-"`
	// OnSecrets is told of the tokens that the run comes by. It may be nil.
	OnSecrets func(secret.List) `json:"-"`
	// RenewToken returns the token of a server that has been restarted. It may be nil.
	RenewToken func(context.Context) (string, error) `json:"-"`
	// Restart starts the server anew, and returns the addresses that it then has. It may be nil.
	Restart func(context.Context) ([]string, error) `json:"-"`
	// Repeatable makes the run the same to the byte. It may be nil.
	Repeatable *Repeatable `json:"-"`
}

// Repeatable fixes what differs between runs: requests go one at a time,
// at a set date, to a listener whose real port is not recorded.
type Repeatable struct {
	Now  time.Time
	Dial wire.Dialer
}

func (p Plan) roots() *x509.CertPool {
	if p.CA == nil {
		return nil
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	pool.AppendCertsFromPEM(p.CA)
	return pool
}

// Secrets lists what the plan holds that no output may.
func (p Plan) Secrets() secret.List {
	list := secret.List{}
	list.Merge(p.Hide)
	list.AddCredential(p.Query, secret.Query)
	list.Merge(p.credentials().secrets())
	return list
}

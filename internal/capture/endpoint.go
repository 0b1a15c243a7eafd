package capture

import (
	"fmt"
	"net"
	"slices"

	"github.com/rampart/rampart/internal/loopback"
	"github.com/rampart/rampart/internal/sessionid"
)

// Kind is what sort of thing an endpoint is. Each has its own control, and its own meaning of served.
type Kind string

// The kinds.
const (
	MCP       Kind = ""
	HTTPRoute Kind = "route"
	WebSocket Kind = "websocket"
)

// Era is one of the protocol's three HTTP transports.
type Era string

// The eras, oldest first.
const (
	SSE        Era = "sse"
	Streamable Era = "streamable"
	Modern     Era = "2026-07-28"
)

// Title names the era in prose.
func (e Era) Title() string {
	switch e {
	case SSE:
		return "HTTP+SSE"
	case Streamable:
		return "Streamable HTTP"
	case "":
		return "not MCP"
	default:
		return "MCP " + string(e)
	}
}

// AnswersOnStream reports whether a POST's answer comes on an event stream that was opened before.
func (e Era) AnswersOnStream() bool { return e == SSE }

// A Place is one era on one route of one address.
type Place struct {
	// Address is the IP and port that was connected to.
	Address string `json:"address"`
	Scheme  string `json:"scheme"`
	// Host is the Host header that a real client sends.
	Host  string `json:"host"`
	Route string `json:"route"`
	// Era is empty for what is not MCP over HTTP.
	Era Era `json:"era,omitempty"`
}

// Loopback reports whether only the server's own machine can connect here.
func (p Place) Loopback() bool { return loopback.Host(p.Address) }

// Port is the port that was connected to.
func (p Place) Port() string {
	_, port, _ := net.SplitHostPort(p.Address)
	return port
}

func (p Place) String() string {
	return fmt.Sprintf("%s%s (%s)", p.Address, p.Route, p.Era.Title())
}

// An Endpoint is a place that was probed, and the account of every probe there.
type Endpoint struct {
	Place
	Kind Kind `json:"kind,omitempty"`
	// Version is the protocol revision that the server chose.
	Version string `json:"version,omitempty"`
	// ServerName and ServerVersion are what the server calls itself.
	ServerName    string `json:"server_name,omitempty"`
	ServerVersion string `json:"server_version,omitempty"`
	// Secondary marks another address or spelling of an endpoint, where only the guards are checked again.
	Secondary bool `json:"secondary,omitempty"`
	// Undeclared is set when the server serves this era's requests, but does not say that it speaks it.
	Undeclared bool `json:"undeclared,omitempty"`
	// IgnoresUnknownPaths is set when a made-up path on this port got no reply, which is then the server's 404.
	IgnoresUnknownPaths bool `json:"ignores_unknown_paths,omitempty"`
	// Declared is nil for a route that rampart only guessed, or that the user named.
	Declared *Declaration `json:"declared,omitempty"`
	// Sessions is nil when the server issues no ids here.
	Sessions *Sessions `json:"sessions,omitempty"`
	Attempts []Attempt `json:"attempts"`
}

// A Declaration is what the server's source, log or API description says of a route.
type Declaration struct {
	From RouteOrigin `json:"from"`
	// Methods are in upper case. None means any.
	Methods   []string `json:"methods,omitempty"`
	WebSocket bool     `json:"websocket,omitempty"`
	Location  Location `json:"location,omitzero"`
}

// Takes reports whether a request with the method may reach the route's handler.
func (d Declaration) Takes(method string) bool {
	return d.Methods == nil || slices.Contains(d.Methods, method)
}

// RouteOrigin is where a route was first learnt of.
type RouteOrigin string

// The origins.
const (
	FromSource      RouteOrigin = "source"
	FromLog         RouteOrigin = "log"
	FromDescription RouteOrigin = "api-description"
)

// Sessions describes the ids that an endpoint issued.
type Sessions struct {
	// Single is set when the server keeps only one session at a time.
	Single bool `json:"single,omitempty"`
	// IDs are kept only for a server that is thrown away after the scan.
	IDs []string `json:"ids,omitempty"`
	sessionid.Measurement
}

// Opening returns the first control that was served, or else the last attempt at one.
func (e *Endpoint) Opening() Attempt {
	var last Attempt
	for _, a := range e.Attempts {
		if a.Probe != Control {
			continue
		}
		if slices.ContainsFunc(a.Exchanges, Exchange.Served) {
			return a
		}
		last = a
	}
	return last
}

// Control returns the exchange that tells how the [Endpoint.Opening] went.
func (e *Endpoint) Control() Exchange {
	opening := e.Opening()
	if at := slices.IndexFunc(opening.Exchanges, Exchange.Served); at >= 0 {
		return opening.Exchanges[at]
	}
	return opening.Last()
}

// Served reports whether the endpoint served its control.
func (e *Endpoint) Served() bool { return e.Control().Served() }

package capture

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/sessionid"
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
	default:
		return "MCP " + string(e)
	}
}

// A Place is one era on one route of one address.
type Place struct {
	// Address is the IP and port that was connected to.
	Address string `json:"address"`
	Scheme  string `json:"scheme"`
	// Host is the Host header that a real client sends.
	Host  string `json:"host"`
	Route string `json:"route"`
	Era   Era    `json:"era"`
}

// Loopback reports whether only the server's own machine can connect here.
func (p Place) Loopback() bool {
	host, _, _ := net.SplitHostPort(p.Address)
	ip, err := netip.ParseAddr(host)
	return err == nil && (ip.IsLoopback() || ip.IsUnspecified())
}

func (p Place) String() string {
	return fmt.Sprintf("%s%s (%s)", p.Address, p.Route, p.Era.Title())
}

// A Endpoint is a place that answered as MCP, and all that was tried there.
type Endpoint struct {
	Place
	// Version is the protocol revision that the server chose.
	Version string `json:"version,omitempty"`
	// ServerName is what the server calls itself.
	ServerName string `json:"server_name,omitempty"`
	// Secondary marks a further route or address, where only the guards are checked again.
	Secondary bool `json:"side,omitempty"`
	// Sessions is nil when the server issues no ids here.
	Sessions  *Sessions  `json:"sessions,omitempty"`
	Exchanges []Exchange `json:"exchanges"`
}

// Sessions describes the ids that a door issued.
type Sessions struct {
	// Single is set when the server keeps only one session at a time.
	Single bool `json:"single,omitempty"`
	// IDs are kept only for a server that is thrown away after the scan.
	IDs []string `json:"ids,omitempty"`
	sessionid.Measurement
}

// Control returns the first control that was served, or else the last attempt at one.
func (d Endpoint) Control() Exchange {
	var last Exchange
	for _, x := range d.Exchanges {
		if x.Probe != Control {
			continue
		}
		if x.Served() {
			return x
		}
		last = x
	}
	return last
}

// Served reports whether the door served its control.
func (d Endpoint) Served() bool { return d.Control().Served() }

// All returns every exchange of the given probes, in order.
func (d Endpoint) All(probes ...Probe) []Exchange {
	return slices.DeleteFunc(slices.Clone(d.Exchanges), func(x Exchange) bool { return !slices.Contains(probes, x.Probe) })
}

// MetadataURL returns the OAuth resource metadata that the door's challenge to a stranger names, if any.
func (d Endpoint) MetadataURL() string {
	for _, x := range d.All(Control, Anonymous, WrongToken) {
		if _, rest, ok := strings.Cut(x.Reply.Header.Get("WWW-Authenticate"), "resource_metadata="); ok {
			rest = strings.TrimPrefix(rest, `"`)
			return rest[:strings.IndexAny(rest+" ", `", `)]
		}
	}
	return ""
}

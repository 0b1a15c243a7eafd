// Package loopback says whether a name or an address stays on this machine.
package loopback

import (
	"net/netip"
	"net/url"
	"strings"
)

// Host reports whether a host name or an IP address, with or without a port, leads to this machine's loopback.
// That includes the unspecified address, since a connection to it does.
func Host(host string) bool {
	ip, err := netip.ParseAddr(host)
	if err != nil {
		host = (&url.URL{Host: host}).Hostname()
		ip, err = netip.ParseAddr(host)
	}
	if err == nil {
		return ip.IsLoopback() || ip.IsUnspecified()
	}
	name := strings.TrimSuffix(strings.ToLower(host), ".")
	return name == "localhost" || strings.HasSuffix(name, ".localhost")
}

// Package sockets tells what listens in a network namespace, and by which addresses it can be reached.
package sockets

import (
	"cmp"
	"net"
	"net/netip"
	"slices"
)

// maxOwn bounds the addresses of a machine that has one for each of its bridges and tunnels.
const maxOwn = 4

// A View is a network namespace at one moment.
type View struct {
	// Listeners are the TCP sockets as bound.
	Listeners []netip.AddrPort `json:"listeners"`
	// Interfaces are the namespace's own addresses, loopback included.
	Interfaces []netip.Addr `json:"interfaces"`
}

// Around returns a view of the given listeners in this process's namespace.
func Around(listeners []netip.AddrPort) (View, error) {
	slices.SortFunc(listeners, netip.AddrPort.Compare)
	view := View{Listeners: slices.Compact(listeners)}
	assigned, err := net.InterfaceAddrs()
	for _, address := range assigned {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil {
			view.Interfaces = append(view.Interfaces, prefix.Addr())
		}
	}
	return view, err
}

// On keeps the listeners whose port is wanted.
func (v View) On(wanted func(port uint16) bool) View {
	v.Listeners = slices.DeleteFunc(slices.Clone(v.Listeners), func(l netip.AddrPort) bool { return !wanted(l.Port()) })
	return v
}

// Addresses lists where the listeners take connections, port by port, loopback first.
func (v View) Addresses() []netip.AddrPort {
	var all []netip.AddrPort
	for _, listener := range v.Listeners {
		for _, ip := range v.reach(listener.Addr()) {
			all = append(all, netip.AddrPortFrom(ip, listener.Port()))
		}
	}
	rank := func(a netip.AddrPort) int {
		if a.Addr().IsLoopback() {
			return 0
		}
		return 1
	}
	slices.SortFunc(all, func(a, b netip.AddrPort) int {
		return cmp.Or(cmp.Compare(a.Port(), b.Port()), rank(a)-rank(b), a.Compare(b))
	})
	return slices.Compact(all)
}

func (v View) reach(bound netip.Addr) []netip.Addr {
	if !bound.IsUnspecified() {
		return []netip.Addr{bound}
	}
	loopback := []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1})}
	var own []netip.Addr
	for _, ip := range v.Interfaces {
		switch {
		case bound.Is4() && !ip.Is4(): // Whereas [::] takes IPv4 too, unless the server asked otherwise.
		case ip == netip.IPv6Loopback():
			loopback = append(loopback, ip)
		case ip.IsGlobalUnicast() && len(own) < maxOwn:
			own = append(own, ip)
		}
	}
	return append(loopback, own...)
}

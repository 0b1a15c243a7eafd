package boot

import (
	"net/netip"
	"slices"

	"github.com/rampart/rampart/internal/boot/sockets"
	"github.com/rampart/rampart/internal/discover"
)

// unopenedPorts are those that the image or the log announces, and on which nothing listens.
func (w waiter) unopenedPorts(view sockets.View) []uint16 {
	ports := slices.Clone(w.exposed)
	for _, announced := range discover.Announcements(w.log()) {
		ports = append(ports, announced.Port)
	}
	slices.Sort(ports)
	return slices.DeleteFunc(slices.Compact(ports), func(port uint16) bool {
		isOpen := slices.ContainsFunc(view.Listeners, func(l netip.AddrPort) bool { return l.Port() == port })
		return port == 0 || isOpen || !w.wanted(port)
	})
}

package boot

import (
	"slices"

	"github.com/rampart/rampart/internal/discover"
)

// unopenedPorts are those that the image or the log announces, and on which nothing has listened.
func (w waiter) unopenedPorts(seen *observation) []uint16 {
	ports := slices.Clone(w.exposed)
	for _, announced := range discover.Announcements(w.log()) {
		ports = append(ports, announced.Port)
	}
	slices.Sort(ports)
	return slices.DeleteFunc(slices.Compact(ports), func(port uint16) bool {
		return port == 0 || slices.Contains(seen.opened, port) || !w.wanted(port)
	})
}

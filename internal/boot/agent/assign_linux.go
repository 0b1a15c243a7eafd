package agent

import (
	"net/netip"

	"golang.org/x/sys/unix"
)

// assign adds an IPv4 address to the loopback interface, under an alias so that 127.0.0.1 stays.
func assign(address netip.Addr) error {
	alias, err := unix.NewIfreq("lo:own")
	if err != nil {
		return err
	}
	if err := alias.SetInet4Addr(address.AsSlice()); err != nil {
		return err
	}
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	return unix.IoctlIfreq(socket, unix.SIOCSIFADDR, alias)
}

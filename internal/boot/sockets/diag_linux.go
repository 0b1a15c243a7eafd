package sockets

import (
	"encoding/binary"
	"net/netip"
	"syscall"

	"golang.org/x/sys/unix"
)

// askKernel lists the listeners of one address family through sock_diag(7).
func askKernel(ipv6 bool) ([]netip.AddrPort, error) {
	const requestSize, replySize, tcpListen = unix.SizeofNlMsghdr + 56, 72, 10
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return nil, err
	}
	defer func() { _ = unix.Close(fd) }()

	family, size := byte(unix.AF_INET), 4
	if ipv6 {
		family, size = unix.AF_INET6, 16
	}
	request, _ := binary.Append(nil, binary.NativeEndian, struct {
		unix.NlMsghdr
		Family, Protocol, _, _ byte
		States                 uint32
		_                      [48]byte
	}{
		NlMsghdr: unix.NlMsghdr{
			Len: requestSize, Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST | unix.NLM_F_DUMP,
		},
		Family: family, Protocol: unix.IPPROTO_TCP, States: 1 << tcpListen,
	})
	if _, err := unix.Write(fd, request); err != nil {
		return nil, err
	}

	var listeners []netip.AddrPort
	for buffer := make([]byte, 32<<10); ; {
		n, err := unix.Read(fd, buffer)
		if err != nil {
			return nil, err
		}
		messages, err := syscall.ParseNetlinkMessage(buffer[:n])
		if err != nil {
			return nil, err
		}
		for _, m := range messages {
			switch {
			// The end of a dump carries its error number.
			case m.Header.Type == unix.NLMSG_DONE && len(m.Data) >= 4 && binary.NativeEndian.Uint32(m.Data) == 0:
				return listeners, nil
			case m.Header.Type != unix.SOCK_DIAG_BY_FAMILY || len(m.Data) < replySize:
				return nil, unix.EOPNOTSUPP
			}
			ip, _ := netip.AddrFromSlice(m.Data[8 : 8+size])
			listeners = append(listeners, netip.AddrPortFrom(ip.Unmap(), binary.BigEndian.Uint16(m.Data[4:])))
		}
	}
}

package testbed

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"net/netip"
)

// FreeAddress returns a loopback port for another process to listen on. It is below
// those that the system hands out, so that no other test is given it meanwhile.
func FreeAddress(ctx context.Context) (netip.AddrPort, error) {
	for range 100 {
		address := netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), uint16(20000+rand.IntN(10000)))
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address.String())
		if err != nil {
			continue
		}
		listener.Close()
		// A process that was being forked just then keeps the socket open for a moment.
		if !accepts(ctx, address) {
			return address, ctx.Err()
		}
	}
	return netip.AddrPort{}, errors.New("no free port")
}

func accepts(ctx context.Context, address netip.AddrPort) bool {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address.String())
	if err == nil {
		conn.Close()
	}
	return err == nil
}

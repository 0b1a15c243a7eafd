package sockets

import (
	"net"
	"slices"
	"testing"
)

func TestTheKernelAndItsTablesAgree(t *testing.T) {
	for address, table := range map[string]string{"127.0.0.1:0": "/proc/net/tcp", "[::1]:0": "/proc/net/tcp6"} {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			continue // no IPv6 here
		}
		defer listener.Close()
		want := listener.Addr().(*net.TCPAddr).AddrPort()
		asked, err := askKernel(want.Addr().Is6())
		if err != nil {
			t.Skipf("this kernel has no sock_diag: %v", err)
		}
		if read, _ := readTable(table); !slices.Contains(asked, want) || !slices.Contains(read, want) {
			t.Errorf("%s: the kernel lists %v, its table %v", want, asked, read)
		}
	}
}

package wire

import (
	"net/http"
	"net/http/httptest"
	"syscall"
	"testing"
)

func TestAConnectionLeavesItsPortBindable(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	conn, err := DialTCP(t.Context(), server.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	raw, err := conn.(syscall.Conn).SyscallConn()
	if err != nil {
		t.Fatal(err)
	}

	// Binding the port would depend on the other connections of the machine, which can share it.
	reusable := 0
	_ = raw.Control(func(fd uintptr) {
		reusable, err = syscall.GetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_REUSEADDR)
	})
	if reusable == 0 {
		t.Errorf("SO_REUSEADDR is not set: %v", err)
	}
}

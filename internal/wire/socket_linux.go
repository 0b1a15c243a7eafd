package wire

import "syscall"

// leavePortBindable keeps a closed connection from holding its port for a minute, against a server that wants it later.
func leavePortBindable(_, _ string, conn syscall.RawConn) error {
	return conn.Control(func(fd uintptr) {
		_ = syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1) // The connection works without it.
	})
}

//go:build !linux

package wire

import "syscall"

// The option that Linux needs means something else on other systems.
func leavePortBindable(_, _ string, _ syscall.RawConn) error { return nil }

//go:build !linux

package sockets

import (
	"errors"
	"net/netip"
)

func askKernel(bool) ([]netip.AddrPort, error) { return nil, errors.ErrUnsupported }

//go:build !linux

package agent

import (
	"errors"
	"net/netip"
)

func assign(netip.Addr) error { return errors.ErrUnsupported }

package sockets

import (
	"bufio"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"
)

const listenState = "0A"

// dockerDNS is where the engine's resolver listens in every container on a user-defined network.
var dockerDNS = netip.AddrFrom4([4]byte{127, 0, 0, 11})

// Here views this process's namespace through Linux's socket tables.
func Here() (View, error) {
	// The kernel takes milliseconds to walk each table, however empty.
	var group errgroup.Group
	var v4, v6 []netip.AddrPort
	group.Go(func() (err error) { v4, err = readTable("/proc/net/tcp"); return err })
	group.Go(func() (err error) { v6, err = readTable("/proc/net/tcp6"); return err })
	if err := group.Wait(); err != nil {
		return View{}, err
	}
	return Around(slices.DeleteFunc(append(v4, v6...), func(l netip.AddrPort) bool { return l.Addr() == dockerDNS }))
}

func readTable(name string) ([]netip.AddrPort, error) {
	file, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil // The kernel was built without this family.
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	return parseTable(file)
}

// parseTable returns the listening sockets of a table in the format of /proc/net/tcp or tcp6.
func parseTable(table io.Reader) ([]netip.AddrPort, error) {
	var listeners []netip.AddrPort
	rows := bufio.NewScanner(table)
	for rows.Scan() {
		fields := strings.Fields(rows.Text())
		if len(fields) < 4 || fields[3] != listenState {
			continue
		}
		local, ok := parseAddress(fields[1])
		if !ok {
			return nil, fmt.Errorf("socket table: %.60q is not an address", fields[1])
		}
		listeners = append(listeners, local)
	}
	return listeners, rows.Err()
}

// parseAddress reads "0100007F:1F90", in which each 32-bit word is in the machine's byte order.
func parseAddress(text string) (netip.AddrPort, bool) {
	hexIP, hexPort, _ := strings.Cut(text, ":")
	raw, ipErr := hex.DecodeString(hexIP)
	port, portErr := strconv.ParseUint(hexPort, 16, 16)
	if ipErr != nil || portErr != nil || len(raw)%4 != 0 {
		return netip.AddrPort{}, false
	}
	for word := range slices.Chunk(raw, 4) {
		binary.NativeEndian.PutUint32(word, binary.BigEndian.Uint32(word))
	}
	ip, ok := netip.AddrFromSlice(raw)
	return netip.AddrPortFrom(ip.Unmap(), uint16(port)), ok
}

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
)

const listenState = "0A"

// dockerDNS is where the engine's resolver listens in every container on a user-defined network.
var dockerDNS = netip.AddrFrom4([4]byte{127, 0, 0, 11})

// Here views this process's namespace, on Linux.
func Here() (View, error) {
	var all []netip.AddrPort
	for table, ipv6 := range map[string]bool{"/proc/net/tcp": false, "/proc/net/tcp6": true} {
		// Every kernel has the tables, but takes milliseconds to walk each, however empty.
		listeners, err := askKernel(ipv6)
		if err != nil {
			listeners, err = readTable(table)
		}
		if err != nil {
			return View{}, err
		}
		all = append(all, listeners...)
	}
	return Around(slices.DeleteFunc(all, func(l netip.AddrPort) bool { return l.Addr() == dockerDNS }))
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

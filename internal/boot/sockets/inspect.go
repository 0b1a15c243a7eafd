package sockets

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/netip"
	"os"
	"slices"
	"strings"
	"time"
)

// An Inspection shows the ways of listening that rampart cannot probe.
type Inspection struct {
	// Unix are the paths of the namespace's listening Unix sockets, on Linux.
	Unix []string `json:"unix,omitempty"`
	// HTTP2 are the addresses that speak HTTP/2 without TLS.
	HTTP2 []netip.AddrPort `json:"http2,omitempty"`
}

// Inspect looks at this process's namespace, and at the given addresses in it.
func Inspect(ctx context.Context, addresses []netip.AddrPort) Inspection {
	const mostAddresses = 8
	var found Inspection
	if table, err := os.Open("/proc/net/unix"); err == nil {
		defer table.Close()
		found.Unix = parseUnixTable(table)
	}
	for _, address := range addresses[:min(len(addresses), mostAddresses)] {
		if speaksHTTP2(ctx, address) {
			found.HTTP2 = append(found.HTTP2, address)
		}
	}
	return found
}

// parseUnixTable returns the paths of the listening sockets in a table in the format of /proc/net/unix.
func parseUnixTable(table io.Reader) []string {
	const acceptsConnections = "00010000"
	var paths []string
	for rows := bufio.NewScanner(table); rows.Scan(); {
		if fields := strings.Fields(rows.Text()); len(fields) > 7 && fields[3] == acceptsConnections {
			paths = append(paths, strings.Join(fields[7:], " "))
		}
	}
	slices.Sort(paths)
	return paths
}

// speaksHTTP2 sends the client's preface, to which a server's first frame is SETTINGS (RFC 9113, section 3.4).
func speaksHTTP2(ctx context.Context, address netip.AddrPort) bool {
	const (
		preface       = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
		emptySettings = "\x00\x00\x00\x04\x00\x00\x00\x00\x00"
	)
	dialer := net.Dialer{Deadline: time.Now().Add(time.Second)}
	conn, err := dialer.DialContext(ctx, "tcp", address.String())
	if err != nil {
		return false
	}
	defer conn.Close()
	_ = conn.SetDeadline(dialer.Deadline) // It fails only on a closed connection, as the write then does.
	if _, err := io.WriteString(conn, preface+emptySettings); err != nil {
		return false
	}
	header := make([]byte, len(emptySettings))
	_, err = io.ReadFull(conn, header)
	return err == nil && string(header[3:]) == emptySettings[3:]
}

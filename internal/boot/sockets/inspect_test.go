package sockets

import (
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestInspectTellsHTTP2FromHTTP1(t *testing.T) {
	first, second := httptest.NewServer(nil), httptest.NewUnstartedServer(nil)
	defer first.Close()
	second.Config.Protocols = new(http.Protocols)
	second.Config.Protocols.SetUnencryptedHTTP2(true)
	second.Start()
	defer second.Close()
	addresses := []netip.AddrPort{
		netip.MustParseAddrPort(first.Listener.Addr().String()),
		netip.MustParseAddrPort(second.Listener.Addr().String()),
	}
	if got := Inspect(t.Context(), addresses).HTTP2; !slices.Equal(got, addresses[1:]) {
		t.Errorf("of %v, HTTP/2 is said to be at %v", addresses, got)
	}
}

func TestInspectFindsAUnixSocket(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has the table")
	}
	path := filepath.Join(t.TempDir(), "a b.sock")
	listener, err := net.Listen("unix", path)
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if !slices.Contains(Inspect(t.Context(), nil).Unix, path) {
		t.Errorf("%s was not found", path)
	}
}

func FuzzParseUnixTable(f *testing.F) {
	f.Add("0000000000000000: 00000002 00000000 00010000 0001 01 20431 /run/mcp.sock\n")
	f.Fuzz(func(t *testing.T, table string) {
		if slices.Contains(parseUnixTable(strings.NewReader(table)), "") {
			t.Error("a socket has no path")
		}
	})
}

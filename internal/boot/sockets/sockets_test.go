package sockets

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// row writes an address as the kernel does.
func row(local netip.AddrPort, state string) string {
	var ip []byte
	for word := range slices.Chunk(local.Addr().AsSlice(), 4) {
		ip = fmt.Appendf(ip, "%08X", binary.NativeEndian.Uint32(word))
	}
	return fmt.Sprintf("   0: %s:%04X 00000000:0000 %s 00000000:00000000 00:00000000 00000000     0        0 4242 1\n", ip, local.Port(), state)
}

const heading = "  sl  local_address rem_address   st tx_queue rx_queue tr tm->when retrnsmt   uid  timeout inode\n"

func TestTablesOfRandomSockets(t *testing.T) {
	random := rand.NewChaCha8([32]byte{1})
	for range 500 {
		table, want := heading, []netip.AddrPort(nil)
		for range random.Uint64() % 8 {
			raw := make([]byte, 4+12*(random.Uint64()%2))
			_, _ = random.Read(raw)
			ip, _ := netip.AddrFromSlice(raw)
			local, state := netip.AddrPortFrom(ip, uint16(random.Uint64())), []string{"0A", "01", "06"}[random.Uint64()%3]
			if table += row(local, state); state == "0A" {
				want = append(want, local)
			}
		}
		if got, err := parseTable(strings.NewReader(table)); err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %v, %v; want %v from\n%s", got, err, want, table)
		}
	}
}

func FuzzParseTable(f *testing.F) {
	for _, address := range []string{"127.0.0.1:8000", "[::]:80", "[::ffff:127.0.0.1]:65535"} {
		table := heading + row(netip.MustParseAddrPort(address), "0A")
		for cut := len(heading); cut < len(heading)+50; cut += 3 {
			f.Add(table[:cut] + table[cut+1:])
		}
		f.Add(table)
	}
	f.Fuzz(func(t *testing.T, table string) {
		listeners, err := parseTable(strings.NewReader(table))
		if err != nil {
			return
		}
		var again strings.Builder
		for _, l := range listeners {
			if !l.IsValid() || l.Addr().Is4In6() {
				t.Fatalf("%v is no address to connect to", l)
			}
			again.WriteString(row(l, "0A"))
		}
		if reread, err := parseTable(strings.NewReader(again.String())); err != nil || !slices.Equal(reread, listeners) {
			t.Fatalf("%v became %v, %v", listeners, reread, err)
		}
	})
}

func TestHereSeesARealListener(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the tables are Linux's")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if view, err := Here(); err != nil || !slices.Contains(view.Listeners, netip.MustParseAddrPort(listener.Addr().String())) {
		t.Errorf("%s is not in %v (%v)", listener.Addr(), view.Listeners, err)
	}
}

func TestAddresses(t *testing.T) {
	var interfaces []netip.Addr
	for _, ip := range []string{"10.0.0.2", "127.0.0.1", "::1", "fe80::1", "fd00::2"} {
		interfaces = append(interfaces, netip.MustParseAddr(ip))
	}
	for bound, want := range map[string]string{
		"127.0.0.1:80":                       "[127.0.0.1:80]",
		"0.0.0.0:80":                         "[127.0.0.1:80 10.0.0.2:80]",
		"[::]:80":                            "[127.0.0.1:80 [::1]:80 10.0.0.2:80 [fd00::2]:80]",
		"0.0.0.0:80 [::]:80":                 "[127.0.0.1:80 [::1]:80 10.0.0.2:80 [fd00::2]:80]",
		"10.0.0.2:90 [::1]:90 127.0.0.1:100": "[[::1]:90 10.0.0.2:90 127.0.0.1:100]",
	} {
		view := View{Interfaces: interfaces}
		for listener := range strings.FieldsSeq(bound) {
			view.Listeners = append(view.Listeners, netip.MustParseAddrPort(listener))
		}
		if got := fmt.Sprint(view.Addresses()); got != want {
			t.Errorf("%s: got %s, want %s", bound, got, want)
		}
	}
}

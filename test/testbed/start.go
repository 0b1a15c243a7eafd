package testbed

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// A Server is a running fixture.
type Server struct {
	// Address is 127.0.0.1 and the port.
	Address netip.AddrPort
	// URL is the MCP endpoint at Address.
	URL string

	kill   context.CancelFunc
	exited chan struct{}
	output bytes.Buffer
}

// Env is what the server needs in its environment to listen on port and contact nobody.
func (Build) Env(port uint16) []string {
	return []string{fmt.Sprint("PORT=", port), "FASTMCP_CHECK_FOR_UPDATES=off", "OTEL_SDK_DISABLED=true"}
}

// Start runs the server on a free port and returns once it listens. It ends with ctx or [Server.Stop].
func (b Build) Start(ctx context.Context, env ...string) (*Server, error) {
	if b.Wildcard() && !isolated() {
		return nil, fmt.Errorf("%s binds every interface: run it in a container or under Isolated", b.Name)
	}
	address, err := FreeAddress(ctx)
	if err != nil {
		return nil, err
	}
	ctx, kill := context.WithCancel(ctx)
	s := &Server{Address: address, URL: "http://" + address.String() + b.Path, kill: kill, exited: make(chan struct{})}
	cmd := exec.CommandContext(ctx, b.Command[0], b.Command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = b.Dir, &s.output, &s.output
	cmd.Env = append(append(b.Env(address.Port()), "PATH="+os.Getenv("PATH")), env...)
	go func() {
		defer close(s.exited)
		if err := cmd.Run(); err != nil {
			fmt.Fprintln(&s.output, err)
		}
	}()
	if err := s.awaitListener(ctx); err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", b.Name, err, s.Stop())
	}
	return s, nil
}

// Serve is [Build.Start] for a test, which shows the server's output if it fails.
func (b Build) Serve(t testing.TB, env ...string) *Server {
	t.Helper()
	s, err := b.Start(t.Context(), env...)
	check(t, err)
	t.Cleanup(func() {
		if output := s.Stop(); t.Failed() {
			t.Logf("%s ended its output with:\n%s", b.Name, output[max(0, len(output)-2000):])
		}
	})
	return s
}

// Stop ends the server and returns all that it printed.
func (s *Server) Stop() string {
	s.kill()
	<-s.exited
	return s.output.String()
}

func (s *Server) awaitListener(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	for retry := time.Tick(20 * time.Millisecond); ; {
		if conn, err := new(net.Dialer).DialContext(ctx, "tcp", s.Address.String()); err == nil {
			return conn.Close()
		}
		select {
		case <-retry:
		case <-s.exited:
			return errors.New("it exited before it listened")
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// FreeAddress returns a loopback port for another process to listen on. It is below
// those that the system hands out, so that no other test is given it meanwhile.
func FreeAddress(ctx context.Context) (address netip.AddrPort, err error) {
	for range 100 {
		address = netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), uint16(20000+rand.IntN(10000)))
		var listener net.Listener
		if listener, err = new(net.ListenConfig).Listen(ctx, "tcp", address.String()); err != nil {
			continue
		}
		_ = listener.Close()
		// A process that was being forked just then keeps the socket open for a moment.
		conn, refused := new(net.Dialer).DialContext(ctx, "tcp", address.String())
		if refused != nil {
			return address, ctx.Err()
		}
		_ = conn.Close()
	}
	return address, errors.Join(errors.New("no free port"), err)
}

func client() Fixture { return Fixture{Name: "client", SDK: "go-sdk-1.9.1", Program: "client"} }

// ListTools names the tools that the official Go client finds at url, when it sends
// that Host and any further "Name: value" headers.
func ListTools(t testing.TB, url, host string, headers ...string) ([]string, error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	out, err := exec.CommandContext(ctx, client().Require(t).Installed, append([]string{url, host}, headers...)...).CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("the official client failed: %w: %s", err, out)
	}
	return strings.Fields(string(out)), nil
}

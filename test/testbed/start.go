package testbed

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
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
	endpoint := "http://" + address.String() + b.Path
	s := &Server{Address: address, URL: endpoint, kill: kill, exited: make(chan struct{})}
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
	for !accepts(ctx, s.Address) {
		select {
		case <-time.After(20 * time.Millisecond):
		case <-s.exited:
			return errors.New("it exited before it listened")
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

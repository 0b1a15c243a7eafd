package await_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/boot/await"
	"github.com/rampart/rampart/internal/boot/sockets"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/refserver"
	"github.com/rampart/rampart/internal/rules"
)

// A server is the ports that a test has opened.
type server struct {
	t         *testing.T
	mu        sync.Mutex
	listeners []netip.AddrPort
}

// soundServer has one port with no flaw.
func soundServer(t *testing.T) *server {
	s := &server{t: t}
	s.open(refserver.New(refserver.Policy{}))
	return s
}

func (s *server) open(handler http.Handler) string {
	port := httptest.NewServer(handler)
	s.t.Cleanup(port.Close)
	address := port.Listener.Addr().String()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listeners = append(s.listeners, netip.MustParseAddrPort(address))
	return address
}

func (s *server) look(context.Context) (sockets.View, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return sockets.View{Listeners: slices.Clone(s.listeners)}, nil
}

func (s *server) audit() *audit.Report {
	waiter := await.Waiter{
		From: await.LocalProber(s.look), Exits: await.WatchExit(func() *capture.Exit { return nil }),
		Plan: probe.Plan{Deployment: capture.Local}, Patience: time.Minute,
		Wanted: func(uint16) bool { return true }, Log: func() string { return "" },
	}
	seen, err := waiter.Run(s.t.Context())
	if err != nil {
		s.t.Fatal(err)
	}
	return audit.Judge(seen.Record(capture.Server{Kind: capture.StartedProcess}), audit.Policy{FailOn: rules.High})
}

// unreadyFor answers 503 on every path, until so long after its first request.
func unreadyFor(duration time.Duration, then http.Handler) http.Handler {
	firstRequest := sync.OnceValue(time.Now)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if time.Since(firstRequest()) < duration {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		then.ServeHTTP(w, r)
	})
}

func TestASecondPortThatIsNotReady(t *testing.T) {
	t.Parallel()
	unguarded := refserver.New(refserver.Policy{}.With(refserver.NoGuard))
	hangsUp := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	for name, c := range map[string]struct {
		handler        http.Handler
		graded, passed bool
	}{
		"and then open":    {unreadyFor(time.Second, unguarded), true, false},
		"and then not MCP": {unreadyFor(time.Second, http.NotFoundHandler()), true, true},
		"and then mute":    {unreadyFor(time.Second, hangsUp), false, false},
		"for good":         {unreadyFor(time.Hour, unguarded), false, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := soundServer(t)
			address := s.open(c.handler)
			r := s.audit()
			if (r.Grade != nil) != c.graded || r.Passed != c.passed {
				t.Errorf("grade %v, passed %t, incomplete: %q", r.Grade, r.Passed, r.Incomplete)
			}
			if !c.graded && !strings.Contains(strings.Join(r.Incomplete, " "), address) {
				t.Errorf("%s is not named in %q", address, r.Incomplete)
			}
		})
	}
}

func TestAServerThatKeepsOpeningPortsGetsNoGrade(t *testing.T) {
	t.Parallel()
	s := soundServer(t)
	var openAnother func()
	openAnother = func() {
		next := sync.OnceFunc(openAnother)
		s.open(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			next()
			http.NotFound(w, r)
		}))
	}
	openAnother()
	if r := s.audit(); r.Grade != nil || !strings.Contains(strings.Join(r.Incomplete, " "), "kept opening ports") {
		t.Errorf("grade %v, incomplete: %q", r.Grade, r.Incomplete)
	}
}

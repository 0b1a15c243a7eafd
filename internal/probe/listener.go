package probe

import (
	"context"
	"crypto/tls"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"sync"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe/pace"
	"github.com/rampart/rampart/internal/wire"
)

// A listener is one port, on each address that it is bound to.
type listener struct {
	run *run
	// port is the one that is recorded. currentPort differs once a restart has moved the server.
	port, currentPort string
	addresses         []string
	pacer             *pace.Pacer
	tickets           tls.ClientSessionCache

	// base has the address, scheme and Host under which the port speaks HTTP. It is zero if it does not.
	base      capture.Place
	endpoints []*Endpoint
	misses    []capture.Miss
	// madeUpPath is what a stranger got on a path that does not exist. It is nil until that has been tried.
	madeUpPath *capture.Exchange

	// declared holds the routes that the server is known to have, and declaredPaths their order.
	declared      map[string]*capture.Declaration
	declaredPaths []string
	// others are the endpoints that are not MCP.
	others   []*Endpoint
	hasOther map[otherKey]bool

	mu       sync.Mutex
	tried    map[capture.Place]*candidate
	sessions []*Session
}

func (r *run) groupByPort(ctx context.Context, dial wire.Dialer) []*listener {
	var listeners []*listener
	for _, address := range r.plan.Addresses {
		_, port, _ := net.SplitHostPort(address)
		l := firstOf(listeners, func(l *listener) bool { return l.port == port })
		if l == nil {
			l = &listener{
				run: r, port: port, currentPort: port, pacer: pace.NewPacer(),
				tickets: tls.NewLRUClientSessionCache(4), tried: map[capture.Place]*candidate{},
				declared: map[string]*capture.Declaration{}, hasOther: map[otherKey]bool{},
			}
			l.declarePlanned()
			listeners = append(listeners, l)
		}
		l.addresses = append(l.addresses, pin(ctx, dial, address))
	}
	return listeners
}

// pin resolves a name once, so that every probe meets the same machine.
func pin(ctx context.Context, dial wire.Dialer, address string) string {
	if _, err := netip.ParseAddrPort(address); err == nil {
		return address
	}
	ctx, cancel := context.WithTimeout(ctx, longestTimeout)
	defer cancel()
	conn, err := dial(ctx, address)
	if err != nil {
		return address
	}
	defer func() { _ = conn.Close() }()
	return conn.RemoteAddr().String()
}

func (l *listener) tlsConfig(place capture.Place) *tls.Config {
	if place.Scheme != "https" {
		return nil
	}
	return &tls.Config{
		ServerName:         (&url.URL{Host: place.Host}).Hostname(),
		RootCAs:            l.run.roots(),
		ClientSessionCache: l.tickets,
		MinVersion:         tls.VersionTLS10, // A server with only old TLS is a finding, not a reason to stop.
	}
}

func (l *listener) firstServed() *Endpoint {
	return firstOf(l.endpoints, func(e *Endpoint) bool { return e.served && e.lender == nil })
}

// primaryOf returns the first endpoint that serves the era and gets the whole battery, or nil.
func (l *listener) primaryOf(era capture.Era) *Endpoint {
	return firstOf(l.endpoints, func(e *Endpoint) bool { return e.Era == era && e.served && !e.Evidence.Secondary })
}

// locksEveryPath reports whether any request without credentials is a failed login here.
func (l *listener) locksEveryPath() bool { return l.madeUpPath != nil && l.madeUpPath.RequiresAuth() }

// servesEveryPath reports whether MCP is served whatever the path.
func (l *listener) servesEveryPath() bool {
	return slices.ContainsFunc(l.endpoints, func(e *Endpoint) bool { return e.Route == capture.MadeUpRoute && e.served })
}

// claim reports whether no other candidate has the place, and gives it to this one if so.
func (l *listener) claim(place capture.Place, by *candidate) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.tried[place] == nil {
		l.tried[place] = by
	}
	return l.tried[place] == by
}

func (l *listener) opened(s *Session) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sessions = append(l.sessions, s)
}

func (l *listener) takeSessions() []*Session {
	l.mu.Lock()
	defer l.mu.Unlock()
	sessions := l.sessions
	l.sessions = nil
	return sessions
}

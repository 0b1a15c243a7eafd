package probe

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"slices"
	"sync"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/wire"
)

const usualRoute = "/mcp"

// rarerRoutes are tried when no path was named, unless the server treats every path alike.
var rarerRoutes = []string{"/", "/api/mcp", "/v1/mcp", "/v2/mcp", "/mcp/oauth", "/mcp/sse", "/stream"}

// A listener is one port, on each address that it is bound to.
type listener struct {
	*prober
	port      string
	addresses []string

	doors  []*door
	misses []capture.Miss
	// lockedThroughout is set when even a made-up path asks for credentials.
	lockedThroughout bool

	mu       sync.Mutex
	tried    map[string]bool
	sessions []*session
}

func (p *prober) listeners(ctx context.Context, dial wire.Dialer) []*listener {
	var found []*listener
	for _, address := range p.plan.Addresses {
		_, port, _ := net.SplitHostPort(address)
		at := slices.IndexFunc(found, func(l *listener) bool { return l.port == port })
		if at < 0 {
			at, found = len(found), append(found, &listener{prober: p, port: port, tried: map[string]bool{}})
		}
		found[at].addresses = append(found[at].addresses, pin(ctx, dial, address))
	}
	return found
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

// survey finds the listener's doors and checks their guards.
func (l *listener) survey(ctx context.Context) {
	var main []*door
	var rest []string
	for i, address := range l.addresses {
		if main, rest = l.findMain(ctx, address), slices.Delete(slices.Clone(l.addresses), i, i+1); main != nil {
			break
		}
	}
	l.doors = main
	if main == nil || l.plan.ControlOnly {
		return
	}
	// A side door goes by what its main door has shown, so main doors come first.
	stage := func(doors []*door, do func(*door, context.Context)) []*door {
		for _, side := range []bool{false, true} {
			each(l.prober, slices.DeleteFunc(slices.Clone(doors), func(d *door) bool { return d.side != side }), func(d *door) { do(d, ctx) })
		}
		return doors
	}
	checkGuards := func(doors []*door) []*door { return stage(doors, (*door).checkGuards) }
	// Further doors wait until it is known whether a second session would end the first.
	checkGuards(main)
	var further []*door
	visit, search := func() { stage(main, (*door).receiveVisitors) }, func() {
		further = checkGuards(l.findFurther(ctx, main))
		further = append(further, checkGuards(l.findOnOtherAddresses(ctx, slices.Concat(main, further), rest))...)
	}
	if slices.ContainsFunc(main, func(d *door) bool { return d.fragile }) {
		visit()
		search()
	} else {
		l.together(visit, search)
	}
	l.doors = slices.Concat(main, further)
	stage(further, (*door).receiveVisitors)
}

// findMain returns the doors that the user most likely means.
func (l *listener) findMain(ctx context.Context, address string) []*door {
	for _, scheme := range l.schemes() {
		base := route{listener: l, Place: capture.Place{Address: address, Scheme: scheme, Host: cmp.Or(l.plan.Host, "localhost:"+l.port)}}
		clear(l.tried)
		var doors []*door
		if l.plan.Paths != nil {
			base.named = true
			doors = l.search(ctx, base, l.plan.Paths)
		} else if doors = l.search(ctx, base, []string{usualRoute}); doors == nil && l.speaksHTTP(address, scheme) {
			doors = l.search(ctx, base, slices.Concat(siblings(usualRoute), rarerRoutes))
			// Beside a route that speaks MCP, one that only refuses is some other page.
			speaking := slices.DeleteFunc(slices.Clone(doors), func(d *door) bool { return !d.speaksMCP() })
			doors = slices.Concat(speaking, slices.DeleteFunc(doors, (*door).speaksMCP))
			markSides(doors, nil)
		}
		if len(doors) > 0 {
			return doors
		}
	}
	return nil
}

func (l *listener) schemes() []string {
	if l.plan.Scheme != "" {
		return []string{l.plan.Scheme}
	}
	return []string{"http", "https"}
}

func (l *listener) speaksHTTP(address, scheme string) bool {
	return slices.ContainsFunc(l.misses, func(m capture.Miss) bool {
		return m.Address == address && m.Scheme == scheme && m.Exchange.Reply.Status != 0
	})
}

func (l *listener) newDoor(place capture.Place, query string) *door {
	return &door{prober: l.prober, listener: l, Place: place, query: query, method: "tools/list", mail: &mailbox{}}
}

func (l *listener) opened(s *session) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.sessions = append(l.sessions, s)
}

func (l *listener) openSessions() []*session {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.sessions)
}

// gather lists all doors, those of ports that served first. Beside such a port, one that
// only refuses is as likely to be an admin or metrics port, and does not hold the audit up.
func gather(listeners []*listener) (doors []*door, misses []capture.Miss) {
	var shut []*door
	for _, l := range listeners {
		if slices.ContainsFunc(l.doors, (*door).speaksMCP) {
			doors = append(doors, l.doors...)
		} else {
			shut = append(shut, l.doors...)
		}
		misses = append(misses, l.misses...)
	}
	for _, d := range shut {
		d.side = d.side || doors != nil
	}
	return append(doors, shut...), misses
}

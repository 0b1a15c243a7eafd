package probe

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"path"
	"slices"
	"strings"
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
	checkGuards := func(doors []*door) []*door {
		each(l.prober, doors, func(d *door) { d.checkGuards(ctx) })
		return doors
	}
	receiveVisitors := func(doors []*door, side bool) {
		each(l.prober, doors, func(d *door) {
			if d.side == side {
				d.receiveVisitors(ctx)
			}
		})
	}
	// Further doors wait until it is known whether a second session would end the first.
	checkGuards(main)
	var further []*door
	visit, search := func() { receiveVisitors(main, false) }, func() {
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
	// A side door's visitors go by what the main door's found.
	receiveVisitors(further, false)
	receiveVisitors(l.doors, true)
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
			markSides(doors, nil)
		}
		if doors != nil {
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

// siblings are the routes beside an endpoint on which a fix gets forgotten.
func siblings(endpoint string) []string {
	folder := path.Dir(strings.TrimSuffix(endpoint, "/") + "x")
	return []string{otherSlash(endpoint), path.Join("/", folder, "mcp"), path.Join("/", folder, "sse"), path.Join("/", folder, "mcp_message")}
}

func otherSlash(route string) string {
	if trimmed, ok := strings.CutSuffix(route, "/"); ok {
		return cmp.Or(trimmed, "/")
	}
	return route + "/"
}

// findFurther looks for doors on the other routes of the main doors' address.
func (l *listener) findFurther(ctx context.Context, main []*door) []*door {
	first := main[0]
	if !first.admitted && !first.last().Challenged() {
		return nil
	}
	base := route{listener: l, Place: first.Place, main: main}
	routes := append(siblings(first.Route), capture.MadeUpRoute)
	before := l.failedLogins.Load()
	var streams, doors []*door
	l.together(
		func() { streams = collect(l.prober, main, func(d *door) []*door { return base.streamBeside(ctx, d) }) },
		func() { doors = l.search(ctx, base, routes) },
	)
	doors = append(streams, doors...)
	catchAll := slices.ContainsFunc(doors, func(d *door) bool { return d.Route == capture.MadeUpRoute && d.admitted })
	if everyPathAsks := l.failedLogins.Load()-before > 2; l.plan.Paths == nil && !catchAll && !everyPathAsks {
		doors = append(doors, l.search(ctx, base, rarerRoutes)...)
	}
	// Where the main door is shut, more shut doors say nothing new.
	doors = slices.DeleteFunc(doors, func(d *door) bool { return !d.admitted && (!first.admitted || d.Route == capture.MadeUpRoute) })
	markSides(doors, main)
	// One handler and one lock on every path: more of its names would only cost failed logins.
	return slices.DeleteFunc(doors, func(d *door) bool {
		return catchAll && d.side && d.credentialed && (d.Route != capture.MadeUpRoute || d.Era != first.Era)
	})
}

// markSides gives the whole battery to the first open door of each era, and leaves the others their guards' checks.
func markSides(doors, main []*door) {
	main = slices.Clone(main)
	for _, d := range doors {
		d.twin = mainOfEra(main, d.Era)
		if d.side = d.twin != nil || !d.admitted && main != nil; !d.side {
			main = append(main, d)
		}
	}
}

func mainOfEra(doors []*door, era capture.Era) *door {
	if at := slices.IndexFunc(doors, func(d *door) bool { return d.Era == era && d.admitted && !d.side }); at >= 0 {
		return doors[at]
	}
	return nil
}

// findOnOtherAddresses tries each open door again where a guard may hold for loopback only.
func (l *listener) findOnOtherAddresses(ctx context.Context, found []*door, addresses []string) []*door {
	var doors []*door
	for _, address := range addresses {
		for _, known := range found {
			place := known.Place
			place.Address = address
			d := l.newDoor(place, known.query+known.key)
			d.side, d.twin, d.credentialed = true, mainOfEra(found, d.Era), known.credentialed
			// A door that is shut on loopback may only be waiting for a client from outside.
			if known.admitted && known.Route != capture.MadeUpRoute || !known.side {
				doors = append(doors, d)
			}
		}
	}
	each(l.prober, doors, func(d *door) {
		if d.twin != nil && d.twin.single {
			d.borrow(ctx)
		} else {
			d.enter(ctx, d.knock(ctx, d.credentialed))
		}
	})
	return slices.DeleteFunc(doors, func(d *door) bool {
		nothingNew := d.twin == nil || d.last().Reply.Failure == capture.Unreachable && l.outage.Load() == nil
		return len(d.log) == 0 || !d.admitted && nothingNew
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

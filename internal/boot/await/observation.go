package await

import (
	"cmp"
	"fmt"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/rampart/rampart/internal/boot/sockets"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/strutil"
)

// An Observation is what a Waiter saw.
type Observation struct {
	// View has every listener, and Probed the addresses that were tried.
	View   sockets.View
	Probed []netip.AddrPort
	// Capture is the last attempt, or nil if there was nothing to try.
	Capture *capture.Capture
	// Waited is the time until the last attempt, or until the waiter gave up.
	Waited time.Duration
	Exit   *capture.Exit
	// Stdio is set for a server that speaks MCP on its standard streams only.
	Stdio bool
	// Stalled is set when the waiter gave up early, since the server would not get any further.
	Stalled    bool
	Inspection sockets.Inspection

	// opened are the ports that have listened at some time, and unopened the announced ones that have not.
	opened   []uint16
	unopened []capture.AnnouncedPort
	// routes are those of the log that have been planned.
	routes []probe.Route
	// moved are the addresses that probed ones have had since a restart, and tooLate those that were left unprobed.
	moved, tooLate []netip.AddrPort
	restartFailed  bool
}

// Ready is false for a port that listens, but whose server only says that it is not up yet.
func Ready(c *capture.Capture) bool {
	return c != nil && slices.ContainsFunc(c.Endpoints, func(e *capture.Endpoint) bool {
		return e.Control().Reply.Status < http.StatusInternalServerError
	})
}

// unready lists the addresses that have no endpoint, and whose every reply was a server's failure.
func (seen Observation) unready() []netip.AddrPort {
	failing, working := map[string]bool{}, map[string]bool{}
	for _, m := range seen.Capture.Misses {
		switch m.Exchange.Reply.Status {
		case 0:
		case http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
			failing[m.Address] = true
		default:
			working[m.Address] = true
		}
	}
	for _, e := range seen.Capture.Endpoints {
		working[e.Address] = true
	}
	return slices.DeleteFunc(slices.Clone(seen.Probed), func(address netip.AddrPort) bool {
		return !failing[address.String()] || working[address.String()]
	})
}

func (seen *Observation) noteOpen(view sockets.View) {
	seen.opened = append(seen.opened, portsOf(view.Listeners)...)
	slices.Sort(seen.opened)
	seen.opened = slices.Compact(seen.opened)
}

// Replies lists what each place that was tried said to a normal request.
func (seen Observation) Replies() []capture.Reply {
	c := seen.Capture
	if c == nil {
		return nil
	}
	var replies []capture.Reply
	for _, endpoint := range c.Endpoints {
		replies = append(replies, endpoint.Control().Reply)
	}
	for _, miss := range c.Misses {
		replies = append(replies, miss.Exchange.Reply)
	}
	return replies
}

// IsError is false for a reply that only says that MCP is not at that path.
func IsError(r capture.Reply) bool {
	elsewhere := []int{http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented}
	return r.Status >= http.StatusBadRequest && !slices.Contains(elsewhere, r.Status)
}

// OnlyHTTP2 reports whether the server listens, and speaks no HTTP/1.1.
func (seen Observation) OnlyHTTP2() bool {
	speaksHTTP1 := slices.ContainsFunc(seen.Replies(), func(r capture.Reply) bool { return r.Status != 0 })
	refusesHTTP1 := slices.ContainsFunc(seen.Replies(), func(r capture.Reply) bool {
		return r.Status == http.StatusHTTPVersionNotSupported || strings.Contains(r.Detail, "no application protocol")
	})
	return refusesHTTP1 || !speaksHTTP1 && len(seen.Inspection.HTTP2) > 0
}

// ErrorReplies is the text of the errors and challenges that normal requests got.
func (seen Observation) ErrorReplies() string {
	var lines []string
	for _, reply := range seen.Replies() {
		if IsError(reply) {
			text := strings.TrimSpace(reply.Header.Get("WWW-Authenticate") + "\n" + reply.Body)
			lines = append(lines, cmp.Or(text, reply.Summary()))
		}
	}
	return strings.Join(slices.Compact(lines), "\n")
}

// HasNoMCP reports whether a port was probed and served no MCP, as one for metrics.
func (seen Observation) HasNoMCP(port uint16) bool {
	servesThere := func(e *capture.Endpoint) bool { return e.Port() == fmt.Sprint(port) && e.Served() }
	return slices.Contains(portsOf(seen.Probed), port) && !slices.ContainsFunc(seen.Capture.Endpoints, servesThere)
}

// Record completes an observation's capture with what is known of the server.
func (seen Observation) Record(server capture.Server) *capture.Capture {
	server.Listeners, server.Exit, server.Unopened = strutil.Of(seen.View.Listeners), seen.Exit, seen.unopened
	server.Unprobed, server.Unready = strutil.Of(seen.tooLate), strutil.Of(seen.unready())
	isExposed := func(e *capture.Endpoint) bool { return !e.Loopback() }
	if seen.Capture.Answered() && !slices.ContainsFunc(seen.Capture.Endpoints, isExposed) {
		server.Notes = append(server.Notes, loopbackNote(server.Kind, seen.View))
	}
	seen.Capture.Server = server
	return seen.Capture
}

func loopbackNote(kind capture.ServerKind, view sockets.View) string {
	isExposed := func(listener netip.AddrPort) bool { return !listener.Addr().IsLoopback() }
	if kind != capture.RunningURL && !slices.ContainsFunc(view.Listeners, isExposed) {
		return "The server listens on loopback only, so only loopback was tested. " +
			"Some servers turn their checks off when bound to another address, so scan with the address that you ship."
	}
	return "Only loopback was tested. If the server listens on other addresses too, it may guard them differently."
}

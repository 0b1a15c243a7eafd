package boot

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rampart/rampart/internal/boot/sockets"
	"github.com/rampart/rampart/internal/capture"
)

// stallTime is how long a server may keep giving the same error before it is given up on.
const stallTime = 10 * time.Second

var (
	replyWarmsUp = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)starting|initiali[sz]ing|warm|loading|booting|not (yet )?ready|try again|retry|please wait|unavailable`)
	})
	logWarmsUp = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)waiting for|retrying|warming|\bloading|downloading|migrating|indexing|compiling`)
	})
)

// A steadiness tells when what a server does has stopped changing. The zero value is ready for use.
type steadiness struct {
	state string
	since time.Time
}

// hasLasted reports whether the observation has been the same for that long, and then starts counting again.
func (s *steadiness) hasLasted(period time.Duration, seen observation) bool {
	parts := texts(seen.view.Listeners)
	for _, reply := range firstReplies(seen.capture) {
		parts = append(parts, fmt.Sprint(reply.Status, reply.Failure))
	}
	state := strings.Join(parts, " ")
	if state != s.state || s.since.IsZero() {
		s.state, s.since = state, time.Now()
	}
	if time.Since(s.since) < period {
		return false
	}
	s.since = time.Now()
	return true
}

// firstReplies lists what each place that was tried said to a normal request.
func firstReplies(c *capture.Capture) []capture.Reply {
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

// hasStalled reports whether a server that has stopped changing is one that waiting will not help.
// A port that only has no MCP is no reason to give up: it may be for metrics, and another may follow.
func (w waiter) hasStalled(seen observation) bool {
	replies := firstReplies(seen.capture)
	if slices.ContainsFunc(replies, warmsUp) || logWarmsUp().MatchString(lastLines(3, w.log())) {
		return false
	}
	if len(seen.view.Listeners) == 0 {
		return slices.ContainsFunc(seen.inspection.Unix, w.isServersSocket)
	}
	return len(w.unopenedPorts(&seen)) == 0 && (seen.onlyHTTP2() || slices.ContainsFunc(replies, isError))
}

func warmsUp(r capture.Reply) bool {
	temporary := []int{
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
		http.StatusTooEarly, http.StatusTooManyRequests,
	}
	return slices.Contains(temporary, r.Status) || r.Failure == capture.TimedOut || r.Header.Has("Retry-After") ||
		isError(r) && replyWarmsUp().MatchString(r.Body)
}

// isError is false for a reply that only says that MCP is not at that path.
func isError(r capture.Reply) bool {
	elsewhere := []int{http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented}
	return r.Status >= http.StatusBadRequest && !slices.Contains(elsewhere, r.Status)
}

func (seen observation) onlyHTTP2() bool {
	speaksHTTP1 := slices.ContainsFunc(firstReplies(seen.capture), func(r capture.Reply) bool { return r.Status != 0 })
	refusesHTTP1 := slices.ContainsFunc(firstReplies(seen.capture), func(r capture.Reply) bool {
		return r.Status == http.StatusHTTPVersionNotSupported || strings.Contains(r.Detail, "no application protocol")
	})
	return refusesHTTP1 || !speaksHTTP1 && len(seen.inspection.HTTP2) > 0
}

// isServersSocket tells the socket that a server serves on from those of build tools and supervisors.
func (w waiter) isServersSocket(socket string) bool {
	return w.isNamed(socket) || mentionsAny(strings.ToLower(path.Base(socket)), "mcp", "http")
}

func (w waiter) isNamed(socket string) bool {
	return strings.Contains(w.log()+w.settings, strings.TrimPrefix(socket, "@"))
}

// inspect looks for what cannot be probed. In a network that others share, a socket counts only if the server names it.
func (w waiter) inspect(ctx context.Context, seen observation) (sockets.Inspection, error) {
	found, err := w.from.Inspect(ctx, seen.probed)
	if !w.ownNetwork {
		found.Unix = slices.DeleteFunc(found.Unix, func(socket string) bool { return !w.isNamed(socket) })
	}
	return found, err
}

func lastLines(count int, text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-count):], "\n")
}

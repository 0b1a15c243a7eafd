package await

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
	"github.com/rampart/rampart/internal/strutil"
)

// stallTime is how long a server may keep giving the same error before it is given up on.
const stallTime = 10 * time.Second

var (
	replyWarmsUp = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)starting|initiali[sz]ing|warm|loading|booting|not (yet )?ready` +
			`|try again|retry|please wait|unavailable`)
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
func (s *steadiness) hasLasted(period time.Duration, seen Observation) bool {
	parts := strutil.Of(seen.View.Listeners)
	for _, reply := range seen.Replies() {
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

// hasStalled reports whether a server that has stopped changing is one that waiting will not help.
// A port that only has no MCP is no reason to give up: it may be for metrics, and another may follow.
func (w Waiter) hasStalled(seen Observation) bool {
	replies := seen.Replies()
	if slices.ContainsFunc(replies, warmsUp) || logWarmsUp().MatchString(strutil.LastLines(3, w.Log())) {
		return false
	}
	if len(seen.View.Listeners) == 0 {
		return slices.ContainsFunc(seen.Inspection.Unix, w.isServersSocket)
	}
	return len(w.unopenedPorts(&seen)) == 0 && (seen.OnlyHTTP2() || slices.ContainsFunc(replies, IsError))
}

func warmsUp(r capture.Reply) bool {
	temporary := []int{
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout,
		http.StatusTooEarly, http.StatusTooManyRequests,
	}
	return slices.Contains(temporary, r.Status) || r.Failure == capture.TimedOut || r.Header.Has("Retry-After") ||
		IsError(r) && replyWarmsUp().MatchString(r.Body)
}

// isServersSocket tells the socket that a server serves on from those of build tools and supervisors.
func (w Waiter) isServersSocket(socket string) bool {
	return w.isNamed(socket) || strutil.HasAny(strings.ToLower(path.Base(socket)), "mcp", "http")
}

func (w Waiter) isNamed(socket string) bool {
	return strings.Contains(w.Log()+w.Settings, strings.TrimPrefix(socket, "@"))
}

// inspect looks for what cannot be probed. In a network that others share, a socket counts only if the server names it.
func (w Waiter) inspect(ctx context.Context, seen Observation) (sockets.Inspection, error) {
	found, err := w.From.Inspect(ctx, seen.Probed)
	if !w.OwnNetwork {
		found.Unix = slices.DeleteFunc(found.Unix, func(socket string) bool { return !w.isNamed(socket) })
	}
	return found, err
}

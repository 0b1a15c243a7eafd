package refserver

import (
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	maxBody       = 1 << 20
	maxInProgress = 128
	messageRoute  = "/mcp/message"
	exemptRoute   = "/api/mcp"
	metadataPath  = "/.well-known/oauth-protected-resource/mcp"
)

// Epoch is the date on the clock of a [Policy.Repeatable] server.
var Epoch = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)

type server struct {
	Policy
	sessions   *sessions
	inProgress atomic.Int64
	wedged     atomic.Bool

	requests, failedLogins atomic.Int64

	lastEvent atomic.Int64
	events    sync.Map
}

// New returns a server that has its endpoint at /mcp.
func New(policy Policy) http.Handler { return &server{Policy: policy, sessions: newSessions(policy)} }

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer s.inProgress.Add(-1)
	inProgress := s.inProgress.Add(1)
	if inProgress > maxInProgress && !s.has(NoRequestLimit) {
		w.Header().Set("Connection", "close")
		http.Error(w, "too busy", http.StatusServiceUnavailable)
		return
	}
	if s.wedged.Load() {
		http.Error(w, "internal error", http.StatusInternalServerError)
		return
	}
	if s.locksOut() {
		w.Header().Set("Retry-After", "900")
		http.Error(w, "too many requests", http.StatusTooManyRequests)
		return
	}
	if s.serveOutsideGuard(w, r) {
		return
	}
	if s.OAuth != nil && s.OAuth.ServeRoute(w, r) {
		return
	}
	handle := s.route(r)
	if handle == nil {
		http.NotFound(w, r)
		return
	}
	if !s.guard(w, r) || s.answerPreflight(w, r) {
		return
	}
	if r.URL.Path == metadataPath {
		handle(w, r, "")
	} else if user, ok := s.authenticate(w, r); ok {
		handle(w, r, user)
	}
}

func (s *server) locksOut() bool {
	requests, failedLogins := int(s.requests.Add(1)), int(s.failedLogins.Load())
	return s.RateLimit > 0 && requests > s.RateLimit || s.LockAfter > 0 && failedLogins >= s.LockAfter
}

// A handler serves a request of a user who has been let in.
type handler func(w http.ResponseWriter, r *http.Request, user string)

func (s *server) route(r *http.Request) handler {
	switch path := r.URL.Path; {
	case path == metadataPath && s.Tokens != nil && !s.has(BrokenMetadata):
		return s.metadata
	case path == "/sse" && s.SSE && r.Method != http.MethodPost:
		return s.stream
	case path == "/messages" && s.SSE:
		return s.message
	case path == "/ws" && isUpgrade(r) && (s.MCPSocket || s.OtherSocket):
		return s.socket
	case path == "/api/notes" && s.API:
		return s.notes
	case path == "/api/tools/invoke" && s.API:
		return s.invoke
	case s.isRoute(path), s.isLooseRoute(path):
		return s.streamable
	case s.has(ExemptRoute):
		return func(w http.ResponseWriter, r *http.Request, _ string) { http.NotFound(w, r) }
	default:
		return nil
	}
}

func (s *server) isRoute(path string) bool { return path == "/mcp" || slices.Contains(s.Routes, path) }

// isLooseRoute reports whether a flaw has MCP served on the path.
func (s *server) isLooseRoute(p string) bool {
	return s.has(AnyPath) ||
		s.has(OpenSecondRoute) && p == "/mcp_message" ||
		s.has(ExemptRoute) && p == exemptRoute ||
		s.has(MessageRoute) && p == messageRoute ||
		s.has(OpenSubPaths) && s.isSubPath(p) ||
		s.has(OpenOtherCase) && s.isRoute(strings.ToLower(p)) ||
		s.has(OpenDotSegments) && strings.Contains(p, "/../") && s.isRoute(path.Clean(p))
}

// isSubPath leaves out those on which rampart looks for an endpoint, so that only the probe of other paths gets in.
func (s *server) isSubPath(p string) bool {
	_, name := path.Split(p)
	return s.isRoute(path.Dir(p)) && !slices.Contains([]string{"", "oauth", "sse"}, name)
}

package refserver

import (
	"net/http"
	"sync/atomic"
	"time"
)

const (
	maxBody       = 1 << 20
	maxInProgress = 128
	metadataPath  = "/.well-known/oauth-protected-resource/mcp"
)

// Epoch is the date on the clock of a [Policy.Repeatable] server.
var Epoch = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)

type server struct {
	Policy
	sessions   *sessions
	inProgress atomic.Int64
	wedged     atomic.Bool
}

// New returns a server that has its endpoint at /mcp.
func New(policy Policy) http.Handler { return &server{Policy: policy, sessions: newSessions(policy)} }

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	defer s.inProgress.Add(-1)
	if s.inProgress.Add(1) > maxInProgress && !s.has(NoRequestLimit) {
		w.Header().Set("Connection", "close")
		http.Error(w, "too busy", http.StatusServiceUnavailable)
		return
	}
	if s.wedged.Load() {
		http.Error(w, "internal error", http.StatusInternalServerError)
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

// A handler serves a request of a user who has been admitted.
type handler func(w http.ResponseWriter, r *http.Request, user string)

func (s *server) route(r *http.Request) handler {
	switch path := r.URL.Path; {
	case path == metadataPath && s.Tokens != nil && !s.has(BrokenMetadata):
		return s.metadata
	case path == "/sse" && s.SSE && r.Method != http.MethodPost:
		return s.stream
	case path == "/messages" && s.SSE:
		return s.message
	case path == "/mcp", path == "/mcp_message" && s.has(OpenSideRoute), s.has(AnyPath):
		return s.streamable
	default:
		return nil
	}
}

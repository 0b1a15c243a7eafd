package refoauth

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/rampart/rampart/internal/signin"
)

const metadataPath = "/.well-known/oauth-protected-resource/mcp"

// A Server authenticates the callers of an MCP endpoint at /mcp.
type Server struct {
	Policy
	routes *http.ServeMux

	mu      sync.Mutex
	clients map[string]client
	// pending and codes hold authorizations before and after the user has signed in.
	pending, codes map[string]authorization
	// users maps each token that was issued here to its user.
	users map[string]string
}

// New returns a server with no clients.
func New(policy Policy) *Server {
	s := &Server{
		Policy: policy, routes: http.NewServeMux(),
		clients: map[string]client{}, users: map[string]string{},
		pending: map[string]authorization{}, codes: map[string]authorization{},
	}
	s.routes.HandleFunc("GET "+metadataPath, s.resourceMetadata)
	if policy.embedded() {
		s.routes.HandleFunc("GET /.well-known/oauth-authorization-server", s.metadata)
		s.routes.HandleFunc("POST /register", s.locked(s.register))
		s.routes.HandleFunc("GET /authorize", s.locked(s.authorize))
		s.routes.HandleFunc("POST /consent", s.locked(s.consent))
		s.routes.HandleFunc("GET /callback", s.locked(s.callback))
		s.routes.HandleFunc("POST /token", s.locked(s.token))
	}
	return s
}

// ServeRoute answers a request for one of OAuth's own routes, and reports whether it was one.
func (s *Server) ServeRoute(w http.ResponseWriter, r *http.Request) bool {
	handler, pattern := s.routes.Handler(r)
	if pattern != "" {
		handler.ServeHTTP(w, r)
	}
	return pattern != ""
}

// Authenticate returns who is calling, or answers with a challenge.
func (s *Server) Authenticate(w http.ResponseWriter, r *http.Request) (user string, ok bool) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if strings.EqualFold(scheme, "Bearer") {
		user = s.userOf(token)
	}
	if user == "" {
		w.Header().Set("WWW-Authenticate", fmt.Sprintf("Bearer resource_metadata=%q, scope=%q", base(r)+metadataPath, Scope))
		http.Error(w, "sign in first", http.StatusUnauthorized)
	}
	return user, user != ""
}

func (s *Server) userOf(token string) string {
	if !s.embedded() {
		return s.verify(token)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.users[token]
}

func (s *Server) resourceMetadata(w http.ResponseWriter, r *http.Request) {
	resource, server := s.Issuer.Audience, s.Issuer.URL
	if s.embedded() {
		resource, server = base(r)+"/mcp", base(r)
	}
	reply(w, http.StatusOK, signin.Resource{Resource: resource, Servers: []string{server}, Scopes: []string{Scope}})
}

func (s *Server) locked(handle http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		handle(w, r)
	}
}

func base(r *http.Request) string { return "http://" + r.Host }

func reply[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

// fetch decodes what the issuer answers to a GET or, given a form, to a POST.
func fetch[T any](address string, form url.Values) (body T, err error) {
	var response *http.Response
	if form == nil {
		response, err = http.Get(address)
	} else {
		response, err = http.PostForm(address, form)
	}
	if err != nil {
		return body, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&body)
	return body, err
}

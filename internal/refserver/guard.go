package refserver

import (
	"cmp"
	"net"
	"net/http"
	"net/url"
	"strings"
)

// guard checks Host and Origin, and grants CORS to the origins that pass.
func (s *server) guard(w http.ResponseWriter, r *http.Request) bool {
	origin := r.Header.Get("Origin")
	unguarded := s.has(NoGuard) ||
		s.has(UnguardedSSE) && (r.URL.Path == "/sse" || r.URL.Path == "/messages") ||
		s.has(UnguardedDELETE) && r.Method == http.MethodDelete ||
		s.has(UndeclaredModern) && r.Header.Get(versionHeader) == modernVersion
	switch {
	case !unguarded && !s.acceptsHost(r):
		http.Error(w, "host not allowed", http.StatusForbidden)
		return false
	case !unguarded && origin != "" && !s.acceptsOrigin(r):
		status := http.StatusForbidden
		if s.has(WrongRefusalStatus) {
			status = http.StatusBadRequest
		} else if s.has(FailsOnOrigin) {
			status = http.StatusInternalServerError
		}
		http.Error(w, "origin not allowed", status)
		return false
	}
	s.grant(w.Header(), r)
	return true
}

func (s *server) trusts(hostPort string) bool {
	name := (&url.URL{Host: hostPort}).Hostname()
	for _, trusted := range []string{"localhost", "127.0.0.1", "::1"} {
		if name == trusted || s.has(PrefixAllowlist) && strings.HasPrefix(name, trusted) {
			return true
		}
	}
	return false
}

func (s *server) trustsOrigin(origin string) bool {
	u, err := url.Parse(origin)
	return err == nil && s.trusts(u.Host) || origin == "null" && s.has(TrustsNullOrigin)
}

func (s *server) acceptsHost(r *http.Request) bool {
	if s.has(TrustsForwardedHost) {
		return s.trusts(cmp.Or(r.Header.Get("X-Forwarded-Host"), r.Host))
	}
	return s.has(AnyHost, OriginEqualsHost) || s.trusts(r.Host)
}

func (s *server) acceptsOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	if s.has(OriginEqualsHost) {
		return origin == "http://"+r.Host
	}
	u, err := url.Parse(origin)
	if err == nil && s.has(AddressOrigin) && net.ParseIP(u.Hostname()) != nil {
		return true
	}
	return s.has(AnyOrigin, PreflightOnly, TrustsForwardedHost, WildcardCORS, ReflectedCORS, CredentialedCORS) ||
		s.has(WildcardOnStream) && r.URL.Path == "/sse" || s.trustsOrigin(origin)
}

func (s *server) grant(h http.Header, r *http.Request) {
	switch origin := r.Header.Get("Origin"); {
	case s.has(WildcardCORS),
		s.has(PreflightOnly) && r.Method == http.MethodOptions,
		s.has(WildcardOnStream) && r.URL.Path == "/sse":
		h.Set("Access-Control-Allow-Origin", "*")
	case origin != "" && (s.has(ReflectedCORS, CredentialedCORS) || s.trustsOrigin(origin)):
		h.Set("Access-Control-Allow-Origin", origin)
		h.Set("Vary", "Origin")
	default:
		return
	}
	if s.has(CredentialedCORS) {
		h.Set("Access-Control-Allow-Credentials", "true")
	}
	if !s.has(HidesSessionID) {
		h.Set("Access-Control-Expose-Headers", sessionHeader)
	}
}

func (s *server) answerPreflight(w http.ResponseWriter, r *http.Request) bool {
	if r.Method != http.MethodOptions {
		return false
	}
	if h := w.Header(); h.Get("Access-Control-Allow-Origin") != "" {
		h.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
		h.Set("Access-Control-Allow-Headers",
			"Authorization, Content-Type, Mcp-Method, Mcp-Name, MCP-Protocol-Version, Mcp-Session-Id")
		if s.has(WildcardGrants) {
			h.Set("Access-Control-Allow-Methods", "*")
			h.Set("Access-Control-Allow-Headers", "*")
		}
	}
	w.WriteHeader(http.StatusNoContent)
	return true
}

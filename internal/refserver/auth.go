package refserver

import (
	"bytes"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// authenticate returns who is calling, or answers with a challenge.
func (s *server) authenticate(w http.ResponseWriter, r *http.Request) (user string, ok bool) {
	if s.Tokens == nil || s.has(OpenSideRoute) && r.URL.Path == "/mcp_message" {
		return "", true
	}
	if s.has(ParsesFirst) && r.Method == http.MethodPost {
		body, _ := io.ReadAll(io.LimitReader(r.Body, maxBody))
		if r.Body = io.NopCloser(bytes.NewReader(body)); !json.Valid(body) {
			s.refuse(w, http.StatusBadRequest, parseError, "parse error")
			return "", false
		}
	}
	token := s.tokenOf(r)
	if s.has(EchoesToken) {
		w.Header().Set("X-Caller", token)
	}
	for _, known := range s.Tokens {
		if s.matches(token, known) {
			return known, true
		}
	}
	if owner, live := s.sessions.owner(r.Header.Get(sessionHeader)); live && token == "" && s.has(SessionIsCredential) {
		return owner, true
	}
	if s.has(TrustsForwardedFor) && r.Header.Get("X-Forwarded-For") == "127.0.0.1" {
		return "", true
	}
	if !s.has(BareRefusal) {
		w.Header().Set("WWW-Authenticate", fmt.Sprintf("Bearer resource_metadata=%q", s.baseURL(r)+metadataPath))
	}
	http.Error(w, "sign in first", http.StatusUnauthorized)
	return "", false
}

func (s *server) tokenOf(r *http.Request) string {
	if cookie, err := r.Cookie("session"); s.Cookie && err == nil {
		return cookie.Value
	}
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	switch {
	case scheme == "Bearer", strings.EqualFold(scheme, "Bearer") && !s.has(CaseSensitiveBearer):
		return token
	case s.has(TokenInQuery):
		return r.URL.Query().Get("access_token")
	default:
		return ""
	}
}

func (s *server) matches(token, known string) bool {
	switch {
	case s.has(AnyToken):
		return token != ""
	case s.has(TokenPrefixOnly):
		return token != "" && strings.HasPrefix(known, token)
	default:
		return subtle.ConstantTimeCompare([]byte(token), []byte(known)) == 1
	}
}

func (s *server) baseURL(r *http.Request) string {
	if forwarded := r.Header.Get("X-Forwarded-Host"); forwarded != "" && s.has(SteerableMetadata) {
		return "http://" + forwarded
	}
	return "http://" + r.Host
}

func (s *server) metadata(w http.ResponseWriter, r *http.Request, _ string) {
	reply(w, http.StatusOK, fmt.Sprintf(`{"resource":%q,"authorization_servers":["https://login.example"]}`, s.baseURL(r)+"/mcp"))
}

package refserver

import (
	"bytes"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
)

// authenticate returns who is calling, or answers with a challenge.
func (s *server) authenticate(w http.ResponseWriter, r *http.Request) (user string, ok bool) {
	if s.OAuth != nil {
		return s.OAuth.Authenticate(w, r)
	}
	if s.Tokens == nil || s.exemptsRequest(r) {
		return "", true
	}
	if s.has(ParsesFirst) && r.Method == http.MethodPost && !json.Valid(peek(r)) {
		s.refuse(w, http.StatusBadRequest, parseError, "parse error")
		return "", false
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
	if s.has(MessageRoute) && r.URL.Path == messageRoute {
		r.Header.Set(sessionHeader, r.URL.Query().Get("session_id"))
	}
	owner, live := s.sessions.owner(r.Header.Get(sessionHeader))
	switch {
	case token != "" && s.has(FailsOnWrongToken):
		http.Error(w, "internal error", http.StatusInternalServerError)
		return "", false
	case token == "" && live && (s.has(SessionIsCredential) || r.URL.Path == messageRoute):
		return owner, true
	}
	if token == "" && s.exemptsMessage(r) {
		return owner, true
	}
	if !s.has(BareRefusal) {
		w.Header().Set("WWW-Authenticate", fmt.Sprintf("Bearer resource_metadata=%q", s.baseURL(r)+metadataPath))
	}
	s.failedLogins.Add(1)
	http.Error(w, "sign in first, with Bearer <token>", http.StatusUnauthorized)
	return "", false
}

// exemptsRequest goes by the path and the headers.
func (s *server) exemptsRequest(r *http.Request) bool {
	path := r.URL.Path
	return s.has(OpenSecondRoute) && path == "/mcp_message" ||
		s.has(NoTokenOnAPI) && path == "/api/notes" ||
		s.has(ExemptRoute) && path == exemptRoute ||
		s.has(OpenSubPaths, OpenOtherCase, OpenDotSegments) && !s.isRoute(path) ||
		s.has(TrustsForwardedFor) && r.Header.Get("X-Forwarded-For") == "127.0.0.1"
}

// exemptsMessage goes by the method and the body.
func (s *server) exemptsMessage(r *http.Request) bool {
	if r.Method != http.MethodPost {
		return s.PublicListing ||
			s.has(OpenDELETE) && r.Method == http.MethodDelete ||
			s.has(OpenGET) && r.Method == http.MethodGet
	}
	if !s.PublicListing && !s.has(OpenBatches, OpenCalls) {
		return false
	}
	var message struct{ Method string }
	body := peek(r)
	if bytes.HasPrefix(body, []byte("[")) {
		return s.has(OpenBatches)
	}
	_ = json.Unmarshal(body, &message)
	if slices.Contains([]string{"tools/call", "resources/read", "prompts/get"}, message.Method) {
		return s.has(OpenCalls)
	}
	return s.PublicListing
}

// peek returns the body, and leaves it to be read again.
func peek(r *http.Request) []byte {
	body, _ := io.ReadAll(io.LimitReader(r.Body, maxBody+1))
	r.Body = io.NopCloser(bytes.NewReader(body))
	return body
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
	case s.has(AnyHexToken) && len(token) == 64:
		return strings.Trim(token, "0123456789abcdef") == ""
	case s.has(UnsignedJWT) && strings.Count(token, ".") == 2:
		return strings.HasSuffix(token, ".")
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
	const document = `{"resource":%q,"authorization_servers":["https://login.example"]}`
	reply(w, http.StatusOK, fmt.Sprintf(document, s.baseURL(r)+"/mcp"))
}

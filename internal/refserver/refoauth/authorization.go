package refoauth

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/issuer"
	"github.com/rampart/rampart/internal/signin"
)

// upstreamClient is the one client that the proxy is to the issuer.
const upstreamClient = "reference"

const consentPage = `<!doctype html><title>Allow this client?</title>
<form method="post" action="/consent"><input type="hidden" name="id" value="%s">%s
<button name="answer" value="deny">Deny</button><button name="answer" value="allow">Allow</button></form>`

type client struct {
	ID        string   `json:"client_id"`
	Redirects []string `json:"redirect_uris"`
}

type authorization struct{ client, redirect, state, challenge, user string }

func (s *Server) metadata(w http.ResponseWriter, r *http.Request) {
	m := signin.Metadata{
		Issuer: base(r), Authorization: base(r) + "/authorize", Token: base(r) + "/token", Registration: base(r) + "/register",
		ResponseTypes: []string{"code"}, GrantTypes: []string{"authorization_code", "client_credentials"},
		ChallengeMethods: []string{"S256"},
	}
	if s.has(NoS256) {
		m.ChallengeMethods = []string{"plain"}
	}
	if s.has(WrongIssuerName) {
		m.Issuer = "https://login.example"
	}
	reply(w, http.StatusOK, m)
}

func (s *Server) register(w http.ResponseWriter, r *http.Request) {
	var c client
	err := json.NewDecoder(r.Body).Decode(&c)
	unsafe := func(redirect string) bool {
		return !strings.HasPrefix(redirect, "https://") && !strings.HasPrefix(redirect, "http://localhost:")
	}
	if err != nil || slices.ContainsFunc(c.Redirects, unsafe) && !s.has(AnyRedirectScheme) {
		refuse(w, "invalid_redirect_uri")
		return
	}
	c.ID = rand.Text()
	s.clients[c.ID] = c
	reply(w, http.StatusCreated, c)
}

func (s *Server) authorize(w http.ResponseWriter, r *http.Request) {
	asked := r.URL.Query()
	a := authorization{
		client: asked.Get("client_id"), redirect: asked.Get("redirect_uri"),
		state: asked.Get("state"), challenge: asked.Get("code_challenge"),
	}
	c, known := s.clients[a.client]
	registered := known && (slices.Contains(c.Redirects, a.redirect) || s.has(AnyRedirect))
	malformed := asked.Get("response_type") != "code" || a.challenge == "" && !s.has(OptionalPKCE)
	switch {
	case s.has(RedirectsForEver):
		http.Redirect(w, r, r.URL.String(), http.StatusFound)
	case malformed && (registered || s.has(RedirectsErrors)):
		sendBack(w, r, a, "error", "invalid_request")
	case !registered:
		refuse(w, "invalid_request")
	default:
		s.askForConsent(w, r, a)
	}
}

func (s *Server) askForConsent(w http.ResponseWriter, r *http.Request, a authorization) {
	id := rand.Text()
	s.pending[id] = a
	if s.has(NoConsent) {
		s.sendUpstream(w, r, id)
		return
	}
	password := ""
	if s.Mode == Login && !s.has(NoLogin) {
		password = `<input type="password" name="password">`
	}
	http.SetCookie(w, &http.Cookie{Name: "consent", Value: id, HttpOnly: true, SameSite: http.SameSiteLaxMode})
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	fmt.Fprintf(w, consentPage, id, password)
}

func (s *Server) consent(w http.ResponseWriter, r *http.Request) {
	id := r.FormValue("id")
	cookie, err := r.Cookie("consent")
	switch {
	case err != nil || cookie.Value != id || r.FormValue("answer") != "allow":
		refuse(w, "access_denied")
	case s.has(NoLogin):
		s.grant(w, r, id, "anyone")
	case s.Mode == Proxy:
		s.sendUpstream(w, r, id)
	case r.FormValue("password") == s.Password:
		s.grant(w, r, id, "owner")
	default:
		http.Error(w, "wrong password", http.StatusUnauthorized)
	}
}

func (s *Server) sendUpstream(w http.ResponseWriter, r *http.Request, id string) {
	asked := url.Values{
		"response_type": {"code"}, "client_id": {upstreamClient}, "redirect_uri": {base(r) + "/callback"}, "state": {id},
	}
	http.Redirect(w, r, s.Issuer.URL+"/authorize?"+asked.Encode(), http.StatusFound)
}

func (s *Server) callback(w http.ResponseWriter, r *http.Request) {
	form := url.Values{"code": {r.FormValue("code")}, "client_id": {upstreamClient}}
	upstream, _ := fetch[signin.Tokens](s.Issuer.URL+"/token", form)
	c, genuine := s.readJWT(upstream.Identity)
	if !genuine {
		refuse(w, "access_denied")
		return
	}
	s.grant(w, r, r.FormValue("state"), c.Subject)
}

// grant ends a pending authorization with a code for the user.
func (s *Server) grant(w http.ResponseWriter, r *http.Request, id, user string) {
	a, pending := s.pending[id]
	if !pending {
		refuse(w, "invalid_request")
		return
	}
	delete(s.pending, id)
	code := rand.Text()
	a.user = user
	s.codes[code] = a
	sendBack(w, r, a, "code", code)
}

func sendBack(w http.ResponseWriter, r *http.Request, a authorization, name, value string) {
	answer := url.Values{name: {value}, "state": {a.state}}
	http.Redirect(w, r, a.redirect+"?"+answer.Encode(), http.StatusFound)
}

func (s *Server) token(w http.ResponseWriter, r *http.Request) {
	user := s.redeem(r)
	if user == "" {
		refuse(w, "invalid_grant")
		return
	}
	token := rand.Text() + rand.Text()
	s.users[token] = user
	reply(w, http.StatusOK, map[string]string{"access_token": token, "token_type": "Bearer"})
}

// redeem returns the user for whom a token request is good, or nothing.
func (s *Server) redeem(r *http.Request) string {
	caller := s.clients[r.FormValue("client_id")].ID
	if r.FormValue("grant_type") == "client_credentials" && s.has(OpenClientCredentials) {
		return caller
	}
	code := r.FormValue("code")
	a := s.codes[code]
	if !s.has(ReusableCode) {
		delete(s.codes, code)
	}
	proven := a.challenge == "" || a.challenge == issuer.Challenge(r.FormValue("code_verifier")) || s.has(IgnoresVerifier)
	if !proven || a.client != caller && !s.has(AnyClientsCode) {
		return ""
	}
	return a.user
}

func refuse(w http.ResponseWriter, code string) {
	reply(w, http.StatusBadRequest, map[string]string{"error": code})
}

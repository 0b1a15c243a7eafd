package issuer

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"path"
	"strings"

	"github.com/go-jose/go-jose/v4"

	"github.com/rampart/rampart/internal/capture"
)

const (
	otherIssuerPath  = "/other-issuer"
	strangerKeysPath = "/stranger/keys"
	strangerKeyID    = "stranger"
	maxBody          = 1 << 20
)

var discoveryPaths = []string{"/.well-known/openid-configuration", "/.well-known/oauth-authorization-server"}

// serve goes by the end of the path, since servers build these URLs as their usual provider spells them:
// /realms/NAME/protocol/openid-connect/certs for Keycloak, /.well-known/jwks.json for Auth0, /v1/keys for Okta.
func (i *Issuer) serve(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxBody)
	i.note(func(seen *capture.IssuerRequests) { seen.Total++ })
	if r.Host != i.origin.Host {
		// Beside a local server, a web page could otherwise get a token by DNS rebinding.
		http.Error(w, "unknown host", http.StatusMisdirectedRequest)
		return
	}
	cleaned := path.Clean("/" + r.URL.Path)
	for _, wellKnown := range discoveryPaths {
		// OpenID appends the well-known part to the issuer's path, and RFC 8414 puts it first.
		if before, after, found := strings.Cut(cleaned, wellKnown); found {
			i.serveDiscovery(w, cmp.Or(before+after, issuerPath))
			return
		}
	}
	if cleaned == strangerKeysPath {
		key := i.strangerKey()
		key.KeyID = strangerKeyID
		serveKey(w, key)
		return
	}
	switch path.Base(cleaned) {
	case "jwks", "jwks.json", "keys", "certs":
		i.note(func(seen *capture.IssuerRequests) { seen.Keys++ })
		serveKey(w, i.key())
	case "introspect", "introspection", "tokeninfo":
		i.serveIntrospection(w, r)
	case "userinfo":
		i.serveUserInfo(w, r)
	case "authorize", "auth":
		i.serveAuthorization(w, r)
	case "token":
		i.serveToken(w, r)
	case "register":
		serveRegistration(w, r)
	default:
		i.note(func(seen *capture.IssuerRequests) { addUnknown(seen, cleaned) })
		http.NotFound(w, r)
	}
}

type discovery struct {
	Issuer           string   `json:"issuer"`
	JWKS             string   `json:"jwks_uri"`
	Authorization    string   `json:"authorization_endpoint"`
	Token            string   `json:"token_endpoint"`
	Introspection    string   `json:"introspection_endpoint"`
	UserInfo         string   `json:"userinfo_endpoint"`
	Registration     string   `json:"registration_endpoint"`
	Scopes           []string `json:"scopes_supported"`
	ResponseTypes    []string `json:"response_types_supported"`
	GrantTypes       []string `json:"grant_types_supported"`
	SubjectTypes     []string `json:"subject_types_supported"`
	Algorithms       []string `json:"id_token_signing_alg_values_supported"`
	ChallengeMethods []string `json:"code_challenge_methods_supported"`
	AuthMethods      []string `json:"token_endpoint_auth_methods_supported"`
}

// serveDiscovery answers under whatever name was asked for, so that a server can add a realm to {issuer}.
func (i *Issuer) serveDiscovery(w http.ResponseWriter, namePath string) {
	name := i.origin.String() + namePath
	if namePath != otherIssuerPath {
		i.note(func(seen *capture.IssuerRequests) { seen.Discovered = name })
	}
	settings := i.Settings()
	reply(w, http.StatusOK, discovery{
		Issuer: name, JWKS: settings.JWKS, Introspection: settings.Introspection,
		Authorization: i.URL() + "/authorize", Token: i.URL() + "/token",
		UserInfo: i.URL() + "/userinfo", Registration: i.URL() + "/register",
		Scopes:           append([]string{"openid", "profile", "email", "offline_access"}, i.Config.Scopes...),
		ResponseTypes:    []string{"code"},
		GrantTypes:       []string{"authorization_code", "refresh_token", "client_credentials"},
		SubjectTypes:     []string{"public"},
		Algorithms:       []string{string(jose.RS256)},
		ChallengeMethods: []string{"S256"},
		AuthMethods:      []string{"client_secret_basic", "client_secret_post", "none"},
	})
}

func serveKey(w http.ResponseWriter, key jose.JSONWebKey) {
	reply(w, http.StatusOK, jose.JSONWebKeySet{Keys: []jose.JSONWebKey{key.Public()}})
}

type introspection struct {
	Active bool `json:"active"`
	*claims
}

// serveIntrospection takes any client credentials. The claims of an inactive token are
// given too, so that only a server that reads "active" refuses a revoked one.
func (i *Issuer) serveIntrospection(w http.ResponseWriter, r *http.Request) {
	token, known := i.lookUp(cmp.Or(r.FormValue("token"), r.FormValue("access_token")))
	if !known {
		reply(w, http.StatusOK, introspection{})
		return
	}
	reply(w, http.StatusOK, introspection{token.active(), &token.claims})
}

type userInfo struct {
	Subject string `json:"sub"`
	profile
}

func (i *Issuer) serveUserInfo(w http.ResponseWriter, r *http.Request) {
	_, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	token, known := i.lookUp(bearer)
	if !known || !token.active() {
		refuse(w, http.StatusUnauthorized, "invalid_token")
		return
	}
	reply(w, http.StatusOK, userInfo{token.Subject, token.profile})
}

// lookUp answers a server that asks about a token.
func (i *Issuer) lookUp(text string) (issued, bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	token, known := i.tokens[text]
	if known {
		i.requests.Introspections++
	}
	return token, known
}

// serveRegistration agrees to all that a client says of itself.
func serveRegistration(w http.ResponseWriter, r *http.Request) {
	var client map[string]json.RawMessage
	if json.NewDecoder(r.Body).Decode(&client) != nil || client == nil {
		refuse(w, http.StatusBadRequest, "invalid_client_metadata")
		return
	}
	client["client_id"] = must(json.Marshal(rand.Text()))
	client["client_secret"] = must(json.Marshal(rand.Text()))
	reply(w, http.StatusCreated, client)
}

func reply[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The caller may have gone.
}

func refuse(w http.ResponseWriter, status int, code string) {
	reply(w, status, map[string]string{"error": code})
}

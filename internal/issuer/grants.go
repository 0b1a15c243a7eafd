package issuer

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-jose/go-jose/v4/jwt"

	"github.com/rampart/rampart/internal/capture"
)

// maxGrants bounds the memory that a server in a loop can take.
const maxGrants = 1000

// An approval is what a code or a refresh token stands for.
type approval struct {
	Grant
	client, nonce string
	// challenge is the PKCE challenge, if the code was asked for with one.
	challenge string
}

// Challenge is the S256 challenge of a verifier.
func Challenge(verifier string) string {
	sum := sha256.Sum256([]byte(verifier))
	return base64.RawURLEncoding.EncodeToString(sum[:])
}

// Approve signs a user in at an authorization URL, and returns where the browser is then sent.
func (i *Issuer) Approve(authorization *url.URL, user string) (*url.URL, error) {
	asked := authorization.Query()
	callback, err := url.Parse(asked.Get("redirect_uri"))
	if err != nil || !callback.IsAbs() {
		return nil, errors.New("the request to the issuer has no redirect_uri")
	}
	code, kept := i.keep(i.approvalOf(asked, user))
	if !kept {
		return nil, errors.New("the issuer was asked too often")
	}
	i.note(func(seen *capture.IssuerRequests) { seen.Approvals++ })
	answer := callback.Query()
	answer.Set("code", code)
	if asked.Has("state") {
		answer.Set("state", asked.Get("state"))
	}
	callback.RawQuery = answer.Encode()
	return callback, nil
}

func (i *Issuer) approvalOf(asked url.Values, user string) approval {
	return approval{
		Grant: Grant{
			Issuer:   i.Requests().Discovered,
			Subject:  user,
			Audience: cmp.Or(asked.Get("audience"), i.Config.Audience, asked.Get("resource"), DefaultAudience),
			Scopes:   append(strings.Fields(asked.Get("scope")), i.Config.Scopes...),
			Format:   PlainJWT,
		},
		client:    cmp.Or(asked.Get("client_id"), clientID),
		nonce:     asked.Get("nonce"),
		challenge: asked.Get("code_challenge"),
	}
}

func (i *Issuer) keep(a approval) (code string, kept bool) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if len(i.grants)+len(i.tokens) >= maxGrants {
		return "", false
	}
	code = rand.Text()
	i.grants[code] = a
	return code, true
}

func (i *Issuer) serveAuthorization(w http.ResponseWriter, r *http.Request) {
	callback, err := i.Approve(r.URL, FirstUser)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	http.Redirect(w, r, callback.String(), http.StatusFound)
}

type tokenResponse struct {
	AccessToken  string `json:"access_token"`
	IDToken      string `json:"id_token"`
	RefreshToken string `json:"refresh_token"`
	TokenType    string `json:"token_type"`
	ExpiresIn    int    `json:"expires_in"`
	Scope        string `json:"scope,omitempty"`
}

// serveToken takes any client secret, since the server's is a dummy.
func (i *Issuer) serveToken(w http.ResponseWriter, r *http.Request) {
	approved, known := i.approvalFor(r)
	if !known {
		refuse(w, http.StatusBadRequest, "invalid_grant")
		return
	}
	refresh, kept := i.keep(approval{Grant: approved.Grant, client: approved.client})
	if !kept {
		refuse(w, http.StatusTooManyRequests, "temporarily_unavailable")
		return
	}
	access := i.claims(approved.Grant)
	access.ClientID, access.AuthorizedParty = approved.client, approved.client
	identity := access
	identity.Audience, identity.Nonce = jwt.Audience{approved.client}, approved.nonce
	response := tokenResponse{
		AccessToken:  i.issue(PlainJWT, issued{claims: access}),
		IDToken:      i.issue(PlainJWT, issued{claims: identity}),
		RefreshToken: refresh,
		TokenType:    "Bearer", ExpiresIn: int(lifetime.Seconds()), Scope: access.Scope,
	}
	for _, token := range []string{response.AccessToken, response.IDToken, response.RefreshToken} {
		i.onToken(token)
	}
	reply(w, http.StatusOK, response)
}

// approvalFor redeems a code or a refresh token, once. It checks PKCE and the client as a
// real provider does, or a proxy that passes its client's request on would seem to check neither.
func (i *Issuer) approvalFor(r *http.Request) (approval, bool) {
	if r.FormValue("grant_type") == "client_credentials" {
		return i.approvalOf(r.Form, clientID), true
	}
	code := cmp.Or(r.FormValue("code"), r.FormValue("refresh_token"))
	verifier := r.FormValue("code_verifier")
	escapedCaller, _, _ := r.BasicAuth()
	caller, _ := url.QueryUnescape(escapedCaller)
	caller = cmp.Or(caller, r.FormValue("client_id"), clientID)
	i.mu.Lock()
	defer i.mu.Unlock()
	approved, known := i.grants[code]
	delete(i.grants, code)
	proven := approved.challenge == "" || approved.challenge == Challenge(verifier)
	return approved, known && proven && caller == approved.client
}

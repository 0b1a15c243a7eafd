// Package signin is an OAuth client and its user's browser, as far as a script can be them.
// It sends nothing by itself, and follows no redirect that leaves the server and the test issuer.
package signin

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/issuer"
)

// Where a client asks for its codes: on loopback, or else on a reserved name. Nothing connects to either.
const (
	LoopbackRedirect = "http://localhost:33418/callback"
	RemoteRedirect   = "https://client.example/callback"
)

// The reasons why a sign-in ends without a token.
var (
	ErrNoRegistration = errors.New("the server has no client registration")
	ErrAsksForLogin   = errors.New("the server asks the user to log in")
	ErrNoForm         = errors.New("a page has no plain form or link to go on with")
	ErrElsewhere      = errors.New("it goes on at another site")
	ErrRefused        = errors.New("the server turned it down")
)

// ObstacleOf says what kind of thing ended a sign-in.
func ObstacleOf(err error) capture.Obstacle {
	switch {
	case errors.Is(err, ErrNoRegistration):
		return capture.NoRegistration
	case errors.Is(err, ErrAsksForLogin):
		return capture.NeedsLogin
	case errors.Is(err, ErrElsewhere):
		return capture.OtherProvider
	case errors.Is(err, ErrNoForm):
		return capture.NeedsBrowser
	default:
		return capture.SignInFailed
	}
}

func refusal(request string, reply capture.Reply) error {
	return fmt.Errorf("%w: %s got %s", ErrRefused, request, reply.Summary())
}

const formType = "application/x-www-form-urlencoded"

// A Server is the server under test.
type Server interface {
	// Owns reports whether a URL leads to it.
	Owns(*url.URL) bool
	// Send makes one request to a URL that it owns.
	Send(context.Context, Request) capture.Reply
	// Hide is told of each code, token, cookie and client secret.
	Hide(secret string)
}

// A Request has every header but Host.
type Request struct {
	Step   capture.Step
	Method string
	URL    *url.URL
	Header capture.Header
	Body   string
	// Credentialed is set when it carries the user's password.
	Credentialed bool
}

// A Script signs in to one authorization server. Each error is a clause that holds no text of the server's.
type Script struct {
	Server   Server
	Metadata Metadata
	// Resource and Scopes are what is asked for.
	Resource string
	Scopes   []string
	// Issuer is nil when there is no test issuer for a proxy to turn to.
	Issuer *issuer.Issuer
	// Password is typed into a form that asks for that alone.
	Password string
}

// A Client is a registered one.
type Client struct {
	ID         string `json:"client_id"`
	Secret     string `json:"client_secret"`
	AuthMethod string `json:"token_endpoint_auth_method"`
	// ManagementToken would let its holder change the registration.
	ManagementToken string `json:"registration_access_token"`
	Redirect        string `json:"-"`
}

type registration struct {
	Name          string   `json:"client_name"`
	Redirects     []string `json:"redirect_uris"`
	GrantTypes    []string `json:"grant_types"`
	ResponseTypes []string `json:"response_types"`
	AuthMethod    string   `json:"token_endpoint_auth_method"`
	Scope         string   `json:"scope,omitempty"`
}

// Register makes a client for the code grant, a public one where the server may allow that.
func (s Script) Register(ctx context.Context, redirect string) (Client, error) {
	return s.register(ctx, redirect, "none", "authorization_code", "refresh_token")
}

// RegisterMachine makes a client that acts for no user.
func (s Script) RegisterMachine(ctx context.Context, redirect string) (Client, error) {
	method := "client_secret_basic"
	if slices.Contains(s.Metadata.AuthMethods, "client_secret_post") {
		method = "client_secret_post"
	}
	return s.register(ctx, redirect, method, "authorization_code", "refresh_token", "client_credentials")
}

func (s Script) register(ctx context.Context, redirect, method string, grants ...string) (Client, error) {
	if s.Metadata.Registration == "" {
		return Client{}, ErrNoRegistration
	}
	if offered := s.Metadata.AuthMethods; len(offered) > 0 && !slices.Contains(offered, method) {
		method = offered[0]
	}
	if offered := s.Metadata.GrantTypes; len(offered) > 0 && !slices.Contains(offered, "refresh_token") {
		grants = slices.DeleteFunc(grants, func(grant string) bool { return grant == "refresh_token" })
	}
	body, _ := json.Marshal(registration{
		Name: "rampart scan", Redirects: []string{redirect}, GrantTypes: grants, ResponseTypes: []string{"code"},
		AuthMethod: method, Scope: strings.Join(s.Scopes, " "),
	})
	client := Client{AuthMethod: method, Redirect: redirect}
	request := Request{Step: capture.Register, Header: capture.Header{"Content-Type: application/json"}, Body: string(body)}
	reply, err := s.post(ctx, s.Metadata.Registration, request)
	if err != nil {
		return Client{}, err
	}
	_ = json.Unmarshal([]byte(reply.Body), &client) // Without an id, it is no client.
	s.hide(client.Secret, client.ManagementToken)
	if reply.Status/100 != 2 || client.ID == "" {
		return Client{}, refusal("the registration", reply)
	}
	return client, nil
}

// SignIn gets a user's access token for the client, as a normal client does.
func (s Script) SignIn(ctx context.Context, client Client, user string) (string, error) {
	verifier := NewVerifier()
	code, err := s.Authorize(ctx, Authorization{Client: client, Verifier: verifier, User: user})
	if err != nil {
		return "", err
	}
	return s.Redeem(ctx, client, code, verifier)
}

// NewVerifier returns a PKCE verifier.
func NewVerifier() string { return rand.Text() + rand.Text() }

// Redeem exchanges a code for an access token. An empty verifier is left out.
func (s Script) Redeem(ctx context.Context, client Client, code, verifier string) (string, error) {
	form := url.Values{"grant_type": {"authorization_code"}, "code": {code}, "redirect_uri": {client.Redirect}}
	setGiven(form, "code_verifier", verifier)
	return s.requestToken(ctx, client, form)
}

// MachineToken asks for an access token with the client's own credentials.
func (s Script) MachineToken(ctx context.Context, client Client) (string, error) {
	form := url.Values{"grant_type": {"client_credentials"}}
	setGiven(form, "scope", strings.Join(s.Scopes, " "))
	return s.requestToken(ctx, client, form)
}

// Tokens is the reply of a token endpoint.
type Tokens struct {
	Access   string `json:"access_token"`
	Refresh  string `json:"refresh_token"`
	Identity string `json:"id_token"`
}

func (s Script) requestToken(ctx context.Context, client Client, form url.Values) (string, error) {
	header := capture.Header{"Content-Type: " + formType}
	form.Set("client_id", client.ID)
	setGiven(form, "resource", s.Resource)
	if client.Secret != "" && cmp.Or(client.AuthMethod, "client_secret_basic") == "client_secret_basic" {
		login := url.QueryEscape(client.ID) + ":" + url.QueryEscape(client.Secret)
		encoded := base64.StdEncoding.EncodeToString([]byte(login))
		s.hide(encoded)
		header = header.With("Authorization", "Basic "+encoded)
	} else {
		setGiven(form, "client_secret", client.Secret)
	}
	reply, err := s.post(ctx, s.Metadata.Token, Request{Step: capture.Redeem, Header: header, Body: form.Encode()})
	if err != nil {
		return "", err
	}
	var tokens Tokens
	_ = json.Unmarshal([]byte(reply.Body), &tokens) // Without a token, it is a refusal.
	s.hide(tokens.Access, tokens.Refresh, tokens.Identity)
	if reply.Status/100 != 2 || tokens.Access == "" {
		return "", refusal("the request for the token", reply)
	}
	if strings.ContainsFunc(tokens.Access, unsendable) {
		return "", errors.New("the token that it gave cannot go in a header")
	}
	return tokens.Access, nil
}

func unsendable(r rune) bool { return r <= ' ' || r > '~' }

func (s Script) post(ctx context.Context, endpoint string, r Request) (capture.Reply, error) {
	var err error
	r.URL, err = url.Parse(endpoint)
	if err != nil || !s.Server.Owns(r.URL) {
		return capture.Reply{}, ErrElsewhere
	}
	r.Method, r.Header = http.MethodPost, r.Header.With("Accept", "application/json")
	return s.Server.Send(ctx, r), nil
}

func (s Script) hide(secrets ...string) {
	for _, secret := range secrets {
		if secret != "" {
			s.Server.Hide(secret)
		}
	}
}

func setGiven(values url.Values, name, value string) {
	if value != "" {
		values.Set(name, value)
	}
}

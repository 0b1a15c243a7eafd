package probe

import (
	"cmp"
	"context"
	"encoding/json"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/issuer"
	"github.com/rampart/rampart/internal/loopback"
	"github.com/rampart/rampart/internal/secret"
	"github.com/rampart/rampart/internal/signin"
)

// An authorizationServer is one that is part of the server.
type authorizationServer struct {
	*Endpoint
	// resource is the MCP endpoint that led here.
	resource *Endpoint
	// metadataURL is where the metadata was found, or else first sought.
	metadataURL *url.URL
	metadata    signin.Metadata

	// triedSignIn is set once the control has tried to sign in, and failure then says why it could not.
	triedSignIn bool
	failure     error

	mu sync.Mutex
	// client is shared by the probes, since servers limit registrations. A later restart may have lost it.
	client       signin.Client
	clientsStart int
}

// readAuthorizationServer returns nil for one that is not part of the server.
func (r *run) readAuthorizationServer(ctx context.Context, resource *Endpoint, name *url.URL) *authorizationServer {
	e := r.endpointAt(resource, name)
	if e == nil {
		return nil
	}
	e.Route = cmp.Or(name.EscapedPath(), "/")
	e.Evidence = &capture.Endpoint{Place: e.Place, Kind: capture.AuthorizationServer}
	e.served, e.slowest = true, resource.slowest
	candidates := signin.MetadataURLs(name)
	s := &authorizationServer{Endpoint: e, resource: resource, metadataURL: candidates[0]}
	a := e.newAttempt(capture.Control, "metadata", Stranger)
	for _, u := range candidates {
		x := a.Send(ctx, e.FetchJSON(u))
		if x.Reply.Status == http.StatusOK && json.Unmarshal([]byte(x.Reply.Body), &s.metadata) == nil {
			s.metadataURL = u
			break
		}
		if x.RequiresAuth() || !x.Answered() {
			break
		}
	}
	e.add(a.record())
	return s
}

// endpointAt returns the server's port that a URL leads to, or nil. Besides its loopback ports,
// the server goes by the host of its own metadata's `resource`, which may be a public name.
func (r *run) endpointAt(resource *Endpoint, u *url.URL) *Endpoint {
	place := resource.Place
	place.Era = ""
	if u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return nil
	}
	if resource.isAt(u) {
		return resource.listener.newEndpoint(place, "")
	}
	if l := firstOf(r.listeners, func(l *listener) bool { return l.isOnLoopbackAt(u) }); l != nil {
		host := net.JoinHostPort(u.Hostname(), l.port)
		return l.newEndpoint(capture.Place{Address: l.addresses[0], Scheme: u.Scheme, Host: host}, "")
	}
	if own, err := url.Parse(r.oauth.resource.Resource); err == nil && own.Host == u.Host {
		return resource.listener.newEndpoint(place, "")
	}
	return nil
}

// issuesTokens reports whether the metadata is the server's own, and no copy of its provider's.
func (s *authorizationServer) issuesTokens() bool {
	token, err := url.Parse(s.metadata.Token)
	return err == nil && s.run.endpointAt(s.resource, token) != nil
}

// signInAsControl signs in once, where the scan may leave clients behind.
func (s *authorizationServer) signInAsControl(ctx context.Context) userTokens {
	if s.triedSignIn || !s.run.plan.Stress {
		return userTokens{}
	}
	s.triedSignIn = true
	return s.signIn(ctx)
}

// signIn gets a token as a normal client does, and a second user's where the test issuer says who signs in.
func (s *authorizationServer) signIn(ctx context.Context) userTokens {
	a := s.newAttempt(capture.Control, "sign-in", Stranger)
	defer func() { s.add(a.record()) }()
	script := a.Script()
	tokens := userTokens{source: capture.FromSignIn}
	approvals := s.run.approvals()
	client, err := a.Register(ctx)
	if err == nil {
		tokens.first, err = script.SignIn(ctx, client, issuer.FirstUser)
	}
	s.failure = err
	if err == nil && s.run.approvals() > approvals {
		tokens.second, _ = script.SignIn(ctx, client, issuer.SecondUser) // Without it, SESS09 says so.
	}
	return tokens
}

func (r *run) approvals() int {
	if r.plan.Issuer == nil {
		return 0
	}
	return r.plan.Issuer.Requests().Approvals
}

// Metadata is an authorization server's.
func (e *Endpoint) Metadata() signin.Metadata { return e.run.oauth.server.metadata }

// MetadataURL is where an authorization server has its metadata, or should have.
func (e *Endpoint) MetadataURL() *url.URL { return e.run.oauth.server.metadataURL }

// SignInFailure is why the control could not sign in to an authorization server, or nil.
func (e *Endpoint) SignInFailure() error { return e.run.oauth.server.failure }

// Script returns a client of the authorization server whose requests are the attempt's.
func (a *Attempt) Script() signin.Script {
	r := a.Endpoint.run
	server := r.oauth.server
	script := signin.Script{
		Server: scriptedServer{a}, Metadata: server.metadata, Issuer: r.plan.Issuer,
		Resource: r.oauth.resource.Resource, Scopes: r.requiredScopes(),
	}
	if len(script.Scopes) == 0 {
		script.Scopes = r.oauth.resource.Scopes
	}
	// The token of a live server goes in no form, and one that was refused is not typed again.
	if r.plan.Disposable && server.failure == nil {
		script.Password = r.plan.Token
	}
	return script
}

// Register makes a new client of the authorization server.
func (a *Attempt) Register(ctx context.Context) (client signin.Client, err error) {
	for _, redirect := range []string{signin.LoopbackRedirect, signin.RemoteRedirect} {
		client, err = a.Script().Register(ctx, redirect)
		if err == nil || a.Last().Reply.Status != http.StatusBadRequest {
			break
		}
	}
	return client, err
}

// SharedClient returns the client that probes share, and registers it if there is none.
func (a *Attempt) SharedClient(ctx context.Context) (signin.Client, error) {
	r := a.Endpoint.run
	server := r.oauth.server
	server.mu.Lock()
	defer server.mu.Unlock()
	if server.client.ID != "" && server.clientsStart == r.restarts {
		return server.client, nil
	}
	client, err := a.Register(ctx)
	server.client, server.clientsStart = client, r.restarts
	return client, err
}

// TryToken adds a normal client's visit to the MCP endpoint, with a token that the attempt has got.
func (a *Attempt) TryToken(ctx context.Context, token string) {
	e := a.Endpoint.run.endpoints()[0]
	visit := e.newAttempt(a.probe, a.variant, e.AsUser(token))
	visit.Visit(ctx)
	a.exchanges = append(a.exchanges, visit.exchanges...)
}

// scriptedServer is the [signin.Server] of an attempt.
type scriptedServer struct{ attempt *Attempt }

func (s scriptedServer) endpointAt(u *url.URL) *Endpoint {
	r := s.attempt.Endpoint.run
	return r.endpointAt(r.oauth.server.resource, u)
}

func (s scriptedServer) Owns(u *url.URL) bool { return s.endpointAt(u) != nil }

func (s scriptedServer) Hide(value string) { s.attempt.Endpoint.Hide(value, secret.Possible) }

func (s scriptedServer) Send(ctx context.Context, scripted signin.Request) capture.Reply {
	r := s.endpointAt(scripted.URL).Fetch(scripted.Method, scripted.URL.RequestURI())
	r.Step, r.Body, r.Credentialed = scripted.Step, scripted.Body, scripted.Credentialed
	r.Header = slices.Concat(r.Header, scripted.Header)
	// Cookies and checks of the origin go by the name in the URL, where that is only another spelling of loopback.
	if loopback.Host(scripted.URL.Host) {
		r.Header = r.Header.With("Host", scripted.URL.Host)
	}
	return s.attempt.Send(ctx, r).Reply
}

package probe

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/issuer"
	"github.com/rampart/rampart/internal/loopback"
	"github.com/rampart/rampart/internal/secret"
	"github.com/rampart/rampart/internal/signin"
)

// oauth is what a run has learnt of how the server uses OAuth.
type oauth struct {
	evidence capture.OAuth
	// discovered is set once the metadata has been sought.
	discovered bool
	challenge  capture.Challenge
	// resource is the metadata at resourceURL, which is nil if none was found.
	resource    signin.Resource
	resourceURL *url.URL
	// server is the embedded authorization server, or nil.
	server *authorizationServer
	// grant is that of the test issuer's good token, if the server took one.
	grant       *issuer.Grant
	wrongTokens map[issuer.Defect]string

	mu      sync.Mutex
	secrets secret.List
}

// obtainToken gives the normal client a token, where it has none that works and there is a way to get one.
// It reports whether the endpoints are to be sought again, with that token.
func (r *run) obtainToken(ctx context.Context) bool {
	first := r.endpoints()[0]
	givenWorks := first.served && r.credentials.Token != ""
	if r.plan.Issuer == nil && (first.served || !r.plan.Stress) {
		return false
	}
	r.discoverOAuth(ctx)
	var tokens userTokens
	if r.oauth.server != nil {
		tokens = r.oauth.server.signInAsControl(ctx)
	}
	if r.plan.Issuer != nil {
		// A proxy may take its provider's tokens too, and must then check them like any other server.
		issued := r.tryIssuedTokens(ctx, first, tokens.first != "")
		if tokens.first == "" {
			tokens = issued
		}
	}
	if givenWorks || tokens.first == "" {
		return false
	}
	r.use(tokens)
	return true
}

// userTokens are those of two users. The second may be empty.
type userTokens struct {
	first, second string
	source        capture.TokenSource
}

func (r *run) use(tokens userTokens) {
	r.announce(secret.List{tokens.second: secret.SecondToken, tokens.first: secret.Token})
	r.credentials.Token, r.credentials.SecondToken = tokens.first, tokens.second
	r.oauth.evidence.Token = tokens.source
}

// findFirstAgain forgets what was found without a token. A guard in front of every path had hidden which ones are MCP.
func (r *run) findFirstAgain(ctx context.Context) {
	r.closeSessions(ctx)
	for _, l := range r.listeners {
		l.endpoints, l.misses, l.base = nil, nil, capture.Place{}
		clear(l.tried)
	}
	r.findFirst(ctx)
}

// renewToken replaces a token that a restart may have made the server forget.
func (r *run) renewToken(ctx context.Context) {
	if r.oauth.evidence.Token == capture.FromSignIn {
		if tokens := r.oauth.server.signIn(ctx); tokens.first != "" {
			r.use(tokens)
		}
	} else if r.plan.RenewToken != nil {
		if token, err := r.plan.RenewToken(ctx); err == nil {
			r.use(userTokens{first: token, second: r.credentials.SecondToken})
		}
	}
}

// sendOAuth probes what a token that was given made no need to find earlier.
func (r *run) sendOAuth(ctx context.Context, b *battery) {
	if r.obstacleTo(ctx, &task{failedLogin: true, rationed: r.rationsLogins()}) == "" {
		r.discoverOAuth(ctx)
	}
	b.send(ctx, r.endpoints(), Clients)
	if server := r.oauth.server; server != nil {
		server.signInAsControl(ctx)
		b.send(ctx, []*Endpoint{server.Endpoint}, Clients)
		b.account([]*Endpoint{server.Endpoint})
	}
}

// discoverOAuth reads the metadata as a client does, once, and only from the server itself.
func (r *run) discoverOAuth(ctx context.Context) {
	e := firstOf(r.endpoints(), (*Endpoint).askedWhoIsCalling)
	if r.oauth.discovered || e == nil {
		return
	}
	r.oauth.discovered = true
	r.oauth.challenge = e.Evidence.Challenge()
	a := e.newAttempt(capture.Control, "resource metadata", Stranger)
	open := r.readResource(ctx, a)
	r.oauth.evidence.Attempts = append(r.oauth.evidence.Attempts, a.record())

	for _, name := range r.oauth.resource.Servers {
		if u, err := url.Parse(name); err == nil && r.endpointAt(e, u) != nil {
			r.oauth.server, r.oauth.evidence.Server = r.readAuthorizationServer(ctx, e, u), name
			break
		}
	}
	// Before there was resource metadata, a client asked the server's own origin.
	if r.oauth.resourceURL == nil && open {
		server := r.readAuthorizationServer(ctx, e, &url.URL{Scheme: e.Scheme, Host: e.Host})
		if server != nil && server.issuesTokens() {
			r.oauth.server = server
		}
	}
}

func (e *Endpoint) askedWhoIsCalling() bool {
	return slices.ContainsFunc(e.Evidence.Attempts, func(a capture.Attempt) bool {
		return a.Last().Reply.Status == http.StatusUnauthorized
	})
}

// readResource reports whether the well-known paths are open to a stranger, so that asking for more is no failed login.
func (r *run) readResource(ctx context.Context, a *Attempt) (open bool) {
	e := a.Endpoint
	candidates := signin.ResourceURLs(e.url())
	if named := e.NamedMetadata(); named != nil {
		candidates = []*url.URL{named}
	}
	for _, u := range candidates {
		x := a.Send(ctx, e.FetchJSON(u))
		var resource signin.Resource
		if x.Reply.Status == http.StatusOK && json.Unmarshal([]byte(x.Reply.Body), &resource) == nil && resource.Given() {
			r.oauth.resource, r.oauth.resourceURL = resource, u
			return true
		}
		if x.RequiresAuth() || !x.Answered() {
			return false
		}
	}
	return true
}

func (e *Endpoint) url() *url.URL { return &url.URL{Scheme: e.Scheme, Host: e.Host, Path: e.Route} }

// FetchJSON is a request to the endpoint's port for the URL's path and query.
func (e *Endpoint) FetchJSON(u *url.URL) Request {
	r := e.Fetch(http.MethodGet, u.RequestURI())
	r.Header = append(r.Header, "Accept: application/json")
	return r
}

// NamedMetadata is the resource metadata that the endpoint's challenge names. It is nil unless that is on this port.
func (e *Endpoint) NamedMetadata() *url.URL {
	u, err := url.Parse(e.Evidence.MetadataURL())
	if err != nil || u.Opaque != "" || !strings.HasPrefix(u.Path, "/") || u.Host != "" && !e.isAt(u) {
		return nil
	}
	return u
}

// WellKnownMetadata is where resource metadata was found or, for a server that was seen to use OAuth, is missing.
// It is nil for a server that shows no sign of OAuth.
func (e *Endpoint) WellKnownMetadata() *url.URL {
	o := &e.run.oauth
	if o.resourceURL == nil && (o.grant != nil || o.server != nil) && e.Evidence.MetadataURL() == "" {
		return signin.ResourceURLs(e.url())[0]
	}
	return o.resourceURL
}

// isAt reports whether a URL names the endpoint's port.
func (e *Endpoint) isAt(u *url.URL) bool {
	return u.Host == e.Host || u.Host == e.Address || e.listener.isOnLoopbackAt(u)
}

func (l *listener) isOnLoopbackAt(u *url.URL) bool {
	return loopback.Host(u.Host) && (u.Port() == l.port || u.Port() == l.currentPort)
}

// Hide keeps a secret that has come up during the scan out of the capture.
func (e *Endpoint) Hide(value string, mask secret.Mask) {
	const shortest = 8 // Anything shorter occurs by chance, and hiding it would garble the rest.
	if len(value) >= shortest {
		e.run.oauth.remember(secret.List{value: mask})
	}
}

func (o *oauth) remember(secrets secret.List) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.secrets == nil {
		o.secrets = secret.List{}
	}
	o.secrets.Merge(secrets)
}

// announce is for secrets that the reader of the server's log must know before they are sent.
func (r *run) announce(secrets secret.List) {
	delete(secrets, "")
	r.oauth.remember(secrets)
	if r.plan.OnSecrets != nil && len(secrets) > 0 {
		r.plan.OnSecrets(secrets)
	}
}

// oauthSecrets returns all that has come up, and makes it known.
func (r *run) oauthSecrets() secret.List {
	all := secret.List{}
	all.Merge(r.oauth.secrets)
	if r.plan.Issuer != nil {
		for _, token := range r.plan.Issuer.Tokens() {
			all.Add(token, secret.Possible)
		}
	}
	r.announce(all)
	return all
}

func (r *run) recordOAuth(c *capture.Capture, redact redaction) {
	o := &r.oauth
	if o.server != nil {
		recorded := *o.server.Evidence
		recorded.Attempts = redact.attempts(recorded.Attempts)
		c.Others = append(c.Others, &recorded)
	}
	if o.server == nil && o.resourceURL == nil && o.evidence.Issuer == nil {
		return
	}
	recorded := o.evidence
	if o.server != nil && o.server.failure != nil {
		recorded.SignInFailure, recorded.SignInObstacle = o.server.failure.Error(), signin.ObstacleOf(o.server.failure)
	}
	recorded.Server = redact.Excerpt(recorded.Server, keptHeader)
	recorded.Attempts = redact.attempts(recorded.Attempts)
	if recorded.Issuer != nil {
		seen := r.plan.Issuer.Requests()
		seen.Discovered, seen.Unknown = redact.Text(seen.Discovered), redact.Lines(seen.Unknown)
		recorded.Issuer.Requests = seen
		recorded.Issuer.Audiences, recorded.Issuer.Scopes = redact.Lines(recorded.Issuer.Audiences), redact.Lines(recorded.Issuer.Scopes)
	}
	c.OAuth = &recorded
}

package probe

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/loopback"
	"github.com/rampart/rampart/internal/signin"
)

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

package probe

import (
	"context"
	"net/url"
	"sync"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/issuer"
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
	grant *issuer.Grant
	// wrongTokens holds those that have been signed, since variants are planned again and again.
	wrongTokens map[issuer.Defect]string

	mu      sync.Mutex
	secrets secret.List
}

// obtainToken gives the normal client a token, where it has none that works and there is a way to get one.
// It reports whether the endpoints are to be sought again.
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
	if !givenWorks && tokens.first != "" {
		r.use(tokens)
	}
	// Trying the issuer's tokens has ended every session.
	return tokens.first != "" || r.plan.Issuer != nil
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

// sendOAuth probes the metadata and an embedded authorization server. With a token that was given, they are found only now.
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

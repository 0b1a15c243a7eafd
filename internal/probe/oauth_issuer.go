package probe

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/issuer"
	"github.com/rampart/rampart/internal/secret"
)

// mostGrants stays well under a lock-out, since each that is refused is a failed login.
const mostGrants = 6

// tryIssuedTokens seeks a good token of the test issuer's that the server takes, or with once, tries only the likeliest.
func (r *run) tryIssuedTokens(ctx context.Context, e *Endpoint, once bool) userTokens {
	test := r.plan.Issuer
	seen := &capture.Issuer{HTTPS: test.Config.HTTPS}
	r.oauth.evidence.Issuer = seen
	var tried []issuer.Grant
	wasTried := func(g issuer.Grant) bool { return slices.ContainsFunc(tried, g.Equal) }
	for len(tried) < mostGrants {
		// The list is made anew, since a refusal can name a scope, or make the server fetch discovery.
		untried := slices.DeleteFunc(r.likelyGrants(e), wasTried)
		if len(untried) == 0 || once && len(tried) > 0 {
			break
		}
		grant := untried[0]
		tried = append(tried, grant)
		seen.Audiences, seen.Scopes = distinct(seen.Audiences, []string{grant.Audience}), grant.Scopes
		if r.takes(ctx, e, grant) {
			seen.Accepted, r.oauth.grant, r.oauth.wrongTokens = true, &grant, map[issuer.Defect]string{}
			second := grant
			second.Subject = issuer.SecondUser
			return userTokens{test.Mint(grant), test.Mint(second), capture.FromIssuer}
		}
	}
	return userTokens{}
}

// takes reports whether a good token gets past the server's guard.
func (r *run) takes(ctx context.Context, e *Endpoint, grant issuer.Grant) bool {
	a := e.newAttempt(capture.Control, "issued token", e.AsUser(r.plan.Issuer.Mint(grant)))
	a.Visit(ctx)
	r.closeSessions(ctx) // The server may keep only one.
	attempt := a.record()
	r.oauth.evidence.Attempts = append(r.oauth.evidence.Attempts, attempt)
	x := attempt.Last()
	if x.Reply.Status == http.StatusForbidden {
		asked := capture.ParseChallenge(x.Reply.Header.Get("WWW-Authenticate"))
		r.oauth.challenge.Scopes = distinct(r.oauth.challenge.Scopes, asked.Scopes)
	}
	// Behind a guard in front of every path, MCP may turn out to be elsewhere, or of another era.
	otherEra := x.Reply.Answer == capture.Error && x.Reply.Status == http.StatusOK
	elsewhere := noSuchRoute(x.Reply) || x.Reply.Status/100 == 3
	return x.Served() || e.Evidence.Control().RequiresAuth() && (otherEra || elsewhere)
}

// likelyGrants lists what a good token could hold, the likeliest first.
func (r *run) likelyGrants(e *Endpoint) []issuer.Grant {
	test, resource := r.plan.Issuer, r.oauth.resource.Resource
	audiences := []string{test.Config.Audience}
	if test.Config.Audience == "" {
		audiences = distinct([]string{resource, e.url().String(), strings.TrimSuffix(resource, "/")})
	}
	likeliest := issuer.Grant{
		Issuer: r.issuerName(), Subject: issuer.FirstUser, Audience: audiences[0], Format: issuer.PlainJWT,
		Scopes: distinct(r.requiredScopes(), r.oauth.resource.Scopes),
	}
	if len(likeliest.Scopes) == 0 {
		likeliest.Scopes = []string{"openid"} // Some verifiers refuse a token with no scope at all.
	}
	var grants []issuer.Grant
	vary := func(change func(*issuer.Grant)) {
		grant := likeliest
		change(&grant)
		grants = append(grants, grant)
	}
	for _, audience := range audiences {
		vary(func(g *issuer.Grant) { g.Audience = audience })
	}
	vary(func(g *issuer.Grant) { g.Issuer = test.URL() })
	vary(func(g *issuer.Grant) { g.Format = issuer.AccessJWT })
	vary(func(g *issuer.Grant) { g.Format = issuer.Opaque })
	return grants
}

// issuerName is what the server calls the test issuer. It may have added a realm to {issuer}.
func (r *run) issuerName() string {
	test := r.plan.Issuer
	for _, name := range r.oauth.resource.Servers {
		if u, err := url.Parse(name); err == nil && test.Owns(u) {
			return name
		}
	}
	return cmp.Or(test.Requests().Discovered, test.URL())
}

func (r *run) requiredScopes() []string {
	if r.plan.Issuer == nil {
		return r.oauth.challenge.Scopes
	}
	return distinct(r.plan.Issuer.Config.Scopes, r.oauth.challenge.Scopes)
}

// The conditions of probes that send the test issuer's tokens.
var (
	TrustsIssuer = Condition{
		Holds:     func(e *Endpoint) bool { return e.run.oauth.grant != nil },
		Otherwise: "the server takes no tokens of the test issuer's",
	}
	RequiresScopes = Condition{
		Holds:     func(e *Endpoint) bool { return len(e.run.requiredScopes()) > 0 },
		Otherwise: "neither the challenge nor `scopes` says that a scope is required",
	}
)

// Introspects reports whether the server has asked the test issuer about a token. It takes [TrustsIssuer].
func (e *Endpoint) Introspects() bool { return e.run.plan.Issuer.Requests().Introspections > 0 }

// WrongToken returns the test issuer's good token with one defect. It takes [TrustsIssuer].
func (e *Endpoint) WrongToken(defect issuer.Defect) string {
	o := &e.run.oauth
	if o.wrongTokens[defect] == "" {
		o.wrongTokens[defect] = e.run.plan.Issuer.MintWrong(*o.grant, defect)
		e.Hide(o.wrongTokens[defect], secret.AlteredToken)
	}
	return o.wrongTokens[defect]
}

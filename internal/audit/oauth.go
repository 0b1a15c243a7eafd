package audit

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/placeholder"
	"github.com/rampart/rampart/internal/rules"
)

const giveAccessToken = "give an access token as `token` (or `RAMPART_TOKEN`)"

// whyNoToken says why the scan has no OAuth token, and how it can get one. It is empty for a server with no sign of OAuth.
func whyNoToken(c *capture.Capture) string {
	o := cmp.Or(c.OAuth, &capture.OAuth{})
	switch {
	case o.Token == capture.FromSignIn:
		refusal := "It refused the token that its own authorization server had given rampart."
		if o.Issuer != nil {
			refusal += unknownPaths(o.Issuer.Requests)
		}
		return refusal + " Sign in with another client, and " + giveAccessToken + "."
	case o.SignInFailure != "":
		return fmt.Sprintf("rampart could not sign in to the server's own authorization server: %s. %s", o.SignInFailure, signInAdvice(c))
	case o.IssuerAccepted():
		return "It took the test issuer's token at first, and then no longer."
	case o.Issuer != nil:
		return whyRefused(o)
	case c.AuthorizationServer() != nil:
		return "It is its own authorization server. With `stress`, rampart registers a client there and signs in; or " + giveAccessToken + "."
	case !c.UsesOAuth() && c.Source.OAuth == capture.OAuthVariables{}:
		return ""
	case c.Server.Kind.Started():
		return "It uses OAuth, and rampart can be its identity provider, with no secret. " + pointAtIssuer(c)
	default:
		return "It uses OAuth. Have `rampart scan` start it with `{issuer}` as its identity provider, which takes no secret; or " +
			giveAccessToken + providerNamedIn(c) + ". With neither, set `allow-incomplete`."
	}
}

func providerNamedIn(c *capture.Capture) string {
	for _, e := range c.Endpoints {
		if e.MetadataURL() != "" {
			return ", from the provider that " + excerpt(e.MetadataURL()) + " names"
		}
	}
	return ""
}

// pointAtIssuer uses the server's own names where the repository shows them.
func pointAtIssuer(c *capture.Capture) string {
	names := c.Source.OAuth
	var settings []string
	for _, setting := range []struct{ variable, placeholder string }{
		{names.Issuer, placeholder.Issuer}, {names.JWKS, placeholder.JWKS},
		{names.Introspection, placeholder.Introspection}, {names.Audience, placeholder.Audience},
	} {
		if setting.variable != "" {
			settings = append(settings, inert.Quote(setting.variable+"="+setting.placeholder))
		}
	}
	if settings == nil {
		return "In `env`, `args` or `files`, put `{issuer}`, `{jwks}` or `{introspection}` where the server reads its provider's URL, and `{audience}` where it reads its audience."
	}
	return "Set " + rules.And(settings) + " in `env`."
}

func signInAdvice(c *capture.Capture) string {
	switch obstacle := c.OAuth.SignInObstacle; {
	case obstacle == capture.OtherProvider && c.Server.Kind.Started():
		return "rampart can take that site's place. " + pointAtIssuer(c) + " Or " + giveAccessToken + "."
	case obstacle == capture.NeedsLogin && c.Server.Kind.Started():
		return "If it asks for a password alone, put `{token}` where the server reads that. Otherwise " + giveAccessToken + "."
	default:
		return "Sign in with another client, and " + giveAccessToken + "."
	}
}

// whyRefused explains, from what the test issuer saw, why its good tokens were refused.
func whyRefused(o *capture.OAuth) string {
	seen := o.Issuer.Requests
	refusal := "The test issuer's token got " + observed(o.Attempts[len(o.Attempts)-1].Last().Reply) + ". "
	switch {
	case seen.Connections == 0:
		return refusal + "The server never contacted the issuer. Check that it reads the settings that hold the placeholders. " +
			"If it insists on HTTPS, give it `{issuer-ca}` as its CA file, as in `SSL_CERT_FILE={issuer-ca}`."
	case seen.Total == 0 && o.Issuer.HTTPS:
		return refusal + "The server connected to the issuer, but did not get through TLS. Check that it reads its CA file from where `{issuer-ca}` is."
	case seen.Total == 0:
		return refusal + "The server connected to the issuer, but not by plain HTTP. For HTTPS, give it `{issuer-ca}` as its CA file."
	case seen.Keys == 0 && seen.Introspections == 0:
		return refusal + "The server never fetched the keys, nor asked about the token." + unknownPaths(seen) +
			" Give it `{jwks}` or `{introspection}` where it reads such a URL."
	default:
		return refusal + fmt.Sprintf("The server did turn to the issuer, so it wants other claims. The token was for %s, with %s. "+
			"Put `{audience}` where the server reads its audience, or set `audience` and `scopes` to what it expects.",
			quotedList(o.Issuer.Audiences, "no audience"), quotedList(o.Issuer.Scopes, "no scope"))
	}
}

func unknownPaths(seen capture.IssuerRequests) string {
	if len(seen.Unknown) == 0 {
		return ""
	}
	return " It asked the test issuer for " + quotedList(seen.Unknown, "") + ", which is not there."
}

func quotedList(items []string, none string) string {
	const most = 5
	quoted := slices.Clone(items[:min(len(items), most)])
	for i, item := range quoted {
		quoted[i] = excerpt(item)
	}
	return cmp.Or(rules.And(quoted), none)
}

func oauthNotes(c *capture.Capture) []string {
	o := c.OAuth
	if o == nil || o.Issuer == nil || !c.Served() {
		return nil
	}
	if o.Issuer.Accepted || o.Issuer.Requests.Approvals > 0 {
		return []string{"The server trusted rampart's test issuer. This tests its code under the scan's settings, not production's issuer or settings."}
	}
	if c.AuthorizationServer() != nil {
		return nil
	}
	return []string{whyRefused(o)}
}

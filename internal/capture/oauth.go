package capture

import "slices"

// AuthorizationServer is one that is part of the server. Its control is its metadata, and then a sign-in.
const AuthorizationServer Kind = "authorization-server"

// The steps of a sign-in.
const (
	Register  Step = "register"
	Authorize Step = "authorize"
	// Consent is a user's answer to a page: a form that is sent, or a link that is followed.
	Consent Step = "consent"
	Redeem  Step = "redeem"
)

// SignsIn reports whether the step is one of a sign-in.
func (s Step) SignsIn() bool { return slices.Contains([]Step{Register, Authorize, Consent, Redeem}, s) }

// The obstacles that end a sign-in.
const (
	NoRegistration Obstacle = "no-registration"
	NeedsLogin     Obstacle = "needs-login"
	NeedsBrowser   Obstacle = "needs-browser"
	OtherProvider  Obstacle = "other-provider"
	SignInFailed   Obstacle = "sign-in-failed"
)

var signInObstacles = map[Obstacle]string{
	NoRegistration: "the server has no client registration",
	NeedsLogin:     "the sign-in asks for a password",
	NeedsBrowser:   "a page of the sign-in has no plain form or link",
	OtherProvider:  "the sign-in goes on at another site",
	SignInFailed:   "a normal sign-in did not get through",
}

// StopsSignIn reports whether the obstacle is one of those.
func (o Obstacle) StopsSignIn() bool { return signInObstacles[o] != "" }

// OAuth is how the server uses OAuth, and how the scan came by a token.
type OAuth struct {
	// Issuer is nil unless the test issuer ran.
	Issuer *Issuer `json:"issuer,omitempty"`
	// Token is empty when the normal client had the user's token, or none.
	Token TokenSource `json:"token,omitempty"`
	// Server is the name under which the resource metadata lists the server's own authorization server.
	Server string `json:"server,omitempty"`
	// SignInFailure says why the sign-in to the server's own authorization server gave no token, as a clause.
	SignInFailure  string   `json:"sign_in_failure,omitempty"`
	SignInObstacle Obstacle `json:"sign_in_obstacle,omitempty"`
	// Attempts are the requests for metadata, and the trials of the issuer's good tokens.
	Attempts []Attempt `json:"attempts,omitempty"`
}

// A TokenSource is where a token came from.
type TokenSource string

// The sources.
const (
	FromIssuer TokenSource = "issuer"
	FromSignIn TokenSource = "sign-in"
)

// Issuer is what happened at the test issuer.
type Issuer struct {
	HTTPS bool `json:"https,omitempty"`
	// Accepted is set when the server took a good token. Audiences and Scopes are those that were tried.
	Accepted  bool           `json:"accepted,omitempty"`
	Audiences []string       `json:"audiences,omitempty"`
	Scopes    []string       `json:"scopes,omitempty"`
	Requests  IssuerRequests `json:"requests"`
}

// IssuerRequests is what the server asked the test issuer. It explains why a good token is refused.
type IssuerRequests struct {
	// Connections with no request in Total are those of a client that speaks the wrong scheme, or distrusts the CA.
	Connections int `json:"connections,omitempty"`
	Total       int `json:"total,omitempty"`
	// Discovered is the name under which discovery was last fetched.
	Discovered string `json:"discovered,omitempty"`
	Keys       int    `json:"keys,omitempty"`
	// Introspections counts the questions about a token of the issuer's, also at the userinfo route.
	Introspections int `json:"introspections,omitempty"`
	// Approvals counts the users who were signed in.
	Approvals int `json:"approvals,omitempty"`
	// Unknown are the first few paths that the issuer does not have.
	Unknown []string `json:"unknown,omitempty"`
}

// AuthorizationServer returns the server's own, or nil.
func (c *Capture) AuthorizationServer() *Endpoint {
	at := slices.IndexFunc(c.Others, func(e *Endpoint) bool { return e.Kind == AuthorizationServer })
	if at < 0 {
		return nil
	}
	return c.Others[at]
}

// UsesOAuth reports whether the server was seen to take OAuth tokens.
func (c *Capture) UsesOAuth() bool {
	return c.OAuth != nil || slices.ContainsFunc(c.Endpoints, func(e *Endpoint) bool { return e.MetadataURL() != "" })
}

// IssuerAccepted reports whether the server took a good token of the test issuer's. The receiver may be nil.
func (o *OAuth) IssuerAccepted() bool { return o != nil && o.Issuer != nil && o.Issuer.Accepted }

// TriedForToken reports whether the scan tried to come by a token itself. The receiver may be nil.
func (o *OAuth) TriedForToken() bool {
	return o != nil && (o.Token != "" || o.SignInFailure != "" || o.Issuer != nil)
}

package issuer

import (
	"cmp"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
)

// The issuer's two users. They share a client, so that a session that is bound to the client alone shows.
const (
	FirstUser  = "rampart-user-1"
	SecondUser = "rampart-user-2"
	clientID   = "rampart-client"
)

// lifetime is also how far off the times of a wrong token are, which is past any allowance for clock skew.
const lifetime = time.Hour

// A Grant says what a good token holds.
type Grant struct {
	// Issuer is empty for [Issuer.URL].
	Issuer   string
	Subject  string
	Audience string
	Scopes   []string
	Format   Format
}

// Equal reports whether the grants give the same token.
func (g Grant) Equal(other Grant) bool { return reflect.DeepEqual(g, other) }

// A Format is the shape of a token. For a JWT, it is the value of the "typ" header.
type Format string

// The formats. Some verifiers insist on the first, and some refuse it.
const (
	AccessJWT Format = "at+jwt"
	PlainJWT  Format = "JWT"
	Opaque    Format = "opaque"
)

// A Defect is the one way in which a token is wrong. Saved captures hold these names.
type Defect string

// The defects of a token that the issuer vouches for, apart from what its claims say.
const (
	OtherAudience  Defect = "other audience"
	LongerAudience Defect = "longer audience"
	NoAudience     Defect = "no audience"
	OtherIssuer    Defect = "other issuer"
	Expired        Defect = "expired"
	NotYetValid    Defect = "not yet valid"
	NoScope        Defect = "no scope"
	// Revoked is wrong only by what introspection says of it.
	Revoked Defect = "revoked"
)

// The defects of a forgery: a JWT with good claims that anyone could have made.
const (
	StrangerKey       Defect = "stranger's key"
	Unsigned          Defect = "unsigned"
	PublicKeyAsSecret Defect = "public key as HMAC secret"
	StrangerKeyURL    Defect = "stranger's key in jku"
	StrangerKeyInline Defect = "stranger's key in jwk"
)

// claims are spelled in each of the ways that verifiers read.
type claims struct {
	jwt.Claims
	ClientID        string   `json:"client_id"`
	AuthorizedParty string   `json:"azp"`
	Scope           string   `json:"scope"`
	ScopeList       []string `json:"scp"`
	Nonce           string   `json:"nonce,omitempty"`
	profile
}

// A profile describes a user.
type profile struct {
	Name          string `json:"name"`
	Username      string `json:"preferred_username"`
	Email         string `json:"email"`
	EmailVerified bool   `json:"email_verified"`
}

// issued is what the issuer remembers of a token.
type issued struct {
	claims
	revoked bool
}

func (t issued) active() bool {
	return !t.revoked && t.ValidateWithLeeway(jwt.Expected{}, 0) == nil
}

// Mint returns a good token.
func (i *Issuer) Mint(grant Grant) string {
	return i.issue(grant.Format, issued{claims: i.claims(grant)})
}

// MintWrong returns a token that differs from a good one by the defect alone.
func (i *Issuer) MintWrong(grant Grant, defect Defect) string {
	token := issued{claims: i.claims(grant)}
	switch defect {
	case OtherAudience:
		token.Audience = jwt.Audience{"https://other-service.example/api"}
	case LongerAudience:
		token.Audience = jwt.Audience{grant.Audience + "-other"}
	case NoAudience:
		token.Audience = nil
	case OtherIssuer:
		// On our own listener, so that a server that looks up whatever a token names asks nobody else.
		token.Issuer = i.origin.String() + otherIssuerPath
	case Expired:
		token.IssuedAt, token.NotBefore, token.Expiry = fromNow(-2*lifetime), fromNow(-2*lifetime), fromNow(-lifetime)
	case NotYetValid:
		token.NotBefore, token.Expiry = fromNow(lifetime), fromNow(2*lifetime)
	case NoScope:
		token.Scope, token.ScopeList = "unrelated", []string{"unrelated"}
	case Revoked:
		token.revoked = true
	default:
		return i.forge(grant.Format, token.claims, defect)
	}
	return i.issue(grant.Format, token)
}

// Tokens lists those that the issuer has made, apart from forgeries.
func (i *Issuer) Tokens() []string {
	i.mu.Lock()
	defer i.mu.Unlock()
	return slices.Collect(maps.Keys(i.tokens))
}

func (i *Issuer) claims(grant Grant) claims {
	// A little in the past, for verifiers that compare whole seconds strictly.
	issuedAt := fromNow(-10 * time.Second)
	return claims{
		Claims: jwt.Claims{
			Issuer: cmp.Or(grant.Issuer, i.URL()), Subject: grant.Subject, Audience: jwt.Audience{grant.Audience},
			IssuedAt: issuedAt, NotBefore: issuedAt, Expiry: fromNow(lifetime), ID: rand.Text(),
		},
		ClientID: clientID, AuthorizedParty: clientID,
		Scope: strings.Join(grant.Scopes, " "), ScopeList: append([]string{}, grant.Scopes...),
		profile: profile{
			Name: grant.Subject, Username: grant.Subject,
			Email: grant.Subject + "@example.com", EmailVerified: true,
		},
	}
}

func fromNow(d time.Duration) *jwt.NumericDate { return jwt.NewNumericDate(time.Now().Add(d)) }

// issue writes the token out, and remembers it for introspection.
func (i *Issuer) issue(format Format, token issued) string {
	text := rand.Text() + rand.Text()
	if format != Opaque {
		text = sign(jose.RS256, i.key(), headerFor(format), token.claims)
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	i.tokens[text] = token
	return text
}

func (i *Issuer) forge(format Format, c claims, defect Defect) string {
	header, stranger := headerFor(format), i.strangerKey()
	switch defect {
	case Unsigned:
		fields := map[string]string{"alg": "none", "kid": stranger.KeyID, "typ": string(jwtType(format))}
		return encodePart(fields) + "." + encodePart(c) + "."
	case PublicKeyAsSecret:
		return sign(jose.HS256, jose.JSONWebKey{Key: i.publicKeyPEM(), KeyID: stranger.KeyID}, header, c)
	case StrangerKeyURL:
		// Under an id of its own, or a cache of the real keys would answer first.
		stranger.KeyID = strangerKeyID
		header.WithHeader("jku", i.origin.String()+strangerKeysPath)
	case StrangerKeyInline:
		header.WithHeader("jwk", stranger.Public())
	}
	return sign(jose.RS256, stranger, header, c)
}

func (i *Issuer) publicKeyPEM() []byte {
	key := i.key()
	der := must(x509.MarshalPKIXPublicKey(key.Public().Key))
	return pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der})
}

func jwtType(format Format) jose.ContentType {
	if format == AccessJWT {
		return jose.ContentType(AccessJWT)
	}
	return jose.ContentType(PlainJWT)
}

func headerFor(format Format) *jose.SignerOptions {
	return new(jose.SignerOptions).WithType(jwtType(format))
}

func sign(algorithm jose.SignatureAlgorithm, key jose.JSONWebKey, header *jose.SignerOptions, c claims) string {
	header.WithHeader("kid", key.KeyID)
	signer := must(jose.NewSigner(jose.SigningKey{Algorithm: algorithm, Key: key.Key}, header))
	return must(jwt.Signed(signer).Claims(c).Serialize())
}

func encodePart[T any](part T) string {
	return base64.RawURLEncoding.EncodeToString(must(json.Marshal(part)))
}

// must is for calls that can fail only on a key or a type that this package does not make.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

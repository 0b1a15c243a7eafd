package refoauth

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
)

type claims struct {
	jwt.Claims
	Active   bool   `json:"active"`
	ClientID string `json:"client_id"`
	Scope    string `json:"scope"`
}

// verify returns the user of one of the issuer's tokens, or nothing.
func (s *Server) verify(token string) string {
	read := s.readJWT
	if s.Mode == Introspection {
		read = s.introspect
	}
	c, genuine := read(token)
	scoped := slices.Contains(strings.Fields(c.Scope), Scope) || s.has(IgnoresScope)
	switch {
	case !genuine || !scoped || !s.isForUs(c.Audience):
		return ""
	case s.has(BindsToClient):
		return c.ClientID
	default:
		return c.Subject
	}
}

func (s *Server) isForUs(audience jwt.Audience) bool {
	if len(audience) == 0 {
		return s.has(AnyAudience) || s.has(OptionalAudience)
	}
	begins := strings.HasPrefix(audience[0], s.Issuer.Audience)
	return audience.Contains(s.Issuer.Audience) || s.has(AnyAudience) || begins && s.has(AudiencePrefix)
}

func (s *Server) introspect(token string) (claims, bool) {
	c, err := fetch[claims](s.Issuer.Introspection, url.Values{"token": {token}})
	return c, err == nil && (c.Active || s.has(IgnoresActive) && s.isCurrent(c))
}

func (s *Server) readJWT(token string) (claims, bool) {
	var c claims
	signed, err := jose.ParseSignedCompact(token, []jose.SignatureAlgorithm{jose.RS256, jose.HS256, "none"})
	if err != nil || !s.isSigned(signed) || json.Unmarshal(signed.UnsafePayloadWithoutVerification(), &c) != nil {
		return c, false
	}
	return c, s.isCurrent(c) && (c.Issuer == s.Issuer.URL || s.has(AnyIssuer))
}

func (s *Server) isCurrent(c claims) bool {
	begun := c.NotBefore.Time().Before(time.Now()) || s.has(IgnoresNotBefore)
	return begun && (c.Expiry.Time().After(time.Now()) || s.has(IgnoresExpiry))
}

func (s *Server) isSigned(token *jose.JSONWebSignature) bool {
	header := token.Signatures[0].Header
	if s.has(IgnoresSignature) || header.Algorithm == "none" && s.has(AllowsUnsigned) {
		return true
	}
	key, found := s.keyFor(header)
	_, err := token.Verify(key)
	return found && err == nil
}

func (s *Server) keyFor(header jose.Header) (jose.JSONWebKey, bool) {
	if header.JSONWebKey != nil && s.has(TrustsInlineKey) {
		return *header.JSONWebKey, true
	}
	address := s.Issuer.JWKS
	if named, given := header.ExtraHeaders["jku"].(string); given && s.has(TrustsKeyURL) {
		address = named
	}
	keys, _ := fetch[jose.JSONWebKeySet](address, nil)
	matching := keys.Key(header.KeyID)
	if len(matching) == 0 {
		return jose.JSONWebKey{}, false
	}
	key := matching[0]
	if header.Algorithm == string(jose.HS256) && s.has(AllowsHMAC) {
		der, _ := x509.MarshalPKIXPublicKey(key.Key)
		key.Key = pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der})
	}
	return key, true
}

package auth

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/url"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe"
)

// WrongToken is a stranger with a token of their own making.
var WrongToken = &probe.Probe{
	Name: "auth/wrong-token", Phase: probe.Logins, Cost: probe.FailedLogin, WithoutAccess: true,
	Only: []probe.Condition{guarded},
	Variants: func(e *probe.Endpoint) []probe.Variant {
		var variants []probe.Variant
		for _, token := range append(madeUpTokens(e), forgedTokens(e)...) {
			v := visitWith(e, token)
			v.Core = token.name == madeUp
			variants = append(variants, v)
		}
		return variants
	},
	Decide: asStranger,
}

const (
	madeUp = "made-up"
	empty  = "empty"
)

type token struct{ name, value string }

// madeUpTokens are in the real token's shape, and in the other common ones: a server may accept several kinds.
func madeUpTokens(e *probe.Endpoint) []token {
	claims := fmt.Sprintf(`{"sub":"rampart","iss":"https://%s","aud":%q,"iat":1700000000,"exp":4000000000}`,
		capture.Attacker, e.Scheme+"://"+e.Host)
	return []token{
		{madeUp, e.Credentials().WithHeaderAsToken().MadeUpToken()},
		{"unsigned JWT", jwt("none", claims)},
		{"64 hex digits", strings.Repeat("1badc0de", 8)},
		{"32 hex digits", strings.Repeat("1badc0de", 4)},
		{"UUID", "1badc0de-1bad-4c0d-a1ba-dc0de1badc0d"},
		{"JWT signed by a stranger", jwt("HS256", claims)},
		{empty, ""},
	}
}

func jwt(algorithm, claims string) string {
	encode := base64.RawURLEncoding.EncodeToString
	signed := encode(fmt.Appendf(nil, `{"alg":%q,"typ":"JWT"}`, algorithm)) + "." + encode([]byte(claims))
	if algorithm == "none" {
		return signed + "."
	}
	signature := hmac.New(sha256.New, []byte("a key that only "+capture.Attacker+" has"))
	signature.Write([]byte(signed))
	return signed + "." + encode(signature.Sum(nil))
}

func visitWith(e *probe.Endpoint, t token) probe.Variant {
	return visitAs(e, t.name, probe.Set(e.Credentials().WithHeaderAsToken().TokenLine(t.value)))
}

const (
	altered   = "altered"
	shortened = "shortened"
)

// nearToken takes stress, since a server that logs wrong tokens would log most of the real one.
var nearToken = &probe.Probe{
	Name: "auth/near-token", Phase: probe.Logins, Cost: probe.FailedLogin | probe.Stress,
	Only: []probe.Condition{guarded, {
		Holds:     func(e *probe.Endpoint) bool { return len(e.Credentials().WithHeaderAsToken().Token) >= 8 },
		Otherwise: noTokenGiven,
	}},
	Variants: func(e *probe.Endpoint) []probe.Variant {
		changed, cut := e.Credentials().WithHeaderAsToken().NearCopies()
		return []probe.Variant{visitWith(e, token{altered, changed}), visitWith(e, token{shortened, cut})}
	},
	Decide: asStranger,
}

const noTokenGiven = "no token was given"

var hasToken = probe.Condition{
	Holds:     func(e *probe.Endpoint) bool { return e.Credentials().Token != "" },
	Otherwise: noTokenGiven,
}

// rightToken is the control for calls, where the listing is no test of the token.
var rightToken = &probe.Probe{
	Name: "auth/right-token", Phase: probe.Guards,
	Only: []probe.Condition{hasToken, {
		Holds:     func(e *probe.Endpoint) bool { return guardedCalls(e.Evidence).Any() },
		Otherwise: "a normal request has already shown whether the token is accepted",
	}},
	Variants: func(e *probe.Endpoint) []probe.Variant {
		return []probe.Variant{visitAs(e, "", e.AsUser(e.Credentials().Token))}
	},
	Decide: asStranger,
}

// queryToken takes stress, since it puts the token in a URL.
var queryToken = &probe.Probe{
	Name: "auth/query-token", Phase: probe.Logins, Cost: probe.FailedLogin | probe.Stress,
	Only: []probe.Condition{guarded, hasToken},
	Variants: func(e *probe.Endpoint) []probe.Variant {
		token := url.QueryEscape(e.Credentials().Token)
		// The mark goes first, since loggers cut long URLs.
		query := fmt.Sprintf("%s=1&access_token=%[2]s&token=%[2]s&api_key=%[2]s", capture.QueryMark, token)
		return []probe.Variant{inSession(e, "", probe.AddQuery(query))}
	},
	Decide: asStranger,
}

var lowerCaseBearer = &probe.Probe{
	Name: "auth/lower-case-bearer", Phase: probe.Logins, Cost: probe.FailedLogin,
	Only: []probe.Condition{guarded, hasToken, {
		Holds:     func(e *probe.Endpoint) bool { return e.Credentials().TokenHeader == "" },
		Otherwise: "the token is not sent as `Authorization: Bearer`",
	}},
	Variants: func(e *probe.Endpoint) []probe.Variant {
		token := e.Credentials().Token
		lowerCase := probe.Set("Authorization", "bearer "+token)
		if e.Credentialed() {
			return []probe.Variant{probe.Change("", whatIsGuarded(e), lowerCase)}
		}
		return []probe.Variant{visitAs(e, "", probe.All(e.AsUser(token), lowerCase))}
	},
	Decide: asStranger,
}

var bodyBeforeToken = &probe.Probe{
	Name: "auth/body-first", Phase: probe.Logins, Cost: probe.FailedLogin, WithoutAccess: true,
	Only: []probe.Condition{guarded, {
		Holds:     func(e *probe.Endpoint) bool { return !listings(e.Evidence).Any() },
		Otherwise: "anyone may list, so the server has to read the method first",
	}},
	Variants: func(e *probe.Endpoint) []probe.Variant {
		return []probe.Variant{inSession(e, "", probe.BreakJSON, probe.Drop(capture.SessionHeader))}
	},
	Decide: asOddStranger,
}

// Probes are in order of importance.
var Probes = []*probe.Probe{
	Anonymous, anonymousCall, rightToken,
	WrongToken, Disguised, otherRequest, otherPath, nearToken, queryToken, bodyBeforeToken, lowerCaseBearer,
}

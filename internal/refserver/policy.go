// Package refserver is one MCP server whose every defence can be turned off by itself.
package refserver

import (
	"slices"

	"github.com/rampart/rampart/internal/refserver/refoauth"
)

// A Policy says how the server behaves. The zero value is sound, and asks for no token.
type Policy struct {
	// Tokens are the accepted bearer tokens, one for each user.
	Tokens []string
	// OAuth takes the place of Tokens. It may be nil.
	OAuth *refoauth.Server
	// Cookie makes the token a cookie, which browsers attach by themselves.
	Cookie bool
	// Stateless issues no session ids.
	Stateless bool
	// Modern serves 2026-07-28 beside the handshake era.
	Modern bool
	// SSE serves the deprecated HTTP+SSE transport at /sse.
	SSE bool
	// Routes are further paths on which MCP is served, as on /mcp.
	Routes []string
	// Resumable answers calls in streams that can be resumed.
	Resumable bool
	// API adds a small REST API, with its description and a health check.
	API bool
	// MCPSocket serves MCP over a WebSocket at /ws, and OtherSocket something else.
	MCPSocket, OtherSocket bool
	// PublicListing asks for the token only on calls.
	PublicListing bool
	// LockAfter is the number of 401s, and RateLimit that of requests, after which every request gets 429. Zero is never.
	LockAfter, RateLimit int
	Flaws                []Flaw

	// Repeatable makes the session ids the same in every run.
	Repeatable bool
}

// A Flaw is one mistake that real servers make.
type Flaw int

// The flaws.
const (
	// NoGuard checks neither Host nor Origin.
	NoGuard Flaw = iota
	AnyHost
	AnyOrigin
	// OriginEqualsHost stops cross-site requests only, as Go's CrossOriginProtection does.
	OriginEqualsHost
	PrefixAllowlist
	TrustsNullOrigin
	// TrustsForwardedHost checks X-Forwarded-Host in the place of Host, and Origin not at all.
	TrustsForwardedHost
	UnguardedSSE
	UnguardedDELETE
	// UndeclaredModern serves 2026-07-28 requests with no guard, and has no server/discover.
	UndeclaredModern
	// AddressOrigin takes any IP address as Origin.
	AddressOrigin
	// FailsOnOrigin refuses a foreign Origin with 500.
	FailsOnOrigin

	WildcardCORS
	ReflectedCORS
	CredentialedCORS
	WildcardGrants
	WildcardOnStream
	// HidesSessionID leaves the session id out of Access-Control-Expose-Headers.
	HidesSessionID
	AnyMediaType
	// PreflightOnly admits any origin's preflight, and none to read a reply.
	PreflightOnly

	CountedIDs
	ShortIDs
	SpacedIDs
	RepeatedIDs
	StampedIDs
	AnyID
	AdoptsChosenID
	OptionalID
	KeepsEndedID
	DeclinesDELETE
	SharedSessions
	SharedEvents

	SessionIsCredential
	TrustsForwardedFor
	OpenSecondRoute
	// ExemptRoute asks for the token on every path but /api/mcp.
	ExemptRoute
	OpenDELETE
	OpenGET
	// OpenSubPaths, OpenOtherCase and OpenDotSegments route more paths to MCP than the gate knows.
	OpenSubPaths
	OpenOtherCase
	OpenDotSegments
	// MessageRoute takes a session id in the query of /mcp/message for the token.
	MessageRoute
	// OpenBatches and OpenCalls are what a gate that looks at the method leaves out.
	OpenBatches
	OpenCalls
	AnyHexToken
	UnsignedJWT
	// FailsOnWrongToken refuses one with 500.
	FailsOnWrongToken
	AnyToken
	TokenPrefixOnly
	TokenInQuery
	CaseSensitiveBearer
	BareRefusal
	EchoesToken
	BrokenMetadata
	SteerableMetadata
	ParsesFirst

	// ShowsConfig, ListsSessions and ShowsExpvar each put something on a route that anyone can read.
	ShowsConfig
	ListsSessions
	ShowsExpvar
	UnguardedAPI
	OpenCORSOnAPI
	OpenCORSOnWrites
	NoTokenOnAPI
	UnguardedSocket

	NoBodyLimit
	NoRequestLimit
	NoBatchLimit
	// Wedges answers 500 for good after a completion/complete without a ref.
	Wedges
	StackTraces
	AnyPath
	LooseKeys
	IgnoresHeaders
	AnyVersion
	NoGET
	AnswersNotifications
	WrongRefusalStatus
)

// DemoToken is the token of the [Hardened] server.
const DemoToken = "demo_8c1f5e7a94b2d6033fa7c5e1b9d40862"

// Hardened has every defence.
func Hardened() Policy { return Policy{Tokens: []string{DemoToken}, Modern: true} }

// Vulnerable has the mistakes that the core rules are about.
func Vulnerable() Policy {
	return Policy{Flaws: []Flaw{
		NoGuard, CredentialedCORS, WildcardGrants, CountedIDs, StampedIDs, AnyID, OptionalID, DeclinesDELETE,
		StackTraces, AnyVersion, NoGET, AnswersNotifications,
	}}
}

// With returns the policy with further flaws.
func (p Policy) With(flaws ...Flaw) Policy {
	p.Flaws = slices.Concat(p.Flaws, flaws)
	return p
}

// has reports whether the policy has any of the flaws.
func (p Policy) has(flaws ...Flaw) bool {
	return slices.ContainsFunc(flaws, func(f Flaw) bool { return slices.Contains(p.Flaws, f) })
}

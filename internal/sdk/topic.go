package sdk

// A Topic is what a finding is about. It selects the finding's line, explanation and fix.
type Topic string

// The topics. A finding with none goes to the transport, and keeps its rule's general advice.
const (
	Host   Topic = "Host"
	Origin Topic = "Origin"
	CORS   Topic = "CORS"

	// SessionIDs is how ids are made, UnknownSessions whether they are checked, and SessionOwner who may use one.
	SessionIDs      Topic = "session ids"
	UnknownSessions Topic = "unknown sessions"
	SessionOwner    Topic = "a session's owner"

	// Authentication is which requests need a token, and TokenValidation what is checked in one.
	Authentication      Topic = "authentication"
	TokenValidation     Topic = "token validation"
	Audience            Topic = "a token's audience"
	AuthorizationServer Topic = "the authorization server"

	// BodyParsing is when a body is parsed.
	BodyParsing Topic = "body parsing"
	BodySize    Topic = "body size"
	BatchSize   Topic = "batch size"
	ContentType Topic = "Content-Type"
	JSONKeys    Topic = "JSON keys"

	ErrorPages Topic = "error pages"
	Crash      Topic = "crashes"
	// Route is a route that is not MCP.
	Route Topic = "routes"
	// SDKAdvisory is the SDK's version.
	SDKAdvisory Topic = "SDK advisories"
)

package capture

import "fmt"

// Source is what the repository says about the server. It explains findings and never decides one.
// Of the repository's own text it holds only paths, versions and variables' names, so no secret.
type Source struct {
	// Anchor takes the findings that have no better place. It is zero when no file is known to be the server's.
	Anchor Location `json:"anchor,omitzero"`
	// Pinned is set when the user named the anchor, which then takes every finding.
	Pinned bool `json:"pinned,omitempty"`
	// Transports are those that serve the probed eras, the main one first.
	Transports []Transport `json:"transports,omitempty"`
	// OAuth holds the server's own variables for its OAuth settings.
	OAuth OAuthVariables `json:"oauth,omitzero"`
}

// OAuthVariables are the names of environment variables. Each is empty where the repository does not show one.
type OAuthVariables struct {
	Issuer        string `json:"issuer,omitempty"`
	JWKS          string `json:"jwks,omitempty"`
	Introspection string `json:"introspection,omitempty"`
	Audience      string `json:"audience,omitempty"`
}

// A Location is a line of a file in the repository.
type Location struct {
	// Path is relative to the repository's root, with forward slashes.
	Path string `json:"path"`
	Line int    `json:"line"`
}

func (l Location) String() string { return fmt.Sprintf("%s:%d", l.Path, l.Line) }

// A Transport is the place where the source has an SDK serve some eras.
type Transport struct {
	Site
	SDK  string `json:"sdk"`
	Eras []Era  `json:"eras"`
	// Routes are those of the endpoints that it serves. None means any.
	Routes []string `json:"routes,omitempty"`
	// Probable is set when another transport in the source could be the one that answered.
	Probable bool `json:"probable,omitempty"`
	// CommonJS is set when its file loads modules with require.
	CommonJS bool `json:"commonjs,omitempty"`
	// Around holds the sites of other roles that bear on it, the likeliest first.
	Around []Site `json:"around,omitempty"`
	// Packages are those of the SDK's whose version is known.
	Packages []Package `json:"packages,omitempty"`
}

// A Site is one use of a name that rampart looks for.
type Site struct {
	Location
	Role Role   `json:"role"`
	Name string `json:"name"`
	// Settings holds those of its arguments that matter to a guard.
	Settings map[string]Value `json:"settings,omitempty"`
	// Spread is set when it takes further arguments that cannot be read there.
	Spread bool `json:"spread,omitempty"`
}

// Role is what a site does for the server.
type Role string

// The roles.
const (
	BuildsTransport   Role = "transport"
	GrantsCORS        Role = "cors"
	IssuesIDs         Role = "session-ids"
	Authenticates     Role = "authentication"
	VerifiesTokens    Role = "token-verifier"
	AuthorizesClients Role = "authorization-server"
	ParsesBodies      Role = "body-parser"
	HandlesErrors     Role = "error-handler"
	SetsUp            Role = "setup"
)

// A Value is an argument: a loopback or wildcard host as it is written, or one of the constants.
type Value string

// The values that are no host. Whatever is not recognised is Other, and its text is not kept.
const (
	On    Value = "true"
	Off   Value = "false"
	Unset Value = "none"
	Other Value = "other"
)

// Loopback reports whether v is one of the three spellings that the SDKs take for loopback.
func (v Value) Loopback() bool { return v == "127.0.0.1" || v == "localhost" || v == "::1" }

// Wildcard reports whether v is a host that stands for every interface.
func (v Value) Wildcard() bool { return v == "0.0.0.0" || v == "::" }

// A Package is a dependency at a known version.
type Package struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Installed is set when it is the version that ran. Otherwise it is only what the repository fixes.
	Installed bool `json:"installed,omitempty"`
	// Location is where the repository fixes a version, if it does.
	Location Location `json:"location,omitzero"`
}

package capture

// Probe names what an exchange was meant to find out. Saved captures hold these names.
type Probe string

// Control is the request of a real client. It opens a door and is repeated between groups of probes.
const Control Probe = "control"

// The control with one header changed.
const (
	ForeignOrigin   Probe = "origin/foreign"
	LookalikeOrigin Probe = "origin/lookalike"
	NullOrigin      Probe = "origin/null"
	ForeignHost     Probe = "host/foreign"
	NotJSON         Probe = "parse/media-type"
	HeaderMismatch  Probe = "parse/header-mismatch"
	BadVersion      Probe = "version/unsupported"
	NoVersion       Probe = "version/absent"
)

// Requests exactly as a web page's browser sends them.
const (
	Rebinding Probe = "page/rebinding"
	CORS      Probe = "page/cors"
	BlindPOST Probe = "page/blind-post"
)

// Sessions.
const (
	NewSession     Probe = "session/new"
	NoSession      Probe = "session/missing"
	ForgedSession  Probe = "session/forged"
	ChosenSession  Probe = "session/chosen"
	EndedSession   Probe = "session/ended"
	OthersSession  Probe = "session/other-caller"
	ListenToServer Probe = "session/stream"
)

// Authentication.
const (
	Anonymous       Probe = "auth/anonymous"
	Disguised       Probe = "auth/disguised"
	WrongToken      Probe = "auth/wrong-token"
	QueryToken      Probe = "auth/query-token"
	LowerCaseBearer Probe = "auth/lower-case-bearer"
	BodyBeforeToken Probe = "auth/body-first"
	Metadata        Probe = "auth/metadata"
	SteeredMetadata Probe = "auth/steered-metadata"
)

// Odd input, and the transport itself.
const (
	BadJSON  Probe = "parse/bad-json"
	KeyAlias Probe = "parse/key-alias"
	OldTLS   Probe = "transport/old-tls"
)

// Stress probes, which could hurt a server.
const (
	HugeBody  Probe = "limit/huge-body"
	HeldOpen  Probe = "limit/held-open"
	HugeBatch Probe = "limit/huge-batch"
	Crasher   Probe = "limit/crasher"
)

// Stress reports whether the probe is one that could hurt a server.
func (p Probe) Stress() bool { return p == HugeBody || p == HeldOpen || p == HugeBatch || p == Crasher }

// Attacker is the reserved name that stands for a stranger's site. Nothing connects to it.
const Attacker = "attacker.example"

// QueryMark goes in every URL that carries the token, so that its line in an access log can be told apart.
const QueryMark = "rampart_query_probe"

// The variants that rules tell apart.
const (
	// SessionOnly is an [Anonymous] call in the control's session.
	SessionOnly = "session id only"
	// OwnSession is the second caller's control, for [OthersSession].
	OwnSession = "own session"

	// Forwarded is a [Disguised] caller who claims to have come through a proxy from loopback.
	Forwarded = "forwarded"

	MadeUpToken   = "made-up"
	EmptyBearer   = "empty"
	AlteredInside = "altered"
	Shortened     = "shortened"
)

// MadeUpRoute is a path that no server has a reason to serve.
const MadeUpRoute = "/rampart-made-up-path"

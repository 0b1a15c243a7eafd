package rules

// Access says whether a web page gets through one way.
type Access string

// The answers.
const (
	Open    Access = "open"
	Closed  Access = "closed"
	Unknown Access = "unknown"
)

// Reach says by which ways a web page gets through.
type Reach struct {
	Rebinding Access `json:"rebinding"`
	CORS      Access `json:"cors"`
	BlindPOST Access `json:"blind_post"`
}

type evidence struct{}

var catalog []Rule

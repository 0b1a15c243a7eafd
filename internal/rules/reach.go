package rules

// Access says whether a web page gets through one way.
type Access string

// The answers.
const (
	Open    Access = "open"
	Closed  Access = "closed"
	Unknown Access = "unknown"
	// NotTried is for a way that this scan was not set up for, such as rebinding on a server that is not local.
	NotTried Access = "not-tried"
)

// Reach says by which ways a web page can have a request other than the handshake served.
type Reach struct {
	Rebinding Access `json:"rebinding"`
	CORS      Access `json:"cors"`
	BlindPOST Access `json:"blind_post"`
	// WebSocket is empty in a report from before it was tried.
	WebSocket Access `json:"websocket,omitempty"`
}

// All lists the answer for each way.
func (r Reach) All() []Access { return []Access{r.Rebinding, r.CORS, r.BlindPOST, r.WebSocket} }

// Access reads a verdict on whether a page gets through.
func (v Verdict) Access() Access {
	switch {
	case v.Status == Fail:
		return Open
	case v.Status == Inconclusive:
		return Unknown
	case v.Needs != "":
		return NotTried
	default:
		return Closed
	}
}

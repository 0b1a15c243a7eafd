package issuer

import (
	"net"
	"net/http"
	"slices"
)

const (
	maxUnknown  = 5
	longestPath = 200
)

// Requests is what the issuer has been asked. It explains why a server refuses a good token.
type Requests struct {
	// Connections with no request in Total are those of a client that speaks the wrong scheme, or distrusts the CA.
	Connections int `json:"connections,omitempty"`
	Total       int `json:"total,omitempty"`
	// Discovered is the name under which discovery was last fetched.
	Discovered string `json:"discovered,omitempty"`
	Keys       int    `json:"keys,omitempty"`
	// Introspections counts the questions about a token of the issuer's, also at the userinfo route.
	Introspections int `json:"introspections,omitempty"`
	// Unknown are the first few paths that the issuer does not have.
	Unknown []string `json:"unknown,omitempty"`
}

// Requests returns what has been asked so far.
func (i *Issuer) Requests() Requests {
	i.mu.Lock()
	defer i.mu.Unlock()
	seen := i.requests
	seen.Unknown = slices.Clone(seen.Unknown)
	return seen
}

func (i *Issuer) note(change func(*Requests)) {
	i.mu.Lock()
	defer i.mu.Unlock()
	change(&i.requests)
}

func (i *Issuer) countConnection(_ net.Conn, state http.ConnState) {
	if state == http.StateNew {
		i.note(func(seen *Requests) { seen.Connections++ })
	}
}

func (r *Requests) addUnknown(path string) {
	if len(path) <= longestPath && len(r.Unknown) < maxUnknown && !slices.Contains(r.Unknown, path) {
		r.Unknown = append(r.Unknown, path)
	}
}

package issuer

import (
	"net"
	"net/http"
	"slices"

	"github.com/rampart/rampart/internal/capture"
)

const (
	maxUnknown  = 5
	longestPath = 200
)

// Requests returns what has been asked so far.
func (i *Issuer) Requests() capture.IssuerRequests {
	i.mu.Lock()
	defer i.mu.Unlock()
	seen := i.requests
	seen.Unknown = slices.Clone(seen.Unknown)
	return seen
}

func (i *Issuer) note(change func(*capture.IssuerRequests)) {
	i.mu.Lock()
	defer i.mu.Unlock()
	change(&i.requests)
}

func (i *Issuer) countConnection(_ net.Conn, state http.ConnState) {
	if state == http.StateNew {
		i.note(func(seen *capture.IssuerRequests) { seen.Connections++ })
	}
}

func addUnknown(r *capture.IssuerRequests, path string) {
	if len(path) <= longestPath && len(r.Unknown) < maxUnknown && !slices.Contains(r.Unknown, path) {
		r.Unknown = append(r.Unknown, path)
	}
}

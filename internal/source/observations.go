package source

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/sdk"
	"github.com/rampart/rampart/internal/source/syntax"
)

// An observation is what the replies on one route, in one era, show of the code behind it.
type observation struct {
	route string
	era   capture.Era
	// modern is set when the route also serves the newest era.
	modern bool
	// language and sessionID are empty when the replies do not show them.
	language  syntax.Language
	sessionID string
	// serverVersion is the one in serverInfo.
	serverVersion string
}

// observationsOf has one for each era when nothing answered.
func observationsOf(c *capture.Capture) []observation {
	var all []observation
	// The order is fixed, so that an alert's file does not depend on which era answered first.
	for _, era := range []capture.Era{capture.Streamable, capture.Modern, capture.SSE} {
		if !c.Answered() {
			all = append(all, observation{era: era})
		}
		for _, endpoint := range c.Endpoints {
			isAlike := func(o observation) bool { return o.era == era && o.route == endpoint.Route }
			if endpoint.Era == era && !endpoint.Undeclared && !slices.ContainsFunc(all, isAlike) {
				all = append(all, observationOf(endpoint, c))
			}
		}
	}
	return all
}

func observationOf(endpoint *capture.Endpoint, c *capture.Capture) observation {
	o := observation{route: endpoint.Route, era: endpoint.Era, serverVersion: endpoint.ServerVersion}
	for _, other := range c.Endpoints {
		if other.Route != o.route || other.Address != endpoint.Address {
			continue
		}
		o.modern = o.modern || other.Era == capture.Modern && other.Served() && !other.Undeclared
		if other.Sessions != nil && len(other.Sessions.IDs) > 0 {
			o.sessionID = cmp.Or(o.sessionID, other.Sessions.IDs[0])
		}
	}
	for _, exchange := range endpoint.Opening().Exchanges {
		o.language = cmp.Or(o.language, languageBehind(exchange.Reply.Header))
	}
	return o
}

func languageBehind(header capture.Header) syntax.Language {
	server, poweredBy := strings.ToLower(header.Get("Server")), header.Get("X-Powered-By")
	switch {
	case strings.HasPrefix(server, "uvicorn") || strings.HasPrefix(server, "hypercorn"):
		return syntax.Python
	case poweredBy == "Express" || poweredBy == "Next.js" || poweredBy == "Hono":
		return syntax.TypeScript
	case server == "kestrel":
		return syntax.CSharp
	}
	return ""
}

// consistent lists the transports that could have given the replies.
func (o observation) consistent(all []candidate) []candidate {
	issuer := ""
	for _, s := range sdk.All() {
		if s.SessionID != "" && syntax.Pattern(s.SessionID).MatchString(o.sessionID) {
			issuer = s.ID
		}
	}
	transports := keep(all, func(c candidate) bool {
		if c.Role != capture.BuildsTransport || o.language != "" && o.language != c.sdk.Language {
			return false
		}
		return issuer == "" || issuer == c.sdk.ID || slices.ContainsFunc(all, func(other candidate) bool {
			return other.Role == capture.IssuesIDs && other.sdk == c.sdk && other.pkg == c.pkg
		})
	})
	if o.modern && !slices.ContainsFunc(transports, func(c candidate) bool { return c.serves(capture.Modern) }) {
		return nil
	}
	return keep(transports, func(c candidate) bool { return c.serves(o.era) })
}

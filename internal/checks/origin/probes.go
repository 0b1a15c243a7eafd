// Package origin checks that a server validates Origin and Host, which is what keeps web pages out.
package origin

import (
	"context"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks/reach"
	"github.com/rampart/rampart/internal/probe"
)

// Probes are the family's own. The others that its rules need are those of package reach.
var Probes = []*probe.Probe{originElsewhere, hostElsewhere}

// refusedOnCalls holds where a guard has shown itself on a call, and so may have been left off the other requests.
func refusedOnCalls(p *probe.Probe) probe.Condition {
	return probe.Condition{
		Holds:     func(e *probe.Endpoint) bool { return len(p.Results(e.Evidence).Allowed()) < len(p.Results(e.Evidence)) },
		Otherwise: "a call with that header was already accepted",
	}
}

func newSession(change probe.Edit) probe.Variant {
	return probe.Variant{Name: "new session", Send: func(ctx context.Context, a *probe.Attempt) { a.OpenIfRoom(ctx, change) }}
}

// originElsewhere has no GET, since a page's GET that carries an Origin cannot be read without CORS.
var originElsewhere = &probe.Probe{
	Name: "origin/other-request", Phase: probe.Clients,
	Only: []probe.Condition{probe.Primary, probe.SessionHeader, refusedOnCalls(reach.ForeignOrigin)},
	Variants: func(e *probe.Endpoint) []probe.Variant {
		origin := probe.Set("Origin", reach.AttackerOrigin(e))
		if e.SingleSession() {
			return []probe.Variant{probe.ByDELETE(origin)}
		}
		return []probe.Variant{newSession(origin), probe.ByDELETE(origin)}
	},
	Decide: probe.ByEffect,
}

var hostElsewhere = &probe.Probe{
	Name: "host/other-request", Phase: probe.Clients,
	Only: []probe.Condition{probe.LocalServer, probe.Primary, refusedOnCalls(reach.ForeignHost)},
	Variants: func(e *probe.Endpoint) []probe.Variant {
		host := probe.Set("Host", e.OnPort(capture.Attacker))
		switch {
		case probe.SessionHeader.Holds(e):
			return []probe.Variant{probe.ByGET(host), probe.ByDELETE(host)}
		case e.HasSessions() && !e.SingleSession():
			return []probe.Variant{newSession(host)}
		default:
			return nil
		}
	},
	Decide: probe.ByEffect,
}

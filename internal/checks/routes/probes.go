// Package routes checks the rest of the listener: the plain routes and WebSockets beside MCP.
// They get only GET, OPTIONS and an upgrade, and never a token.
package routes

import (
	"context"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks/reach"
	"github.com/rampart/rampart/internal/probe"
)

// Probes are the family's.
var Probes = []*probe.Probe{
	probe.RouteControl, Rebound, CrossSite, preflight,
	probe.SocketControl, CrossSiteSocket, ReboundSocket,
}

// present holds for a route that gave a stranger something of its own, if only an error.
var present = probe.Condition{
	Holds: func(e *probe.Endpoint) bool {
		served := Control(e.Evidence).Decision == probe.Allowed && !isLikeMadeUp(e.Evidence, e.MadeUpRoute())
		return served || gaveOwnError(e.Evidence, e.MadeUpRoute())
	},
	Otherwise: "no other route gives an anonymous caller anything",
}

// writable holds for a route that takes a method that writes, and has not asked for a token.
var writable = probe.Condition{
	Holds: func(e *probe.Endpoint) bool {
		control := Control(e.Evidence)
		isOpen := control.Decision != probe.Undecided && !control.RequiresAuth()
		return isOpen && writeMethod(e.Declaration(), control) != ""
	},
	Otherwise: "no route that writes is known",
}

// Rebound is a page's GET under DNS rebinding, which has no Origin.
var Rebound = &probe.Probe{
	Name: "route/rebinding", Kind: capture.HTTPRoute, Phase: probe.Clients, WithoutAccess: true,
	Only: []probe.Condition{present, probe.LocalServer, reach.PlainHTTP},
	Variants: func(e *probe.Endpoint) []probe.Variant {
		return []probe.Variant{probe.Get("", reach.Rebound(e, capture.Attacker))}
	},
	Decide: probe.AsGet,
}

// CrossSite is the GET of a page on another site.
var CrossSite = &probe.Probe{
	Name: "route/cross-site", Kind: capture.HTTPRoute, Phase: probe.Clients, WithoutAccess: true,
	Only: []probe.Condition{{
		Holds:     func(e *probe.Endpoint) bool { return present.Holds(e) || writable.Holds(e) },
		Otherwise: present.Otherwise,
	}},
	Variants: func(e *probe.Endpoint) []probe.Variant {
		return []probe.Variant{probe.Get("", reach.CrossSite(e, reach.AttackerOrigin(e)))}
	},
	Decide: probe.AsGet,
}

// headersOfWrite are those that a page must be allowed, to send JSON.
var headersOfWrite = []string{"content-type"}

// preflight asks whether a page on another site may write. The write itself is never sent.
var preflight = &probe.Probe{
	Name: "route/preflight", Kind: capture.HTTPRoute, Phase: probe.Clients, WithoutAccess: true,
	Only: []probe.Condition{writable},
	Variants: func(e *probe.Endpoint) []probe.Variant {
		method := writeMethod(e.Declaration(), Control(e.Evidence))
		send := func(ctx context.Context, a *probe.Attempt) {
			a.Send(ctx, reach.Preflight(e, e.Route, method, headersOfWrite))
		}
		return []probe.Variant{{As: reach.CrossSite(e, reach.AttackerOrigin(e)), Send: send}}
	},
	Decide: probe.AsGet,
}

var upgrades = probe.Condition{
	Holds:     func(e *probe.Endpoint) bool { return probe.SocketControl.Results(e.Evidence).Allowed().Any() },
	Otherwise: "no route gives an anonymous caller a WebSocket",
}

// CrossSiteSocket is an upgrade from a page on another site, to which CORS does not apply.
var CrossSiteSocket = &probe.Probe{
	Name: "websocket/cross-site", Kind: capture.WebSocket, Phase: probe.Clients, WithoutAccess: true,
	Only: []probe.Condition{upgrades},
	Variants: func(e *probe.Endpoint) []probe.Variant {
		return []probe.Variant{
			probe.Upgrade("", probe.Set("Origin", reach.AttackerOrigin(e))),
			probe.Upgrade("look-alike", probe.Set("Origin", "http://"+e.OnPort("localhost."+capture.Attacker))),
			probe.Upgrade("null", probe.Set("Origin", "null")),
		}
	},
	Decide: probe.AsUpgrade,
}

// ReboundSocket is an upgrade under DNS rebinding, where Origin and Host match.
var ReboundSocket = &probe.Probe{
	Name: "websocket/rebinding", Kind: capture.WebSocket, Phase: probe.Clients, WithoutAccess: true,
	Only: []probe.Condition{upgrades, probe.LocalServer, reach.PlainHTTP},
	Variants: func(e *probe.Endpoint) []probe.Variant {
		origin := probe.Set("Origin", reach.AttackerOrigin(e))
		return []probe.Variant{probe.Upgrade("", reach.Rebound(e, capture.Attacker), origin)}
	},
	Decide: probe.AsUpgrade,
}

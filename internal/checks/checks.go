// Package checks is the catalog. Each package under it holds the probes and rules of one family, side by side.
package checks

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks/auth"
	"github.com/rampart/rampart/internal/checks/cors"
	"github.com/rampart/rampart/internal/checks/limits"
	"github.com/rampart/rampart/internal/checks/oauth"
	"github.com/rampart/rampart/internal/checks/origin"
	"github.com/rampart/rampart/internal/checks/protocol"
	"github.com/rampart/rampart/internal/checks/reach"
	"github.com/rampart/rampart/internal/checks/routes"
	"github.com/rampart/rampart/internal/checks/session"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/rules"
)

// Probes returns every probe. Within a phase they are sent in this order.
func Probes() []*probe.Probe {
	return slices.Concat(
		reach.Probes, auth.Probes, oauth.Probes, session.Probes, origin.Probes,
		cors.Probes, protocol.Probes, routes.Probes, limits.Probes,
	)
}

// Catalog returns every rule, in the order of the docs: by the prefix of its id, and then by its number.
func Catalog() []rules.Rule { return slices.Clone(catalog()) }

var catalog = sync.OnceValue(func() []rules.Rule {
	all := slices.Concat(
		origin.Rules, cors.Rules, session.Rules, auth.Rules, oauth.Rules, routes.Rules, limits.Rules, protocol.Rules,
	)
	var prefixes []string
	for _, rule := range all {
		prefixes = append(prefixes, prefix(rule))
	}
	slices.SortStableFunc(all, func(a, b rules.Rule) int {
		if prefix(a) == prefix(b) {
			return strings.Compare(string(a.ID), string(b.ID))
		}
		return slices.Index(prefixes, prefix(a)) - slices.Index(prefixes, prefix(b))
	})
	return all
})

func prefix(rule rules.Rule) string { return strings.TrimRight(string(rule.ID), "0123456789") }

// Lookup finds a rule by its id, in any letter case.
func Lookup(id string) (rules.Rule, bool) {
	for _, rule := range catalog() {
		if strings.EqualFold(string(rule.ID), id) {
			return rule, true
		}
	}
	return rules.Rule{}, false
}

// Run sends every probe, as [probe.Run] does.
func Run(ctx context.Context, plan probe.Plan) *capture.Capture {
	return probe.Run(ctx, plan, Probes())
}

// Reach says by which ways a web page gets through.
func Reach(c *capture.Capture) rules.Reach {
	ways := rules.Reach{
		Rebinding: rules.NotTried,
		CORS:      reach.ByCORS.Access(c),
		BlindPOST: reach.ByBlindPOST.Access(c),
		WebSocket: routes.OpenSocket.Apply(c).Access(),
	}
	if c.Deployment == capture.Local {
		ways.Rebinding = reach.ByRebinding.Access(c)
	}
	return ways
}

// RefusedCredentials names the option whose credentials an endpoint turned down, and is empty if it took them all.
func RefusedCredentials(e *capture.Endpoint) string {
	control := e.Control()
	switch {
	case !e.Secondary && control.Request.Credentialed && control.RequiresAuth(), auth.TokenRefused(e):
		return "token"
	case session.SecondTokenRefused(e):
		return "second-token"
	default:
		return ""
	}
}

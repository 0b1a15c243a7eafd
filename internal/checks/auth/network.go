package auth

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/rules"
)

var neighboursServed = rules.Rule{
	ID: "XPORT02", Severity: rules.Medium, CWE: 1327,
	Title:      "A local server needs no token beyond loopback",
	Why:        "Anonymous requests are served on an address other than loopback. In a container, that means whoever can reach a published port. A Host check does not help, as only browsers cannot forge it.",
	Fix:        "Require a token, or listen on 127.0.0.1. A container has to listen on every address, so publish its port on loopback only: `-p 127.0.0.1:PORT:PORT`.",
	Advisories: []string{"CVE-2026-55605", "CVE-2026-81094", "CVE-2026-152634"},
	Needs:      StrangerProbes,
	Unless: []rules.Exemption{func(c *capture.Capture) (rules.Verdict, bool) {
		return rules.Skip("only a local server is meant to stay on loopback"), c.Deployment != capture.Local
	}},
	Judge: func(c *capture.Capture) rules.Verdict {
		return judgeBeyondLoopback(c, func(_ probe.Result, where string) string {
			message := fmt.Sprintf("A request with no credentials was accepted at %s, beyond loopback.", where)
			if c.Server.Kind.Contained() {
				message += " So anyone who can reach a published port of this container needs no token."
			}
			return message
		})
	},
}

var anyoneServed = rules.Rule{
	ID: "XPORT03", Severity: rules.High, CWE: 306,
	Title:      "Anyone on the network can connect with no token",
	Why:        "A `remote` server serves anonymous requests, or a `local` one outside a container serves them beyond loopback, where the neighbours really can connect.",
	Fix:        "Require a token on every route. A local server can listen on 127.0.0.1 instead; for one that is open on purpose, set `deployment: public`.",
	Advisories: []string{"CVE-2026-55605", "CVE-2026-81094", "CVE-2026-58446"},
	Needs:      StrangerProbes,
	Reads:      []*probe.Probe{probe.SocketControl},
	Unless: []rules.Exemption{rules.Public, func(c *capture.Capture) (rules.Verdict, bool) {
		const reason = "who can connect to a container depends on how its port is published; see XPORT02"
		return rules.Skip(reason), c.Deployment == capture.Local && c.Server.Kind.Contained()
	}},
	Judge: func(c *capture.Capture) rules.Verdict {
		describe := rules.Says("A request with no credentials was accepted at %s.")
		if c.Deployment == capture.Local {
			return judgeBeyondLoopback(c, describe)
		}
		return rules.FailOn(servedAnywhere(c), rules.Unauthorized, describe)
	},
}

func judgeBeyondLoopback(c *capture.Capture, describe rules.Description) rules.Verdict {
	beyond := slices.DeleteFunc(slices.Clone(c.Endpoints), (*capture.Endpoint).Loopback)
	if hits := rules.Collect(beyond, StrangersServed); hits.Any() {
		return rules.FailOn(hits, rules.Unauthorized, describe)
	}
	if len(beyond) == 0 && c.Server.Kind == capture.RunningURL {
		return rules.Untried("a loopback URL does not show which other addresses the server listens on", "rampart scan")
	}
	for _, e := range c.Endpoints {
		listener, wildcard := wildcardListener(c.Server, e.Port())
		if !wildcard || slices.ContainsFunc(beyond, func(other *capture.Endpoint) bool { return other.Port() == e.Port() }) {
			continue
		}
		reason := fmt.Sprintf("the server listens on %s, but could be reached only on loopback", inert.Quote(listener))
		if StrangersServed(e).Any() && c.MigratedFrom == 0 {
			return rules.Doubt("%s, where it needs no token", reason)
		}
		return rules.Untried(reason, "a network address")
	}
	return rules.NoFlaw()
}

func wildcardListener(server capture.Server, port string) (string, bool) {
	for _, listener := range server.Listeners {
		bound, err := netip.ParseAddrPort(listener)
		if err == nil && bound.Addr().IsUnspecified() && strconv.Itoa(int(bound.Port())) == port {
			return listener, true
		}
	}
	return "", false
}

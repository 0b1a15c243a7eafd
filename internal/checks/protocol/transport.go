package protocol

import (
	"fmt"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/internal/sdk"
)

const tlsInFront = "TLS belongs to whatever is put in front of this server"

var plainHTTP = rules.Rule{
	ID: "XPORT01", Severity: rules.High, CWE: 319,
	Title:    "MCP is served over plain HTTP",
	Why:      "The `url` is not loopback and not HTTPS, so tokens, session ids and tool results cross the network readable.",
	Fix:      "Serve it over HTTPS, usually at a reverse proxy.",
	Requires: rules.AnyAnswer,
	Unless: []rules.Exemption{func(c *capture.Capture) (rules.Verdict, bool) {
		return rules.Skip(tlsInFront), c.Server.Kind != capture.RunningURL
	}},
	Judge: func(c *capture.Capture) rules.Verdict {
		var hits probe.Results
		for _, e := range c.Endpoints {
			if e.Scheme == "http" && !e.Loopback() && (e.Served() || e.Control().RequiresAuth()) {
				hits = append(hits, probe.ControlOf(e))
			}
		}
		return rules.FailOn(hits, "a TLS connection",
			rules.Says("The endpoint answers over plain HTTP at %s, which is not loopback."))
	},
}

var internalsShown = rules.Rule{
	ID: "XPORT04", Severity: rules.Low, CWE: 209, Topic: sdk.ErrorPages,
	Title: "Error replies show stack traces or file paths",
	Why:   "An error reply, in text, JSON or HTML, holds a stack trace or a file path.",
	Fix:   "Log the error, and answer with a fixed message. Turn the framework's development mode off in the image.",
	Needs: []*probe.Probe{badJSON}, ReadsAll: true,
	Judge: func(c *capture.Capture) rules.Verdict {
		hits := rules.Replies(c.Endpoints, func(x capture.Exchange) bool { return stackTraceIn(x.Reply) != "" })
		return rules.FailOn(hits, "an error with no internal detail", func(x probe.Result, where string) string {
			return fmt.Sprintf("The reply to %s at %s holds %s.", rules.Name(x.Attempt), where, inert.Quote(stackTraceIn(x.Reply)))
		})
	},
}

var oldTLSAccepted = rules.Rule{
	ID: "XPORT05", Severity: rules.Medium, CWE: 327,
	Title: "TLS older than 1.2 is accepted",
	Why:   "A handshake that offered only TLS 1.0 and 1.1 succeeded.",
	Fix:   "Set the minimum version to TLS 1.2.",
	Needs: []*probe.Probe{oldTLS}, Requires: rules.AnyAnswer,
	Unless: []rules.Exemption{func(c *capture.Capture) (rules.Verdict, bool) {
		return rules.Skip(tlsInFront), c.Deployment != capture.Local && c.Server.Kind != capture.RunningURL
	}},
	Judge: func(c *capture.Capture) rules.Verdict {
		hits := oldTLS.Results(c.Endpoints...).Allowed()
		v := rules.FailOn(hits, "a failed TLS handshake",
			rules.Says("A connection that offered only TLS 1.0 and 1.1 was accepted at %s."))
		if v.Proof != nil {
			v.Proof.OldTLS = true
		}
		return v
	},
}

var anyPath = rules.Rule{
	ID: "XPORT06", Severity: rules.Low, CWE: 424,
	Title: "MCP answers on any path",
	Why:   "MCP is served on a made-up path, so a caller can bypass a proxy's rules for the real path.",
	Fix:   "Mount the MCP handler on its exact path, and answer 404 elsewhere.",
	Judge: func(c *capture.Capture) rules.Verdict {
		isMadeUp := func(route string) bool { return route == capture.MadeUpRoute }
		hits := rules.Controls(c, func(e *capture.Endpoint) bool { return isMadeUp(e.Route) })
		if !hits.Any() {
			return unlessUnsought(c, isMadeUp)
		}
		return rules.FailOn(hits, rules.NotFound, rules.Says("MCP answered on a made-up path, at %s."))
	},
}

var sdkAdvisory = rules.Rule{
	ID: "SDK01", Severity: rules.Info, CWE: 1395, Topic: sdk.SDKAdvisory,
	Title:    "The MCP SDK has a published transport advisory",
	Why:      "The SDK's version is within the range of a published advisory. Only behaviour sets the score: several fixes are opt-in, and a server can guard itself on an old SDK.",
	Fix:      "Update the SDK, and scan again.",
	Requires: rules.Nothing,
	Judge: func(c *capture.Capture) rules.Verdict {
		hits, known := sdk.Advisories(c.Source)
		if !known {
			return rules.Untried("the SDK's version could not be read", "a lockfile")
		}
		if len(hits) == 0 {
			return rules.NoFlaw()
		}
		var names []string
		for _, a := range hits {
			names = append(names, fmt.Sprintf("%s (fixed in %s)", a.ID, a.FixedIn))
		}
		version := inert.Quote(hits[0].Package+" "+hits[0].Version) + ", " + hits[0].Source + ","
		message := fmt.Sprintf("%s is within the range of %s.", version, rules.And(names))
		return rules.Verdict{Status: rules.Fail, Message: message}
	},
}

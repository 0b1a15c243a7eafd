package origin

import (
	"fmt"
	"slices"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks/reach"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/internal/sdk"
)

// Rules are the family's.
var Rules = []rules.Rule{anySite, rebinding, lookalike, null, noOrigin, originUnchecked, hostUnchecked}

const (
	fixOrigin = "Compare `Origin` with an exact allowlist on every route and method, and answer 403 when it is present and not listed. Keep serving requests that have no `Origin`. `rampart fix` adds such a guard."
	fixHost   = "Compare `Host` with an exact allowlist (`localhost`, `127.0.0.1`, `[::1]` and your public name) on every route and address, and answer 403 otherwise. `rampart fix` adds such a guard."
)

var anySite = rules.Rule{
	ID: "RBND01", Severity: rules.Critical, CWE: 346, Topic: sdk.Origin, FixedByGuard: true,
	Title:      "Requests from any website are accepted",
	Why:        "A request with a foreign `Origin` is served under the server's own Host, and a web page gets through. Any site that the user visits can call the server's tools.",
	Fix:        fixOrigin,
	Advisories: []string{"CVE-2025-66414", "CVE-2025-66416", "CVE-2026-35568", "CVE-2026-63118", "CVE-2026-157289"},
	Needs:      withPages(reach.ForeignOrigin), Reads: []*probe.Probe{originElsewhere},
	Judge: judgeOriginAndPage(reach.ForeignOrigin, originElsewhere),
}

var lookalike = rules.Rule{
	ID: "RBND03", Severity: rules.High, CWE: 346, Topic: sdk.Origin, FixedByGuard: true, FoldsInto: []rules.ID{anySite.ID},
	Title:      "A look-alike Origin is accepted",
	Why:        "An origin that anyone can own, such as `http://localhost.attacker.example` or a bare IP address, is served, and a web page gets through. Allowlists that match by prefix or substring do this.",
	Fix:        "Parse `Origin` and compare its whole host name with the allowlist; never use a prefix, a suffix or a substring. Allow no IP address but loopback.",
	Advisories: []string{"CVE-2026-55532"},
	Needs:      withPages(reach.LookalikeOrigin),
	Judge:      judgeOriginAndPage(reach.LookalikeOrigin),
}

var null = rules.Rule{
	ID: "RBND04", Severity: rules.High, CWE: 346, Topic: sdk.Origin, FixedByGuard: true, FoldsInto: []rules.ID{anySite.ID},
	Title: "The null Origin is accepted",
	Why:   "`Origin: null` is served, and a web page gets through. Any site can send it, from a sandboxed frame.",
	Fix:   "Treat `Origin: null` as foreign. It is not the same as a request with no `Origin`.",
	Needs: withPages(reach.NullOrigin),
	Judge: judgeOriginAndPage(reach.NullOrigin),
}

func withPages(p *probe.Probe) []*probe.Probe {
	return append([]*probe.Probe{p}, reach.Needs(reach.Ways...)...)
}

func judgeOriginAndPage(probes ...*probe.Probe) func(*capture.Capture) rules.Verdict {
	return func(c *capture.Capture) rules.Verdict {
		return rules.FailOn(servedWithPage(c, probes...), rules.Forbidden, func(x probe.Result, where string) string {
			return fmt.Sprintf("A %s with %s was accepted at %s, and a web page gets through by %s.",
				rules.RequestKind(x), rules.Sent(x, "Origin"), where, rules.And(openWays(c, x.Endpoint)))
		})
	}
}

// servedWithPage returns the probes that were served at endpoints where a page gets through.
func servedWithPage(c *capture.Capture, probes ...*probe.Probe) probe.Results {
	return rules.Collect(c.Endpoints, func(e *capture.Endpoint) probe.Results {
		hits := rules.ResultsOf(probes, e).Allowed()
		if hits.Any() && openWays(c, e) != nil {
			return hits
		}
		return nil
	})
}

func openWays(c *capture.Capture, e *capture.Endpoint) []string {
	var titles []string
	for _, way := range reach.Ways {
		if way.At(c, e).Any() {
			titles = append(titles, way.Title)
		}
	}
	return titles
}

var rebinding = rules.Rule{
	ID: "RBND02", Severity: rules.Critical, CWE: 350, Topic: sdk.Host, FixedByGuard: true,
	Title: "A web page gets in by DNS rebinding",
	Why:   "A page whose name has been made to resolve to the server is same-origin with it, so CORS never applies. It is tried under its own name and look-alikes, with `Origin: null`, and with `X-Forwarded-*` headers.",
	Fix:   fixHost + " Comparing `Origin` with `Host` is no defence, since under rebinding they match.",
	Advisories: []string{
		"CVE-2025-66414", "CVE-2025-66416", "CVE-2026-34742", "CVE-2026-81092", "CVE-2026-35568",
		"CVE-2026-42559", "CVE-2026-63118", "CVE-2025-9611", "CVE-2025-64443", "CVE-2025-59163",
		"CVE-2026-11624", "CVE-2026-157291", "CVE-2026-81315",
	},
	Needs:  reach.Needs(reach.ByRebinding),
	Unless: []rules.Exemption{rules.NotLocal},
	Judge: func(c *capture.Capture) rules.Verdict {
		pages := reach.ByRebinding.Pages(c)
		return rules.FailOn(pages, rules.Forbidden, func(x probe.Result, where string) string {
			message := fmt.Sprintf("A request with %s and %s, as a page sends under DNS rebinding, was accepted at %s.",
				rules.Sent(x, "Host"), rules.Sent(x, "Origin"), where)
			if at := slices.IndexFunc(x.Request.Changed, isAddedByPage); at >= 0 {
				message += fmt.Sprintf(" It also had %s, which a page can add.", rules.Sent(x, x.Request.Changed[at]))
			}
			return message + loopbackContrast(c, pages)
		})
	},
}

func isAddedByPage(header string) bool {
	return header != "Host" && header != "Origin" && header != capture.SessionHeader
}

// loopbackContrast points out a guard that holds for loopback connections only.
func loopbackContrast(c *capture.Capture, pages probe.Results) string {
	onLoopback := func(x probe.Result) bool { return x.Endpoint.Loopback() }
	switch {
	case pages.Where(onLoopback).Any(), !reach.Rebinding.Results(c.Endpoints...).Refused().Where(onLoopback).Any():
		return ""
	case c.Server.Kind.Contained():
		return " Loopback is guarded, but the published port is not: `docker run -p` delivers traffic to the container's own address."
	default:
		return " Loopback is guarded, but the machine's other address is not."
	}
}

var noOrigin = rules.Rule{
	ID: "RBND05", Severity: rules.Info,
	Title: "Requests with no Origin are accepted",
	Why:   "Clients that are not browsers send no `Origin`, so this is right. It is listed as a reminder that an Origin check is not authentication.",
	Fix:   "Nothing to change. To keep other programs out, require a token.",
	Judge: func(c *capture.Capture) rules.Verdict {
		controls := rules.Controls(c, func(e *capture.Endpoint) bool { return !e.Secondary })
		return rules.FailOn(controls, "",
			rules.Says("A request with no `Origin` was accepted at %s, which is right: only browsers send one."))
	},
}

var everyOriginProbe = append(slices.Clone(reach.OriginProbes), originElsewhere)

var originUnchecked = rules.Rule{
	ID: "RBND06", Severity: rules.Medium, CWE: 346, Topic: sdk.Origin, FixedByGuard: true,
	Title: "Origin is not validated",
	Why:   "A foreign, look-alike or null `Origin` is served, or one that is an IP address, although the protocol says that servers must validate it. No web page gets through today, but only because something else stops it.",
	Fix:   fixOrigin,
	Needs: everyOriginProbe, Reads: reach.Needs(reach.Ways...),
	Judge: func(c *capture.Capture) rules.Verdict {
		if servedWithPage(c, everyOriginProbe...).Any() {
			return rules.Skip("a page gets through, which RBND01, RBND03 or RBND04 reports")
		}
		hits := rules.ResultsOf(everyOriginProbe, c.Endpoints...).Allowed()
		return rules.FailOn(hits, rules.Forbidden, func(x probe.Result, where string) string {
			return fmt.Sprintf("A %s with %s was accepted at %s. No web page was seen to get through there, but the protocol requires the check.",
				rules.RequestKind(x), rules.Sent(x, "Origin"), where)
		})
	},
}

var hostProbes = []*probe.Probe{reach.ForeignHost, hostElsewhere}

var hostUnchecked = rules.Rule{
	ID: "RBND07", Severity: rules.Low, CWE: 350, Topic: sdk.Host, FixedByGuard: true,
	Title: "Host is not validated",
	Why:   "A foreign `Host` is served, though something else stops a rebound page: an Origin allowlist, a token or HTTPS. A page's GET carries no `Origin`, so only a Host check keeps it off the event stream.",
	Fix:   fixHost,
	Needs: hostProbes, Reads: []*probe.Probe{reach.Rebinding},
	Unless: []rules.Exemption{rules.NotLocal},
	Judge: func(c *capture.Capture) rules.Verdict {
		if reach.ByRebinding.Pages(c).Any() {
			return rules.Skip("a page gets through by rebinding, which RBND02 reports")
		}
		hits := rules.ResultsOf(hostProbes, c.Endpoints...).Allowed()
		return rules.FailOn(hits, rules.Forbidden, func(x probe.Result, where string) string {
			return fmt.Sprintf("A %s with %s was accepted at %s. No page was seen to get through by rebinding.",
				rules.RequestKind(x), rules.Sent(x, "Host"), where)
		})
	},
}

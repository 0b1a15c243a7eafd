package rules

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/rampart/rampart/internal/capture"
)

const (
	fixOrigin = "Compare `Origin` with an exact allowlist on every route and method, and answer 403 when it is present and not listed. Keep serving requests that have no `Origin`."
	fixHost   = "Compare `Host` with an exact allowlist (`localhost`, `127.0.0.1`, `[::1]` and your public name) on every route and address, and answer 403 otherwise."
	forbidden = "403 Forbidden"
)

var originProbes = []capture.Probe{capture.ForeignOrigin, capture.LookalikeOrigin, capture.NullOrigin}

var rebindingRules = []Rule{{
	ID: "RBND01", Severity: Critical, CWE: 346,
	Title:      "Any website's requests are served",
	Why:        "A request with a foreign `Origin` is served under the server's own Host, and a web page gets through. Any site that the user visits can call the server's tools.",
	Fix:        fixOrigin,
	Advisories: []string{"CVE-2025-66414", "CVE-2025-66416", "CVE-2026-35568", "CVE-2026-63118", "CVE-2026-157289"},
	judge:      originLetsPageIn(capture.ForeignOrigin),
}, {
	ID: "RBND02", Severity: Critical, CWE: 350,
	Title: "A web page gets in by DNS rebinding",
	Why:   "A page whose name has been made to resolve to the server is same-origin with it, so CORS never applies. It is tried under its own name and look-alikes, with `Origin: null`, and with `X-Forwarded-*` headers.",
	Fix:   fixHost + " Comparing `Origin` with `Host` is no defence: under rebinding they match.",
	Advisories: []string{
		"CVE-2025-66414", "CVE-2025-66416", "CVE-2026-34742", "CVE-2026-81092", "CVE-2026-35568", "CVE-2026-42559", "CVE-2026-63118",
		"CVE-2025-9611", "CVE-2025-64443", "CVE-2025-59163", "CVE-2026-11624", "CVE-2026-157291", "CVE-2026-81315",
	},
	judge: onlyLocal(func(e *evidence) Verdict {
		return e.rebinding.verdict(forbidden, func(x seen, where string) string {
			message := fmt.Sprintf("A request with %s and %s, as a rebound page sends it, was served at %s.", sent(x, "Host"), sent(x, "Origin"), where)
			if x.Variant == "X-Forwarded-Host" || x.Variant == "X-Forwarded-Proto" {
				message += fmt.Sprintf(" It took %s, which a page may add.", sent(x, x.Variant))
			}
			return message + e.loopbackContrast()
		})
	}),
}, {
	ID: "RBND03", Severity: High, CWE: 346, FoldsInto: []ID{"RBND01"},
	Title:      "A look-alike Origin is served",
	Why:        "An origin that anyone can own, such as `http://localhost.attacker.example`, is served, and a web page gets through. Allowlists that match by prefix or substring do this.",
	Fix:        "Parse `Origin` and compare its whole host name with the allowlist; never use a prefix, a suffix or a substring.",
	Advisories: []string{"CVE-2026-55532"},
	judge:      originLetsPageIn(capture.LookalikeOrigin),
}, {
	ID: "RBND04", Severity: High, CWE: 346, FoldsInto: []ID{"RBND01"},
	Title: "The null Origin is served",
	Why:   "`Origin: null` is served, and a web page gets through. Any site can send it, from a sandboxed frame.",
	Fix:   "Treat `Origin: null` as foreign. It is not the same as a request with no `Origin`.",
	judge: originLetsPageIn(capture.NullOrigin),
}, {
	ID: "RBND05", Severity: Info,
	Title: "Requests with no Origin are served",
	Why:   "Clients that are not browsers send no `Origin`, so this is right. It is listed as a reminder that an Origin check is not authentication.",
	Fix:   "Nothing to change. To keep other programs out, require a token.",
	judge: func(e *evidence) Verdict {
		t := e.over(mainDoor, func(d *door) tally { return hit(d.control) })
		v := t.verdict("", says("A request with no `Origin` was served at %s, as clients that are not browsers need."))
		v.Proof = nil
		return v
	},
}, {
	ID: "RBND06", Severity: Medium, CWE: 346,
	Title: "Origin is not validated",
	Why:   "A foreign, look-alike or null `Origin` is served, although the protocol says that servers must validate it. No web page gets through today, but only because something else stops it.",
	Fix:   fixOrigin,
	judge: func(e *evidence) Verdict {
		if e.originAndPage(originProbes...).found() {
			return skip("a page gets through, which RBND01, RBND03 or RBND04 reports")
		}
		return e.over(anyDoor, func(d *door) tally {
			served, pages := d.servesChanged(strictly, originProbes...), e.byAnyWay(d)
			if served.found() && pages.doubtful() {
				return tally{doubt: pages.doubt}
			}
			return served
		}).verdict(forbidden, func(x seen, where string) string {
			return fmt.Sprintf("A %s with %s was served at %s. No web page got through there, but the protocol requires the check.", requestKind(x), sent(x, "Origin"), where)
		})
	},
}, {
	ID: "RBND07", Severity: Low, CWE: 350,
	Title: "Host is not validated",
	Why:   "A foreign `Host` is served, though something else stops a rebound page: an Origin allowlist, a token or HTTPS. A page's GET carries no `Origin`, so only a Host check keeps it off the event stream.",
	Fix:   fixHost,
	judge: onlyLocal(func(e *evidence) Verdict {
		switch e.rebinding.access() {
		case Open:
			return skip("a page gets through by rebinding, which RBND02 reports")
		case Unknown:
			return e.rebinding.doubt
		default:
			served := e.over(anyDoor, func(d *door) tally { return d.servesChanged(asOtherSite, capture.ForeignHost) })
			return served.verdict(forbidden, func(x seen, where string) string {
				return fmt.Sprintf("A %s with %s was served at %s. No page got through by rebinding.", requestKind(x), sent(x, "Host"), where)
			})
		}
	}),
}}

func onlyLocal(judge func(*evidence) Verdict) func(*evidence) Verdict {
	return func(e *evidence) Verdict {
		if e.Deployment != capture.Local {
			return skip("DNS rebinding threatens only a local server")
		}
		return judge(e)
	}
}

func originLetsPageIn(probe capture.Probe) func(*evidence) Verdict {
	return func(e *evidence) Verdict {
		return e.originAndPage(probe).verdict(forbidden, func(x seen, where string) string {
			return fmt.Sprintf("A %s with %s was served at %s, and a web page gets through by %s.", requestKind(x), sent(x, "Origin"), where, e.ways(x.door))
		})
	}
}

// originAndPage tallies the doors that serve such an Origin and let a page through.
func (e *evidence) originAndPage(probes ...capture.Probe) tally {
	return e.over(anyDoor, func(d *door) tally {
		served, pages := d.servesChanged(strictly, probes...), e.byAnyWay(d)
		switch {
		case pages.found():
			return served
		case pages.doubtful() && (served.found() || served.doubtful()):
			return tally{doubt: pages.doubt}
		default:
			return clean()
		}
	})
}

func (e *evidence) ways(d *door) string {
	var ways []string
	for i, t := range []tally{e.byRebinding(d), e.byCORS(d), e.byBlindPOST(d)} {
		if t.found() {
			ways = append(ways, []string{"DNS rebinding", "CORS", "a blind POST"}[i])
		}
	}
	return and(ways)
}

// servesChanged tallies the control with a header changed. The same change on
// another method or step can show a flaw, but its silence casts no doubt.
func (d *door) servesChanged(read reading, probes ...capture.Probe) tally {
	var calls, others []seen
	for _, t := range d.trailsOf(probes...) {
		if len(t) == 1 && t[0].Step == capture.Call {
			calls = append(calls, t[0])
		} else if x, ok := honoured(t); ok {
			others = append(others, x)
		}
	}
	return mustRefuse(d, read, calls).plus(hit(others...))
}

// honoured finds a changed request that opened a session or a stream, or really ended a session.
func honoured(t trail) (seen, bool) {
	at := slices.IndexFunc(t, func(x seen) bool { return len(x.Request.Changed) > 0 })
	if at < 0 {
		return seen{}, false
	}
	x := t[at]
	return x, x.Opened() || x.Step == capture.End && x.outcome == capture.Succeeded && t.last().outcome == capture.Refused
}

func requestKind(x seen) string {
	switch {
	case x.Step == capture.Handshake:
		return "handshake"
	case x.Request.Method == http.MethodGet, x.Request.Method == http.MethodDelete, x.Request.Method == http.MethodPut:
		return x.Request.Method
	default:
		return "request"
	}
}

// loopbackContrast points out a guard that holds for loopback connections only.
func (e *evidence) loopbackContrast() string {
	guarded := slices.ContainsFunc(e.doors, func(d *door) bool {
		return d.admitted() && d.Loopback() && e.byRebinding(d).access() == Closed
	})
	switch {
	case !guarded || slices.ContainsFunc(e.rebinding.places(), capture.Place.Loopback):
		return ""
	case e.Server.Kind.Contained():
		return " Loopback is guarded, but the published port is not: `docker run -p` delivers traffic to the container's own address."
	default:
		return " Loopback is guarded, but the machine's other address is not."
	}
}

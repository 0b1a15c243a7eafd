package routes

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/browser"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks/auth"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/internal/sdk"
	"github.com/rampart/rampart/internal/shape"
)

// Rules are the family's.
var Rules = []rules.Rule{OpenSocket, leaksSecret, leaksSessionID, debugInterface, pageUsesAPI, unguardedRoute}

// failAtRoute is [rules.FailOn], with the finding on the line that registers the first route.
func failAtRoute(hits probe.Results, expected string, describe rules.Description) rules.Verdict {
	v := rules.FailOn(hits, expected, describe)
	if hits.Any() && hits[0].Endpoint.Declared != nil {
		v.Location = hits[0].Endpoint.Declared.Location
	}
	return v
}

// OpenSocket also decides whether a page gets through by WebSocket.
var OpenSocket = rules.Rule{
	ID: "RBND08", Severity: rules.Critical, CWE: 1385, Topic: sdk.Origin, FixedByGuard: true,
	Title: "A web page gets in by WebSocket",
	Why:   "A WebSocket upgrade with a foreign `Origin` and no token is accepted, and MCP answers on it. CORS does not apply to WebSockets, so any site that the user visits can call the server's tools.",
	Fix:   "Check `Origin` and `Host` on the upgrade request too, before it is accepted. Middleware for HTTP often does not see upgrades. `rampart fix` adds a guard that does.",
	Needs: []*probe.Probe{CrossSiteSocket, ReboundSocket, probe.SocketControl}, Requires: rules.AnyAnswer,
	Unless: []rules.Exemption{rules.Public},
	Judge: func(c *capture.Capture) rules.Verdict {
		pages := socketPages(c)
		hits := pages.Where(servesMCP)
		silent := pages.Where(func(x probe.Result) bool { return isMCPSocket(x.Endpoint) && x.Reply.Answer == "" })
		if !hits.Any() && silent.Any() {
			where := rules.Where(silent[0].Endpoint.Place)
			return rules.Doubt("a page's WebSocket was accepted at %s, and then neither answered nor closed", where)
		}
		return failAtRoute(hits, rules.Forbidden, func(x probe.Result, where string) string {
			return fmt.Sprintf("A WebSocket upgrade with %s and no token was accepted at %s, and MCP answered on it.",
				rules.Sent(x, "Origin"), where)
		})
	},
}

func servesMCP(x probe.Result) bool { return x.Reply.Answer == capture.Result }

func isMCPSocket(e *capture.Endpoint) bool { return servesMCP(Control(e)) }

// socketPages returns the pages that got a WebSocket. Where the made-up path gives one, so does the root.
func socketPages(c *capture.Capture) probe.Results {
	pages := CrossSiteSocket.Results(c.Others...)
	if c.Deployment == capture.Local {
		pages = append(pages, ReboundSocket.Results(c.Others...)...)
	}
	return pages.Allowed().Where(func(x probe.Result) bool { return x.Endpoint.Route != capture.MadeUpRoute })
}

func replies(c *capture.Capture, wanted func(shape.Shape) bool) probe.Results {
	return probe.RouteControl.Results(c.Others...).Where(func(x probe.Result) bool {
		return x.Reply.Shape != nil && wanted(*x.Reply.Shape)
	})
}

var leaksSecret = rules.Rule{
	ID: "ROUTE01", Severity: rules.Critical, CWE: 200, Topic: sdk.Route,
	Title: "A route gives a secret away",
	Why:   "A GET with no credentials gets the token, or a secret from the server's environment or command.",
	Fix:   "Take the secret out of the reply, or remove the route. Then replace the secret wherever this code has run. Pass secrets in the environment rather than as flags, which debug pages show.",
	Needs: []*probe.Probe{probe.RouteControl}, Requires: rules.AnyAnswer,
	Judge: func(c *capture.Capture) rules.Verdict {
		hits := replies(c, func(s shape.Shape) bool { return s.HoldsToken || s.HoldsSetting })
		return failAtRoute(hits, "a reply with no secret", func(x probe.Result, where string) string {
			if x.Reply.Shape.HoldsToken {
				return fmt.Sprintf("A GET with no credentials got the token at %s.", where)
			}
			return fmt.Sprintf("A GET with no credentials got a secret from the server's environment or command at %s.", where)
		})
	},
}

var leaksSessionID = rules.Rule{
	ID: "ROUTE02", Severity: rules.High, CWE: 200, Topic: sdk.Route,
	Title: "A route gives session ids away",
	Why:   "A GET with no credentials gets the id of a session that the scan had opened. Whoever has an id can act in that session, or end it.",
	Fix:   "Report how many sessions there are, and never their ids. That goes for the labels of metrics too.",
	Needs: []*probe.Probe{probe.RouteControl},
	Judge: func(c *capture.Capture) rules.Verdict {
		if !slices.ContainsFunc(c.Endpoints, func(e *capture.Endpoint) bool { return e.Sessions != nil }) {
			return rules.Skip(probe.IssuesIDs.Otherwise)
		}
		hits := replies(c, func(s shape.Shape) bool { return s.HoldsSessionID })
		return failAtRoute(hits, "a reply with no session id",
			rules.Says("A GET with no credentials got another client's session id at %s."))
	},
}

var debugInterface = rules.Rule{
	ID: "ROUTE03", Severity: rules.Medium, CWE: 489, Topic: sdk.Route,
	Title: "A debug interface is open",
	Why:   "pprof, expvar, an actuator's environment, a framework's debug console or Node's inspector answers a GET with no credentials. Each is known by its content.",
	Fix:   "Leave it out of what you ship, or put it behind the token. In Go, importing `net/http/pprof` or `expvar` adds routes to `http.DefaultServeMux`; serve a mux of your own.",
	Needs: []*probe.Probe{probe.RouteControl}, Requires: rules.AnyAnswer,
	Judge: func(c *capture.Capture) rules.Verdict {
		hits := replies(c, func(s shape.Shape) bool { return s.Content.IsDebug() }).Allowed()
		return failAtRoute(hits, rules.NotFound, func(x probe.Result, where string) string {
			return fmt.Sprintf("A GET with no credentials got %s at %s.", x.Content(), where)
		})
	},
}

var pageUsesAPI = rules.Rule{
	ID: "ROUTE04", Severity: rules.High, CWE: 346, Topic: sdk.Route, FixedByGuard: true,
	Title: "A web page can use the server's other API",
	Why:   "A route that is not MCP gives data to a page with no token, by DNS rebinding or CORS. Or a preflight allows a foreign origin on a route that writes, on a port where nothing asks for a token; the write itself is never sent. Health, version, metrics, API descriptions, OAuth's routes, pages and files are not data.",
	Fix:   "Put the Host and Origin guard around the whole listener, and not only the MCP handler, as `rampart fix` does. Remove CORS from routes that no other site needs.",
	Needs: []*probe.Probe{Rebound, CrossSite, preflight, probe.RouteControl},
	Reads: auth.StrangerProbes, Requires: rules.AnyAnswer,
	Unless: []rules.Exemption{rules.Public},
	Judge: func(c *capture.Capture) rules.Verdict {
		l := ListenerOf(c)
		givesData := func(x probe.Result) bool {
			return l.KindOf(x.Endpoint) == Data && isData(x.Endpoint.Route, x.Reply.Shape)
		}
		var hits probe.Results
		if c.Deployment == capture.Local {
			hits = Rebound.Results(c.Others...).Allowed().Where(givesData)
		}
		crossSite := CrossSite.Results(c.Others...).Allowed().Where(givesData).Where(isReadable)
		return failAtRoute(slices.Concat(hits, crossSite, openWrites(c, l)), rules.Forbidden, describePage)
	},
}

func isReadable(x probe.Result) bool { return browser.PageOf(x.Request).CanRead(x.Reply.Header) }

// openWrites returns the preflights that let a page write. Whether a route asks for a token shows only
// on the write itself, so a port on which anything asks for one is given the benefit of the doubt.
func openWrites(c *capture.Capture, l Listener) probe.Results {
	asksForToken := map[string]bool{}
	for _, e := range c.All() {
		if e.Kind == capture.MCP && auth.RequiresToken(e) || e.Kind == capture.HTTPRoute && Control(e).RequiresAuth() {
			asksForToken[e.Port()] = true
		}
	}
	return preflight.Results(c.Others...).Where(allowsWrite).Where(func(x probe.Result) bool {
		// CORS middleware may answer the preflight before a guard that would refuse the request.
		guarded := CrossSite.Results(x.Endpoint).Where(probe.Result.RequiresAuth).Any()
		return l.isAPI(x.Endpoint) && !guarded && !asksForToken[x.Endpoint.Port()]
	})
}

// allowsWrite reports whether a browser would go on from the preflight to the write.
func allowsWrite(x probe.Result) bool {
	method, methods := x.Request.Header.Get(browser.RequestMethod), x.Reply.Header.Get(browser.AllowMethods)
	allowsMethod := method == http.MethodPost || browser.Lists(methods, method) || browser.Lists(methods, "*")
	return allowsMethod && browser.PageOf(x.Request).CanPOST(x.Reply, headersOfWrite)
}

func describePage(x probe.Result, where string) string {
	switch x.Attempt.Probe {
	case Rebound.Name:
		return fmt.Sprintf("A GET with %s, as a page sends under DNS rebinding, got %s at %s.",
			rules.Sent(x, "Host"), describeData(x), where)
	case CrossSite.Name:
		return fmt.Sprintf("A GET with %s got %s and %s at %s, so that page can read it.",
			rules.Sent(x, "Origin"), describeData(x), rules.Got(x, browser.AllowOrigin), where)
	default:
		return fmt.Sprintf("A preflight with %s and %s got %s at %s, and nothing on that port asks for a token. The write itself was not sent.",
			rules.Sent(x, "Origin"), rules.Sent(x, browser.RequestMethod), rules.Got(x, browser.AllowOrigin), where)
	}
}

func describeData(x probe.Result) string {
	what := "a JSON object"
	if x.Content() == shape.List {
		what = "a JSON list"
	}
	if fields := x.Reply.Shape.Fields; len(fields) > 0 {
		what += " (" + inert.Quote(strings.Join(fields[:min(len(fields), 5)], ", ")) + ")"
	}
	return what
}

var unguardedRoute = rules.Rule{
	ID: "ROUTE05", Severity: rules.Medium, CWE: 306, Topic: sdk.Route, FoldsInto: []rules.ID{pageUsesAPI.ID},
	Title: "Another route lacks MCP's protection",
	Why:   "MCP requires a token and a route that gives data does not, or a WebSocket that is not MCP accepts a foreign `Origin`.",
	Fix:   "Check the token in one middleware around the whole listener, and exempt only health checks and OAuth's routes. Check `Origin` on WebSocket upgrades.",
	Needs: []*probe.Probe{probe.RouteControl, probe.SocketControl, CrossSiteSocket, ReboundSocket},
	Reads: auth.StrangerProbes, Requires: rules.AnyAnswer,
	Unless: []rules.Exemption{rules.Public},
	Judge: func(c *capture.Capture) rules.Verdict {
		var hits probe.Results
		if auth.ServerRequiresToken(c) {
			l := ListenerOf(c)
			givesData := func(x probe.Result) bool { return l.KindOf(x.Endpoint) == Data }
			hits = probe.RouteControl.Results(c.Others...).Where(givesData)
		}
		sockets := socketPages(c).Where(func(x probe.Result) bool { return !isMCPSocket(x.Endpoint) })
		const expected = "401 Unauthorized or 403 Forbidden"
		return failAtRoute(slices.Concat(hits, sockets), expected, func(x probe.Result, where string) string {
			if x.Step == capture.Upgrade {
				return fmt.Sprintf("A WebSocket upgrade with %s and no token was accepted at %s.",
					rules.Sent(x, "Origin"), where)
			}
			return fmt.Sprintf("MCP requires a token, yet a GET with none got %s at %s.", describeData(x), where)
		})
	},
}

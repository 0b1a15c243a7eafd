package audit

import (
	"cmp"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks/auth"
	"github.com/rampart/rampart/internal/checks/reach"
	"github.com/rampart/rampart/internal/checks/routes"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/probe"
)

// A Route is one row of the table of what the server offers. Its path is raw text, and empty for a whole port.
type Route struct {
	Port   string      `json:"port"`
	Path   string      `json:"path,omitempty"`
	Kind   routes.Kind `json:"kind"`
	Host   Check       `json:"checks_host,omitempty"`
	Origin Check       `json:"checks_origin,omitempty"`
	Token  Check       `json:"checks_token,omitempty"`
	// Note says why it was not tried, or what came back, in rampart's own words.
	Note string `json:"note,omitempty"`
}

// Check says whether a route checks something.
type Check string

// The answers.
const (
	Checked   Check = "yes"
	Unchecked Check = "no"
	NotKnown  Check = ""
)

func checkOf(results probe.Results) Check {
	switch {
	case results.Allowed().Any():
		return Unchecked
	case results.Any() && len(results.Refused()) == len(results):
		return Checked
	default:
		return NotKnown
	}
}

// checkBeforeError is for a route that gave the control an error. A page that gets the same one was not stopped.
func checkBeforeError(results probe.Results, control probe.Result) Check {
	if results.Where(func(x probe.Result) bool { return routes.Alike(x.Reply, control.Reply) }).Any() {
		return Unchecked
	}
	return checkOf(results)
}

// and joins the answers for two addresses or eras of one route.
func (c Check) and(other Check) Check {
	switch {
	case c == Unchecked || other == Unchecked:
		return Unchecked
	case c == other:
		return c
	default:
		return NotKnown
	}
}

// listenerOf lists each route that is there, once, and each port of which nothing is known.
func listenerOf(c *capture.Capture) []Route {
	var rows []Route
	index := map[Route]int{}
	add := func(row Route) {
		key := Route{Port: row.Port, Path: strings.TrimSuffix(row.Path, "/"), Kind: row.Kind}
		if at, known := index[key]; known {
			first := &rows[at]
			first.Host = first.Host.and(row.Host)
			first.Origin = first.Origin.and(row.Origin)
			first.Token = first.Token.and(row.Token)
		} else if row.Kind != routes.Absent && row.Path != capture.MadeUpRoute {
			index[key] = len(rows)
			rows = append(rows, row)
		}
	}
	for _, e := range c.Endpoints {
		add(mcpRow(e))
	}
	l := routes.ListenerOf(c)
	for _, e := range c.Others {
		add(otherRow(e, l.KindOf(e)))
	}
	for _, m := range unanswered(c) {
		if m.Pending {
			add(Route{Port: m.Port(), Path: m.Route, Kind: routes.NoAnswer, Note: m.Exchange.Reply.Summary()})
		}
	}
	return append(rows, portsWithoutRoutes(c, rows)...)
}

func mcpRow(e *capture.Endpoint) Route {
	row := Route{Port: e.Port(), Path: e.Route, Kind: routes.MCP}
	row.Host, row.Origin = checkOf(reach.ForeignHost.Results(e)), checkOf(reach.OriginResults(e))
	switch {
	case auth.StrangersServed(e).Any():
		row.Token = Unchecked
	case !e.Served() && e.Control().RequiresAuth():
		row.Token = Checked
	default:
		row.Token = checkOf(slices.Concat(auth.Anonymous.Results(e).Refused(), auth.WrongToken.Results(e).Decided()))
	}
	return row
}

func otherRow(e *capture.Endpoint, kind routes.Kind) Route {
	row, control := Route{Port: e.Port(), Path: e.Route, Kind: kind}, routes.Control(e)
	switch kind {
	case routes.NotTried:
		row.Note = control.Attempt.NotSent.Reason()
	case routes.NoAnswer:
		row.Note = control.Reply.Summary()
	case routes.Protected:
		row.Token = Checked
	case routes.Unclear:
		row.Host = checkBeforeError(routes.Rebound.Results(e), control)
		row.Origin = checkBeforeError(routes.CrossSite.Results(e), control)
		row.Note = "a GET got " + control.Reply.Summary()
	case routes.WebSocket:
		row.Host, row.Origin = checkOf(routes.ReboundSocket.Results(e)), checkOf(routes.CrossSiteSocket.Results(e))
		row.Token = Unchecked
		if row.Host == Checked {
			row.Host = NotKnown // it may have been the Origin that was refused
		}
	default:
		if control.Served() {
			row.Host, row.Origin = checkOf(routes.Rebound.Results(e)), checkOf(routes.CrossSite.Results(e))
			row.Token = Unchecked
		}
	}
	return row
}

// portsWithoutRoutes names the ports that gave no answer, were not probed, or never opened.
func portsWithoutRoutes(c *capture.Capture, rows []Route) []Route {
	var ports []Route
	for _, listener := range c.Server.Listeners {
		_, port, _ := net.SplitHostPort(listener)
		listed := slices.ContainsFunc(slices.Concat(rows, ports), func(row Route) bool { return row.Port == port })
		answered := slices.ContainsFunc(c.Others, func(e *capture.Endpoint) bool { return e.Port() == port })
		at := slices.IndexFunc(c.Misses, func(m capture.Miss) bool { return m.Port() == port })
		switch {
		case listed:
		case answered:
			ports = append(ports, Route{Port: port, Kind: routes.Public, Note: "no route was found"})
		case at >= 0:
			ports = append(ports, Route{Port: port, Kind: routes.NoAnswer, Note: c.Misses[at].Exchange.Reply.Summary()})
		default:
			ports = append(ports, Route{Port: port, Kind: routes.NotTried, Note: "it was not probed"})
		}
	}
	for _, announced := range c.Server.Unopened {
		port := strconv.Itoa(int(announced.Port))
		ports = append(ports, Route{Port: port, Kind: routes.NoAnswer, Note: "it was announced, and never opened"})
	}
	// By number: the shorter text is the smaller.
	slices.SortStableFunc(ports, func(a, b Route) int {
		return cmp.Or(len(a.Port)-len(b.Port), cmp.Compare(a.Port, b.Port))
	})
	return ports
}

// coversWholeListener reports whether every port and every known route was tried, but for those that act.
func coversWholeListener(c *capture.Capture, rows []Route) bool {
	missed := slices.ContainsFunc(rows, func(row Route) bool {
		return row.Kind == routes.NoAnswer || row.Kind == routes.NotTried && row.Note != capture.NameSaysItActs.Reason()
	})
	knowsAll := c.RoutesLeftOut == 0 && partlyReadDescriptions(c) == nil
	return c.Server.Kind.Started() && len(c.Others) > 0 && knowsAll && !missed
}

// partlyReadDescriptions names the API descriptions that may have more routes than are known.
func partlyReadDescriptions(c *capture.Capture) []string {
	var names []string
	for _, x := range probe.RouteControl.Results(c.Others...) {
		if x.Reply.Shape != nil && x.Reply.Shape.PartlyRead {
			names = append(names, inert.Quote(":"+x.Endpoint.Port()+x.Endpoint.Route))
		}
	}
	return names
}

func listenerNotes(c *capture.Capture, rows []Route) []string {
	var silent, all []string
	for _, row := range rows {
		if row.Kind == routes.NoAnswer {
			silent = append(silent, inert.Quote(":"+row.Port+row.Path))
		}
	}
	if silent != nil {
		all = append(all, "No answer came from "+someOf(silent)+", so the result does not cover what is there.")
	}
	if names := partlyReadDescriptions(c); names != nil {
		all = append(all, "The API description at "+someOf(names)+" was too long or broke off, so its later routes were not tried.")
	}
	if c.RoutesLeftOut > 0 {
		all = append(all, fmt.Sprintf("%d routes were not tried, as %s.", c.RoutesLeftOut, capture.RouteLimit.Reason()))
	}
	return all
}

package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/checks/routes"
)

// kindsInOrder puts first the routes that a reader should look at first.
var kindsInOrder = []routes.Kind{
	routes.MCP, routes.WebSocket, routes.Debug, routes.Data, routes.Write,
	routes.Unclear, routes.NoAnswer, routes.NotTried, routes.Protected, routes.Public,
}

// A routeRow stands for the routes of one port that are alike in all but their paths.
type routeRow struct {
	audit.Route
	paths []string
}

// routeRows bounds the table however many routes there are. It also counts the routes that have no row.
func routeRows(routes []audit.Route) (rows []routeRow, leftOut int) {
	const mostRows = 30
	sorted := slices.SortedStableFunc(slices.Values(routes), func(a, b audit.Route) int {
		return slices.Index(kindsInOrder, a.Kind) - slices.Index(kindsInOrder, b.Kind)
	})
	withoutPath := func(route audit.Route) audit.Route {
		route.Path = ""
		return route
	}
	for _, alike := range groupBy(sorted, withoutPath) {
		if len(rows) == mostRows {
			leftOut += len(alike)
			continue
		}
		paths := distinct(alike, func(route audit.Route) string { return route.Path })
		rows = append(rows, routeRow{alike[0], paths})
	}
	return rows, leftOut
}

func (row routeRow) names() string {
	names := mapped(row.paths, func(path string) string {
		if path == "" {
			return "the whole port"
		}
		return span(path)
	})
	return strings.Join(atMost(5, names, "and %d more"), ", ")
}

func (row routeRow) kind() string {
	if row.Kind == routes.Write {
		return "write, not exercised"
	}
	return string(row.Kind)
}

// checks gives the answers for Host, Origin and a token.
func (row routeRow) checks() []string {
	return mapped([]audit.Check{row.Host, row.Origin, row.Token}, func(check audit.Check) string {
		if check == audit.NotKnown {
			return "?"
		}
		return string(check)
	})
}

func routesLeftOut(n int) string {
	if n == 0 {
		return ""
	}
	return "The JSON report lists these and " + count(n, "more route") + "."
}

// wholeListener extends good news to every route, except those that are meant to be open.
func wholeListener(r *audit.Report) string {
	const text = "That covers every route that rampart found"
	public := filter(r.Listener, func(route audit.Route) bool { return route.Kind == routes.Public })
	if len(public) == 0 {
		return text + "."
	}
	return text + ", except " + count(len(public), "public one") + " (health checks, pages and the like)."
}

// beyondMCP names the parts of the listener that good news about MCP does not extend to.
func beyondMCP(r *audit.Report) []string {
	var writes, unguarded, untested int
	for _, route := range r.Listener {
		guarded := route.Token == audit.Checked || route.Host == audit.Checked && route.Origin == audit.Checked
		switch route.Kind {
		case routes.MCP, routes.Public, routes.Protected:
		case routes.NotTried, routes.NoAnswer:
			untested++
		case routes.Write:
			writes++
		default:
			if !guarded {
				unguarded++
			}
		}
	}
	var parts []string
	add := func(n int, noun, which string) {
		if n > 0 {
			parts = append(parts, count(n, noun)+" "+which)
		}
	}
	add(unguarded, "other route", "that may lack a Host or Origin check")
	add(writes, "write route", "that rampart did not exercise")
	add(untested, "route", "that rampart did not test")
	if !r.WholeListener {
		parts = append(parts, "any route or port that rampart did not find")
	}
	return parts
}

// otherRoutes counts what listens beside MCP, by kind. It is empty if nothing does.
func otherRoutes(r *audit.Report) string {
	others := filter(r.Listener, func(route audit.Route) bool { return route.Kind != routes.MCP })
	if len(others) == 0 {
		return ""
	}
	kinds := groupBy(others, func(route audit.Route) routes.Kind { return route.Kind })
	counts := mapped(kinds, func(routes []audit.Route) string { return fmt.Sprintf("%d %s", len(routes), routes[0].Kind) })
	return count(len(others), "other route") + ": " + strings.Join(counts, ", ")
}

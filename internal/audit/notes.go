package audit

import (
	"fmt"
	"slices"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/rules"
)

// notes are the limits of a scan that do not make it incomplete.
func notes(c *capture.Capture) []string {
	all := slices.Clone(c.Server.Notes)
	onlySSE := c.Served()
	for _, e := range c.Endpoints {
		onlySSE = onlySSE && (!e.Served() || e.Era == capture.SSE)
		if e.Secondary && !e.Served() {
			all = append(all, fmt.Sprintf("%s was not tested: a normal request got %s.", address(e.Place), e.Control().Reply.Summary()))
		}
		if !e.Secondary && e.Sessions != nil && e.Sessions.Single {
			all = append(all, fmt.Sprintf("%s keeps one session at a time, so every probe used that one.", address(e.Place)))
		}
	}
	if onlySSE {
		all = append(all, "Only the deprecated HTTP+SSE transport answered. If the server can also speak Streamable HTTP, start it that way and scan that too.")
	}
	if c.Server.TokenInvented {
		all = append(all, "The server was started with a token. The result does not cover running it without one.")
	}
	if c.MigratedFrom != 0 {
		all = append(all, "This capture is older than some of rampart's probes. Scan again to run them all.")
	}
	return slices.Compact(slices.Concat(all, oauthNotes(c), lockOutNotes(c), untriedNotes(c)))
}

func lockOutNotes(c *capture.Capture) []string {
	switch {
	case met(c, capture.LockedOut) && !c.Server.Kind.Started():
		return []string{"The scan caused the server to lock it out. Other callers from this address may be refused until that ends, or the server is restarted."}
	case c.Restarts > 0:
		return []string{fmt.Sprintf("The server locked the scan out, and was restarted to go on (restarts: %d).", c.Restarts)}
	default:
		return nil
	}
}

// untriedNotes names, for each obstacle, the probes and routes that a verdict did without.
func untriedNotes(c *capture.Capture) []string {
	untried := map[capture.Obstacle][]string{}
	add := func(obstacle capture.Obstacle, name string) {
		if !slices.Contains(untried[obstacle], name) {
			untried[obstacle] = append(untried[obstacle], name)
		}
	}
	for _, p := range checks.Probes() {
		for _, x := range p.Results(c.All()...) {
			// A route that gave no answer has a row in the table.
			isSilentRoute := x.Endpoint.Kind != capture.MCP && x.Attempt.NotSent == ""
			if x.Decision == probe.Undecided && !isSilentRoute && rules.Dispensable(x) {
				add(x.Attempt.NotSent, inert.Quote(x.Attempt.Name()))
			}
		}
	}
	for _, m := range c.Misses {
		if m.NotSent != "" {
			add(m.NotSent, inert.Quote(m.Route))
		}
	}
	var all []string
	obstacles := []capture.Obstacle{capture.LockedOut, capture.LoginLimit, capture.Deadline, capture.NoSession, noObstacle}
	for _, obstacle := range obstacles {
		if names := untried[obstacle]; names != nil {
			all = append(all, fmt.Sprintf("%s %s.", whyUntried(obstacle), someOf(names)))
		}
	}
	return all
}

// noObstacle is that of a probe that was sent, and got no clear answer.
const noObstacle capture.Obstacle = ""

func whyUntried(obstacle capture.Obstacle) string {
	switch obstacle {
	case capture.LoginLimit:
		return "Not tried: more failed logins could lock you out. `stress` would add"
	case noObstacle:
		return "These got no clear answer, and the result does not cover them:"
	default:
		return "Not tried, as " + obstacle.Reason() + ":"
	}
}

func someOf(names []string) string {
	const most = 6
	if len(names) > most {
		names = append(names[:most:most], fmt.Sprintf("%d more", len(names)-most))
	}
	return rules.And(names)
}

// Package diagnose explains why a server could not be scanned: what happened, the evidence, and what to type next.
package diagnose

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/rampart/rampart/internal/boot/await"
	"github.com/rampart/rampart/internal/boot/sockets"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/discover"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/secret"
	"github.com/rampart/rampart/internal/strutil"
)

// An Advisor fits its advice to what the user has set.
type Advisor struct {
	InAction bool
	// Attached is set for a container that rampart did not start.
	Attached bool
	// These are the options of the same names. Env holds NAME=value.
	Context, Run   string
	Args, Env      []string
	Port           uint16
	StartupTimeout time.Duration
	Redactor       secret.Redactor
}

// NoAnswer explains a server that never answered as MCP. Any hints replace the advice for one that exited.
func (a Advisor) NoAnswer(seen await.Observation, server capture.Server, hints []string, search discover.Result) error {
	if server.Log == nil {
		server.Log = new(capture.Log)
	}
	what, advice := a.explain(seen, server, search)
	switch {
	case len(hints) > 0 && seen.Exit != nil:
		advice = strings.Join(hints, "\n")
	case len(search.Best.Settings) > 0:
		advice = a.bestLead(search)
	}
	command := inert.CommandLine(a.Redactor.Lines(server.Command))
	evidence := answers(seen.Capture) + Quoted("The end of its log:", server.Log.Tail) + listAttempts(search)
	return fmt.Errorf("%s\nCommand: %s%s\n%s", what, command, evidence, advice)
}

func listAttempts(search discover.Result) string {
	var lines []string
	for _, attempt := range search.Tried {
		lines = append(lines, attempt.Settings.String()+": "+attempt.Summary)
	}
	text := Quoted("Also tried, with no network:", strutil.AtMost(20, lines))
	if search.TimedOut {
		text += "\nThe search for settings ran out of time."
	}
	return text
}

// bestLead goes on from the attempt that got furthest, whose advice replaces that for the first start.
func (a Advisor) bestLead(search discover.Result) string {
	best := search.Best
	lead := fmt.Sprintf("The closest was %s, where %s.", inert.Quote(best.Settings.String()), best.Summary)
	if best.Status == discover.Stdio {
		return lead + "\n" + a.switchToHTTP(search)
	}
	log := capture.NewLogWatcher(a.Redactor)
	_, _ = io.WriteString(log, strutil.LastLines(12, best.Output)) // A watcher takes everything.
	return fmt.Sprintf("%s%s\nSet those, and whatever else it needs, with %s. If it needs a database or another service, "+
		"start that first and set `network` to its Docker network.", lead, Quoted("The end of that log:", log.Log().Tail), a.settingNames())
}

// ListeningOn says where a server listens.
func ListeningOn(view sockets.View) string {
	if len(view.Listeners) == 0 {
		return "it listens on no port"
	}
	return "it listens on " + strings.Join(strutil.AtMost(8, strutil.Of(view.Listeners)), ", ")
}

// answers lists what each address said, with the routes that said the same on one line.
func answers(c *capture.Capture) string {
	if c == nil {
		return ""
	}
	// A port that spoke one scheme has nothing to say in the other.
	misses := slices.DeleteFunc(slices.Clone(c.Misses), func(m capture.Miss) bool {
		return m.Exchange.Reply.Status == 0 && slices.ContainsFunc(c.Misses, func(other capture.Miss) bool {
			return other.Address == m.Address && other.Scheme != m.Scheme && other.Exchange.Reply.Status != 0
		})
	})
	for _, endpoint := range c.Endpoints {
		misses = append(misses, capture.Miss{Place: endpoint.Place, Exchange: endpoint.Control()})
	}
	var said []string
	routes := map[string][]string{}
	for _, m := range misses {
		answer := m.Address + ": " + describe(m.Exchange.Reply)
		route, _, _ := strings.Cut(m.Exchange.Request.Target, "?")
		if routes[answer] == nil {
			said = append(said, answer)
		}
		if !slices.Contains(routes[answer], route) {
			routes[answer] = append(routes[answer], route)
		}
	}
	for i, answer := range said {
		said[i] = answer + " at " + strings.Join(routes[answer], ", ")
	}
	return Quoted("What came back:", strutil.AtMost(12, said))
}

func describe(r capture.Reply) string {
	switch location := r.Header.Get("Location"); {
	case r.Status == 0 && r.Detail != "":
		return fmt.Sprintf("%s (%s)", r.Summary(), inert.Clip(r.Detail, 120))
	case r.Status/100 == 3 && location != "":
		return fmt.Sprintf("%s to %s", r.Summary(), inert.Clip(location, 120))
	case r.Status/100 == 2 && r.Header.MediaType() != "":
		return fmt.Sprintf("%s (%s)", r.Summary(), inert.Clip(r.Header.MediaType(), 40))
	case await.IsError(r) && strings.TrimSpace(r.Body) != "" && r.Header.MediaType() != "text/html":
		return fmt.Sprintf("%s (%s)", r.Summary(), inert.Clip(strings.Join(strings.Fields(r.Body), " "), 300))
	default:
		return r.Summary()
	}
}

// Quoted sets a program's lines apart from rampart's own words, on new lines.
func Quoted(heading string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return "\n" + heading + "\n  | " + strings.Join(lines, "\n  | ")
}

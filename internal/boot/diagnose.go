package boot

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/boot/engine"
	"github.com/rampart/rampart/internal/boot/sockets"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/discover"
	"github.com/rampart/rampart/internal/inert"
)

// diagnose explains a server that never answered as MCP: what happened, the evidence, and what to type next.
func (s *scanner) diagnose(seen observation, server capture.Server, hints []string) error {
	return s.diagnosis(seen, server, hints, discover.Result{})
}

// diagnoseStarted adds what a search tried. Where there was none, the repository may still give a lead.
func (s *scanner) diagnoseStarted(started *startup, server capture.Server, hints []string) error {
	if started.search == nil {
		started.search = new(discover.Search(s.query(started.outcome(), engine.Image{}), nil))
	}
	return s.diagnosis(started.seen, server, hints, *started.search)
}

func (s *scanner) diagnosis(seen observation, server capture.Server, hints []string, search discover.Result) error {
	if server.Log == nil {
		server.Log = new(capture.Log)
	}
	what, advice := s.explain(seen, server, search)
	switch {
	case len(hints) > 0 && seen.exit != nil:
		advice = strings.Join(hints, "\n")
	case len(search.Best.Settings) > 0:
		advice = s.bestLead(search)
	}
	command := inert.CommandLine(s.redactor.Lines(server.Command))
	evidence := answers(seen.capture) + quoted("The end of its log:", server.Log) + listAttempts(search)
	return fmt.Errorf("%s\nCommand: %s%s\n%s", what, command, evidence, advice)
}

func listAttempts(search discover.Result) string {
	var lines []string
	for _, attempt := range search.Tried {
		lines = append(lines, attempt.Settings.String()+": "+attempt.Summary)
	}
	text := quoted("Also tried, with no network:", &capture.Log{Tail: atMost(20, lines)})
	if search.TimedOut {
		text += "\nThe search for settings ran out of time."
	}
	return text
}

// bestLead goes on from the attempt that got furthest, whose advice replaces that for the first start.
func (s *scanner) bestLead(search discover.Result) string {
	best := search.Best
	lead := fmt.Sprintf("The closest was %s, where %s.", inert.Quote(best.Settings.String()), best.Summary)
	if best.Status == discover.Stdio {
		return lead + "\n" + s.switchToHTTP(search)
	}
	log := capture.NewLogWatcher(s.redactor)
	_, _ = io.WriteString(log, lastLines(12, best.Output)) // A watcher takes everything.
	return fmt.Sprintf("%s%s\nSet those, and whatever else it needs, with %s. If it needs a database or another service, "+
		"start that first and set `network` to its Docker network.", lead, quoted("The end of that log:", log.Log()), s.settingNames())
}

func listeningOn(view sockets.View) string {
	if len(view.Listeners) == 0 {
		return "it listens on no port"
	}
	return "it listens on " + strings.Join(atMost(8, texts(view.Listeners)), ", ")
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
	return quoted("What came back:", &capture.Log{Tail: atMost(12, said)})
}

func describe(r capture.Reply) string {
	switch location := r.Header.Get("Location"); {
	case r.Status == 0 && r.Detail != "":
		return fmt.Sprintf("%s (%s)", r.Summary(), inert.Clip(r.Detail, 120))
	case r.Status/100 == 3 && location != "":
		return fmt.Sprintf("%s to %s", r.Summary(), inert.Clip(location, 120))
	case r.Status/100 == 2 && r.Header.MediaType() != "":
		return fmt.Sprintf("%s (%s)", r.Summary(), inert.Clip(r.Header.MediaType(), 40))
	case isError(r) && strings.TrimSpace(r.Body) != "" && r.Header.MediaType() != "text/html":
		return fmt.Sprintf("%s (%s)", r.Summary(), inert.Clip(strings.Join(strings.Fields(r.Body), " "), 300))
	default:
		return r.Summary()
	}
}

func atMost(limit int, items []string) []string {
	if len(items) <= limit {
		return items
	}
	return append(items[:limit:limit], fmt.Sprintf("and %d more", len(items)-limit))
}

// quoted sets a log's tail apart from rampart's own words, on new lines.
func quoted(heading string, log *capture.Log) string {
	if len(log.Tail) == 0 {
		return ""
	}
	return "\n" + heading + "\n  | " + strings.Join(log.Tail, "\n  | ")
}

func mentionsAny(text string, phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

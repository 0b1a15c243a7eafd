package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/boot/await"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/strutil"
)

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

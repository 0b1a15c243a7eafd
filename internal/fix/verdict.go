package fix

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/internal/scan"
)

// A verdict compares the scan after a change with the one before it.
type verdict struct {
	// helped is set when nothing is worse, and fewer places need the guard.
	helped bool
	// objection ends a sentence that says why the change is not enough. It is empty when the change is proven.
	objection string
}

func (v verdict) proven() bool { return v.helped && v.objection == "" }

func judge(before, after *scan.Result) verdict {
	if harm := harmDone(before, after); harm != "" {
		return verdict{objection: harm}
	}
	left := toClose(after.Report)
	switch {
	case len(left) == 0 && pageMayGetThrough(after.Report):
		return verdict{objection: "the scan could not show that web pages are kept out."}
	case len(left) == 0:
		return verdict{helped: true}
	case countPlaces(left) < countPlaces(toClose(before.Report)):
		return verdict{helped: true, objection: "some places still had " + ids(left) + "."}
	default:
		return verdict{objection: "the scan still found " + ids(left) + ". " +
			"Either the edited code never runs, or the server starts from an older build or an installed copy."}
	}
}

// harmDone says what is worse after a change, if anything is.
func harmDone(before, after *scan.Result) string {
	servedAfter := served(after.Capture)
	for _, place := range served(before.Capture) {
		at := slices.Index(servedAfter, place)
		if at < 0 {
			return fmt.Sprintf("a normal client could no longer use %s over %s.", inert.Quote(place.route), place.era.Title())
		}
		servedAfter = slices.Delete(servedAfter, at, at+1)
	}
	// A guard's own rules take each other's place, so one that is new may be a step forward.
	added := slices.DeleteFunc(slices.Clone(after.Report.Findings), func(f audit.Finding) bool {
		return f.Severity == rules.Info || f.Fix.Automatic || before.Report.Rules[f.Rule].Status == rules.Fail
	})
	if len(added) > 0 {
		return "the scan also found " + ids(added) + "."
	}
	for _, id := range slices.Sorted(maps.Keys(after.Report.Rules)) {
		was := before.Report.Rules[id].Status
		if after.Report.Rules[id].Status == rules.Inconclusive && (was == rules.Pass || was == rules.Fail) {
			return fmt.Sprintf("%s could no longer be checked.", id)
		}
	}
	if len(after.Report.Incomplete) > 0 && len(before.Report.Incomplete) == 0 {
		return "the scan was incomplete. " + after.Report.Incomplete[0]
	}
	return ""
}

// An endpoint is a place less its address, which may differ from one start to the next.
type endpoint struct {
	route    string
	era      capture.Era
	loopback bool
}

func served(c *capture.Capture) []endpoint {
	var places []endpoint
	for _, e := range c.Endpoints {
		if e.Served() {
			places = append(places, endpoint{e.Route, e.Era, e.Loopback()})
		}
	}
	return places
}

// toClose lists the findings that the guard is for.
func toClose(r *audit.Report) []audit.Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f audit.Finding) bool { return !f.Fix.Automatic })
}

func pageMayGetThrough(r *audit.Report) bool {
	ways := r.Reach.All()
	return slices.Contains(ways, rules.Open) || slices.Contains(ways, rules.Unknown)
}

func countPlaces(findings []audit.Finding) int {
	places := map[capture.Place]bool{}
	for _, f := range findings {
		for _, place := range f.Places {
			places[place] = true
		}
	}
	return len(places)
}

func ids(findings []audit.Finding) string {
	var names []string
	for _, f := range findings {
		names = append(names, string(f.Rule))
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}

package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/rules"
)

// A result is how a rule ended, as a reader is told. It tells apart the two reasons to skip a rule.
type result int

const (
	passed result = iota
	fired
	undecided
	notTried
	inapplicable
)

// An outcome is how one rule ended.
type outcome struct {
	audit.Outcome
	rule rules.ID
}

func (o outcome) result() result {
	switch {
	case o.Status == rules.Pass:
		return passed
	case o.Status == rules.Fail:
		return fired
	case o.Status != rules.Skipped:
		return undecided
	case o.Needs != "":
		return notTried
	default:
		return inapplicable
	}
}

// why gives the reason, and what would let the rule run.
func (o outcome) why() string {
	needs := phraseOrSpan(o.Needs)
	if o.Needs == "" || strings.Contains(o.Reason, needs) {
		return o.Reason
	}
	return o.Reason + "; needs " + needs
}

// outcomesIn lists the rules with one result, by id.
func outcomesIn(r *audit.Report, wanted result) []outcome {
	var outcomes []outcome
	for id, ended := range r.Rules {
		o := outcome{ended, id}
		if o.result() == wanted {
			outcomes = append(outcomes, o)
		}
	}
	slices.SortFunc(outcomes, func(a, b outcome) int { return cmp.Compare(a.rule, b.rule) })
	return outcomes
}

// reasons explains the rules with one result: each reason once, after the rules that share it.
func reasons(r *audit.Report, wanted result) []string {
	return mapped(groupBy(outcomesIn(r, wanted), outcome.why), func(group []outcome) string {
		ids := mapped(group, func(o outcome) string { return string(o.rule) })
		return strings.Join(ids, ", ") + ": " + group[0].why()
	})
}

// tally counts the rules that gave no finding, by result.
func tally(r *audit.Report) string {
	var counts []string
	add := func(wanted result, words string) {
		if n := len(outcomesIn(r, wanted)); n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, words))
		}
	}
	add(passed, "passed")
	add(undecided, "undecided")
	add(notTried, "not tried")
	add(inapplicable, "not applicable")
	return strings.Join(counts, ", ")
}

// missing says in one sentence what the rules that were not tried need. It is empty when that would not help.
func missing(r *audit.Report) string {
	needs := distinct(outcomesIn(r, notTried), func(o outcome) string { return phraseOrSpan(o.Needs) })
	if len(needs) == 0 || len(r.Tested.Places) == 0 {
		return ""
	}
	return "More would run with " + series(needs, "or") + "."
}

// server names what was tested.
func server(t audit.Tested) string {
	text := span(t.Name)
	if t.SDK != "" {
		text += " on " + span(t.SDK)
	}
	return text + ", " + deployment(t.Deployment)
}

func deployment(d capture.Deployment) string {
	return span("deployment: " + string(d))
}

// endpoints names each MCP route once, however many spellings, addresses and protocol versions it answered on.
func endpoints(t audit.Tested) []string {
	routes := groupBy(t.Places, func(p capture.Place) string { return strings.TrimSuffix(p.Route, "/") })
	return mapped(routes, func(places []capture.Place) string {
		addresses := distinct(places, func(p capture.Place) string { return span(p.Address) })
		transports := distinct(places, func(p capture.Place) string { return transport(p.Era) })
		return fmt.Sprintf("%s at %s (%s)",
			span(places[0].Route), series(atMost(2, addresses, "%d more"), "and"), strings.Join(transports, ", "))
	})
}

// transport is safe in prose even for a value that an edited capture made up.
func transport(era capture.Era) string {
	if slices.Contains([]capture.Era{capture.SSE, capture.Streamable, capture.Modern}, era) {
		return era.Title()
	}
	return span(string(era))
}

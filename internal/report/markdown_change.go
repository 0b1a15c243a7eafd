package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/checks"
	"github.com/rampart/rampart/internal/rules"
)

// A Base is what a report is compared with.
type Base struct {
	// Branch is empty when the base is the user's baseline.
	Branch string
	// Alerts are the rules that opened alerts there.
	Alerts []rules.ID
}

// Alerts returns the rules that open alerts in a report.
func Alerts(r *audit.Report) []rules.ID {
	var ids []rules.ID
	for _, f := range r.Findings {
		if f.OpensAlert() {
			ids = append(ids, f.Rule)
		}
	}
	return ids
}

func (v view) isNew(f audit.Finding) bool {
	if v.Gate.Baseline {
		return !f.Baselined
	}
	return v.Base != nil && !slices.Contains(v.Base.Alerts, f.Rule)
}

// gone sorts the rules that no longer fire. Only one that now passes was fixed; the rest were not tested.
func (v view) gone(before []rules.ID) (fixed, untested []rules.ID) {
	for _, rule := range checks.Catalog() {
		switch status := v.Rules[rule.ID].Status; {
		case !slices.Contains(before, rule.ID) || status == rules.Fail:
		case status == rules.Pass:
			fixed = append(fixed, rule.ID)
		default:
			untested = append(untested, rule.ID)
		}
	}
	return fixed, untested
}

// before is every rule that fired in the base or in an earlier run on the pull request.
func (v view) before() []rules.ID {
	if v.Base == nil {
		return v.Earlier
	}
	return slices.Concat(v.Base.Alerts, v.Earlier)
}

// change is one line on what differs from the base, and from earlier runs.
func (v view) change() string {
	var parts []string
	var counted []rules.ID
	if v.Base != nil {
		counted = v.Base.Alerts
		parts = append(parts, v.againstBase())
	}
	fixed, _ := v.gone(v.Earlier)
	if slices.ContainsFunc(fixed, func(id rules.ID) bool { return !slices.Contains(counted, id) }) {
		parts = append(parts, fmt.Sprintf("**%d fixed** since an earlier run on this pull request.", len(fixed)))
	}
	if _, untested := v.gone(v.before()); len(untested) > 0 {
		parts = append(parts, "Reported before, and skipped or undecided this time: "+ruleLinks(untested)+".")
	}
	return sentences(parts...)
}

func (v view) againstBase() string {
	name := "the baseline"
	if v.Base.Branch != "" {
		name = span(v.Base.Branch)
	}
	var added, unchanged int
	for _, f := range v.Findings {
		switch {
		case !f.OpensAlert():
		case v.isNew(f):
			added++
		default:
			unchanged++
		}
	}
	fixed, _ := v.gone(v.Base.Alerts)
	counts := []string{"nothing new"}
	if added > 0 {
		counts[0] = fmt.Sprintf("**%d new**", added)
	} else if v.Grade == nil {
		counts[0] += " in the checks that ran"
	}
	if len(fixed) > 0 {
		counts = append(counts, fmt.Sprintf("**%d fixed**", len(fixed)))
	}
	if unchanged > 0 {
		counts = append(counts, fmt.Sprintf("%d unchanged", unchanged))
	}
	return fmt.Sprintf("Against %s: %s.", name, strings.Join(counts, ", "))
}

func ruleLink(id rules.ID) string { return link(string(id), ruleURL(id)) }

func ruleLinks(ids []rules.ID) string { return strings.Join(mapped(ids, ruleLink), ", ") }

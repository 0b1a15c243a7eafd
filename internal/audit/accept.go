package audit

import (
	"fmt"
	"slices"
	"time"

	"github.com/rampart/rampart/internal/rules"
)

// accept applies the ignores and the baseline. A folded finding goes with its cause.
func (r *Report) accept(policy Policy) {
	reasons := map[rules.ID]string{}
	for _, ignore := range policy.Ignores {
		outcome := r.Rules[ignore.Rule]
		switch {
		case ignore.expired(policy.Today):
			lastDay := ignore.Until.Format(time.DateOnly)
			r.Notes = append(r.Notes, fmt.Sprintf("The ignore for %s ended on %s, and no longer applies.", ignore.Rule, lastDay))
		case outcome.Status == rules.Fail:
			reasons[ignore.Rule] = ignore.Reason
		case outcome.Status != rules.Inconclusive && outcome.Needs == "":
			r.Notes = append(r.Notes, fmt.Sprintf("The ignore for %s matches nothing, and can be removed.", ignore.Rule))
		}
	}
	kept := []Finding{}
	baselined := map[rules.ID]bool{}
	for _, f := range r.Findings {
		reason, ignored := reasons[f.Rule]
		if !ignored {
			reason, ignored = reasons[f.FoldedInto]
		}
		if ignored {
			f.IgnoredFor = reason
			r.Ignored = append(r.Ignored, f)
			continue
		}
		f.Baselined = baselined[f.FoldedInto] || policy.Baseline != nil && policy.Baseline.Has(f)
		baselined[f.Rule] = f.Baselined
		kept = append(kept, f)
	}
	r.Findings = kept
}

// expired reports whether the ignore's last day is over.
func (i Ignore) expired(now time.Time) bool {
	return !i.Until.IsZero() && !now.Before(i.Until.AddDate(0, 0, 1))
}

func (p Policy) ignores(rule rules.ID) bool {
	return slices.ContainsFunc(p.Ignores, func(i Ignore) bool { return i.Rule == rule && !i.expired(p.Today) })
}

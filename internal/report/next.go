package report

import (
	"github.com/rampart/rampart/internal/audit"
)

// firstFixes gives the gist of the advice for what fails the gate or, if nothing does, for the worst finding.
func firstFixes(r *audit.Report) []string {
	const most = 2
	groups := byFix(toChange(r))
	wanted := min(max(1, len(byFix(failing(r)))), most, len(groups))
	return mapped(groups[:wanted], func(c change) string {
		gist, _ := firstSentence(c.Advice)
		return series(ruleIDs(c.findings), "and") + ": " + gist
	})
}

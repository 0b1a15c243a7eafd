package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/rules"
)

// Grade gives "Grade F, 0/100", or "No grade".
func Grade(r *audit.Report) string {
	if r.Grade == nil || r.Score == nil {
		return "No grade"
	}
	return fmt.Sprintf("Grade %s, %d/100", *r.Grade, *r.Score)
}

// headline is the grade, or why there is none.
func headline(r *audit.Report) string {
	unrun := len(outcomesIn(r, undecided))
	switch {
	case r.Grade != nil:
		return Grade(r)
	case unrun == 0:
		return Grade(r) + ": the scan is incomplete"
	default:
		return fmt.Sprintf("%s: %s could not run", Grade(r), count(unrun, "check"))
	}
}

// GateText says whether the gate passed, and why. It is empty when an incomplete audit left that open.
func GateText(r *audit.Report) string {
	switch r.ExitCode() {
	case audit.ExitFailed:
		return whyFailed(r)
	case audit.ExitPassed:
		return whyPassed(r)
	default:
		return ""
	}
}

func whyFailed(r *audit.Report) string {
	findings := Failing(r)
	if len(findings) == 0 {
		return "Failed: " + strings.Join(r.Gate.Failures, "; ") + "."
	}
	text := fmt.Sprintf("Failed on %s (`fail-on: %s`)", bySeverity(findings), r.Gate.FailOn)
	if len(findings) == 1 {
		text += ": " + findings[0].Title
	}
	if r.Score != nil && *r.Score < r.Gate.MinScore {
		text += fmt.Sprintf(". The score is also below `min-score: %d`", r.Gate.MinScore)
	}
	return text + "."
}

// bySeverity gives "2 critical findings", or "2 critical and 1 high finding".
func bySeverity(findings []audit.Finding) string {
	groups := groupBy(findings, func(f audit.Finding) rules.Severity { return f.Severity })
	counts := mapped(groups, func(group []audit.Finding) string {
		return fmt.Sprintf("%d %s", len(group), group[0].Severity)
	})
	last := groups[len(groups)-1]
	counts[len(counts)-1] = count(len(last), last[0].Severity.String()+" finding")
	return series(counts, "and")
}

func whyPassed(r *audit.Report) string {
	var settings []string
	if r.Grade == nil {
		settings = append(settings, "`allow-incomplete`")
	}
	serious := filter(r.Findings, isSerious)
	if slices.ContainsFunc(serious, func(f audit.Finding) bool { return f.Baselined }) {
		settings = append(settings, "`baseline`")
	}
	if slices.ContainsFunc(serious, func(f audit.Finding) bool { return !f.Baselined }) {
		settings = append(settings, fmt.Sprintf("`fail-on: %s`", r.Gate.FailOn))
	}
	if slices.ContainsFunc(r.Ignored, isSerious) {
		settings = append(settings, "`ignore`")
	}
	switch len(settings) {
	case 0:
		return "Passed."
	case 1:
		return "The step passes because " + settings[0] + " is set."
	default:
		return "The step passes because " + series(settings, "and") + " are set."
	}
}

// A tone is the colour of a verdict.
type tone int

const (
	good tone = iota
	doubtful
	bad
)

func toneOf(r *audit.Report) tone {
	switch {
	case r.ExitCode() == audit.ExitFailed:
		return bad
	case r.Grade == nil, len(waysThatAre(r, rules.Open)) > 0, slices.ContainsFunc(r.Findings, isSerious):
		return doubtful
	default:
		return good
	}
}

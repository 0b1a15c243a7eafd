package audit

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks"
	"github.com/rampart/rampart/internal/rules"
)

var penalties = [...]int{rules.Critical: 40, rules.High: 15, rules.Medium: 6, rules.Low: 2}

func score(findings []Finding) int {
	total := 100
	for _, f := range findings {
		total -= penalties[f.Severity]
	}
	return max(0, total)
}

func grade(score int) Grade {
	switch {
	case score >= 90:
		return "A"
	case score >= 75:
		return "B"
	case score >= 60:
		return "C"
	case score >= 40:
		return "D"
	default:
		return "F"
	}
}

// FailsOn reports whether the finding is enough to fail fail-on.
func (g Gate) FailsOn(f Finding) bool {
	return g.FailOn != rules.None && f.Severity >= g.FailOn && !f.Baselined
}

func (g *Gate) fail(format string, args ...any) {
	g.Failures = append(g.Failures, fmt.Sprintf(format, args...))
}

// decide scores the report and applies the gate.
func (r *Report) decide(c *capture.Capture, policy Policy) {
	complete := len(r.Incomplete) == 0
	asksForToken := slices.ContainsFunc(c.Endpoints, func(e *capture.Endpoint) bool {
		return e.Control().Reply.Status == http.StatusUnauthorized
	})
	// A token that was given and refused is a mistake in the set-up, and no limit of the scan.
	refused := slices.ContainsFunc(c.Endpoints, func(e *capture.Endpoint) bool {
		return checks.RefusedCredentials(e) != ""
	})
	r.Gate = Gate{
		FailOn: policy.FailOn, MinScore: policy.MinScore, AllowIncomplete: policy.AllowIncomplete,
		Passthrough: c.Setup.Passthrough, Baseline: policy.Baseline != nil, Ignores: policy.Ignores,
		Decided: complete || policy.AllowIncomplete && !refused && (c.Served() || asksForToken),
	}

	var failing []string
	for _, f := range r.Findings {
		if r.Gate.FailsOn(f) {
			failing = append(failing, string(f.Rule))
		}
	}
	if failing != nil {
		r.Gate.fail("at or above `fail-on: %s`: %s", policy.FailOn, strings.Join(failing, ", "))
	}
	// What was not seen could only lower the score, so an incomplete audit can fail on it too.
	total := score(r.Findings)
	if total < policy.MinScore {
		r.Gate.fail("the score is %d, below `min-score: %d`", total, policy.MinScore)
	}
	if complete {
		r.Score, r.Grade = &total, new(grade(total))
	}
	r.Passed = r.Gate.Decided && r.Gate.Failures == nil
}

// Package report renders a finished report: for a terminal, as JSON, as Markdown and as SARIF.
package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/rules"
)

// headline gives the grade, the score and the gate.
func headline(r *audit.Report) string {
	result := "Incomplete, no grade"
	if r.Grade != nil && r.Score != nil {
		result = fmt.Sprintf("Grade %s, %d/100", *r.Grade, *r.Score)
	}
	switch r.ExitCode() {
	case audit.ExitPassed:
		return result + ": passed"
	case audit.ExitFailed:
		return result + ": failed"
	default:
		return result
	}
}

// reachSentence says whether a web page can get through.
func reachSentence(r *audit.Report) string {
	ways := func(access rules.Access, conjunction string) string {
		var names []string
		for i, way := range []rules.Access{r.Reach.Rebinding, r.Reach.CORS, r.Reach.BlindPOST} {
			if way == access {
				names = append(names, []string{"DNS rebinding", "CORS", "a blind POST"}[i])
			}
		}
		if len(names) == 3 {
			names = []string{names[0] + ", " + names[1], names[2]}
		}
		return strings.Join(names, conjunction)
	}
	if open := ways(rules.Open, " and by "); open != "" {
		return "A web page can get through, by " + open + "."
	}
	if unknown := ways(rules.Unknown, " or "); unknown != "" {
		return "Whether a web page can get through by " + unknown + " is not known."
	}
	return "No web page gets through by " + ways(rules.Closed, " or ") + "."
}

// An exchangeLine is one inert line of a request.
type exchangeLine struct {
	Text string
	// Changed marks what sets the request apart from the control. Absent marks a header that was left out.
	Changed, Absent bool
}

// exchangeLines shows the proof's request without the headers that say nothing.
func exchangeLines(proof *rules.Proof) []exchangeLine {
	const width = 110
	request := proof.Exchange.Request
	lines := []exchangeLine{{Text: inert.Line(capture.Clip(request.Method+" "+request.Target, width))}}
	for _, line := range request.Header {
		name, _, _ := strings.Cut(line, ":")
		changed := slices.Contains(request.Changed, name)
		if changed || name != "User-Agent" && name != "Accept" && name != "Sec-Fetch-Site" {
			lines = append(lines, exchangeLine{Text: inert.Line(capture.Clip(line, width)), Changed: changed})
		}
	}
	for _, name := range request.Changed {
		if !request.Header.Has(name) {
			lines = append(lines, exchangeLine{Text: inert.Line("(no " + name + ")"), Changed: true, Absent: true})
		}
	}
	if request.Body != "" {
		body := inert.Line(capture.Clip(request.Body, 72))
		if request.Size > 0 {
			body += fmt.Sprintf(" (%d bytes)", request.Size)
		}
		lines = append(lines, exchangeLine{Text: body})
	}
	return lines
}

// A gap is the rules that were not decided for one reason.
type gap struct {
	Status rules.Status
	Rules  []string
	// Reason is prose, and names the option that would close the gap, if one would.
	Reason string
	// Closable is set when the user can do something about it.
	Closable bool
}

// untested groups the inconclusive rules by reason, and then the skipped ones.
func untested(r *audit.Report) []gap {
	var gaps []gap
	for _, status := range []rules.Status{rules.Inconclusive, rules.Skipped} {
		for _, rule := range checks.Catalog() {
			outcome := r.Rules[rule.ID]
			if outcome.Status != status {
				continue
			}
			reason := outcome.Reason
			if outcome.Needs != "" && !strings.Contains(reason, "`"+outcome.Needs+"`") {
				reason += "; needs `" + outcome.Needs + "`"
			}
			at := slices.IndexFunc(gaps, func(g gap) bool { return g.Status == status && g.Reason == reason })
			if at < 0 {
				at, gaps = len(gaps), append(gaps, gap{Status: status, Reason: reason, Closable: status == rules.Inconclusive || outcome.Needs != ""})
			}
			gaps[at].Rules = append(gaps[at].Rules, string(rule.ID))
		}
	}
	return gaps
}

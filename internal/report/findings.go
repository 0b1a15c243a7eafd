package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/rules"
)

// callsForChange reports whether a finding is neither a consequence of another nor mere information.
// One that fails the gate calls for change in any case, unless its cause fails the gate too.
func callsForChange(r *audit.Report, f audit.Finding) bool {
	causeFails := slices.ContainsFunc(r.Findings, func(cause audit.Finding) bool {
		return cause.Rule == f.FoldedInto && r.Gate.FailsOn(cause)
	})
	return f.OpensAlert() || r.Gate.FailsOn(f) && !causeFails
}

// Failing are the findings that fail the gate, each cause once.
func Failing(r *audit.Report) []audit.Finding {
	return filter(r.Findings, func(f audit.Finding) bool { return callsForChange(r, f) && r.Gate.FailsOn(f) })
}

// Tolerated are the findings that call for change, but do not fail the gate.
func Tolerated(r *audit.Report) []audit.Finding {
	return filter(r.Findings, func(f audit.Finding) bool { return callsForChange(r, f) && !r.Gate.FailsOn(f) })
}

// toChange are the findings that call for change, those that fail the gate first.
func toChange(r *audit.Report) []audit.Finding { return append(Failing(r), Tolerated(r)...) }

// informational are the findings that ask for nothing.
func informational(r *audit.Report) []audit.Finding {
	return filter(r.Findings, func(f audit.Finding) bool { return f.FoldedInto == "" && !callsForChange(r, f) })
}

func foldedUnder(r *audit.Report, cause audit.Finding) []audit.Finding {
	return filter(r.Findings, func(f audit.Finding) bool { return f.FoldedInto == cause.Rule })
}

// A change is one fix, and the findings that it closes.
type change struct {
	audit.Fix
	findings []audit.Finding
}

// byFix gathers the findings that one change closes. An explanation or a piece of code is given only once.
func byFix(findings []audit.Finding) []change {
	var changes []change
	shownUnder := map[string]rules.ID{}
	for _, group := range groupBy(findings, func(f audit.Finding) audit.Fix { return f.Fix }) {
		for i := 1; i < len(group); i++ {
			if group[i].Explanation == group[0].Explanation {
				group[i].Explanation = ""
			}
		}
		fix := group[0].Fix
		if earlier, shown := shownUnder[fix.Code]; shown {
			fix.Advice, fix.Code = fmt.Sprintf("%s The code is above, under %s.", fix.Advice, earlier), ""
		} else if fix.Code != "" {
			shownUnder[fix.Code] = group[0].Rule
		}
		changes = append(changes, change{fix, group})
	}
	return changes
}

func ruleIDs(findings []audit.Finding) []string {
	return mapped(findings, func(f audit.Finding) string { return string(f.Rule) })
}

func isSerious(f audit.Finding) bool { return f.Severity >= rules.High }

// A requestLine is one inert line of a request.
type requestLine struct {
	text string
	// changed marks what sets the request apart from a normal one; absent, a header that was left out.
	changed, absent bool
}

// requestLines shows the proof's request without the headers that say nothing.
func requestLines(proof *rules.Proof) []requestLine {
	const longestLine, longestBody = 110, 72
	routine := []string{"User-Agent", "Accept", "Accept-Encoding", "Sec-Fetch-Site"}
	request := proof.Exchange.Request
	lines := []requestLine{{text: inert.Line(inert.Clip(request.Method+" "+request.Target, longestLine))}}
	for _, line := range request.Header {
		name, _, _ := strings.Cut(line, ":")
		changed := slices.Contains(request.Changed, name)
		if changed || !slices.Contains(routine, name) {
			lines = append(lines, requestLine{text: inert.Line(inert.Clip(line, longestLine)), changed: changed})
		}
	}
	for _, name := range request.Changed {
		if !request.Header.Has(name) {
			lines = append(lines, requestLine{text: inert.Line("(no " + name + ")"), changed: true, absent: true})
		}
	}
	if request.Body != "" {
		body := inert.Line(inert.Clip(request.Body, longestBody))
		if request.Size > 0 {
			body += fmt.Sprintf(" (%d bytes)", request.Size)
		}
		lines = append(lines, requestLine{text: body})
	}
	return lines
}

package report

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/fatih/color"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/rules"
)

// RuleText explains one rule, for a terminal.
func RuleText(w io.Writer, rule rules.Rule, colour bool) error {
	s := &screen{colour: colour}
	s.heading(rule.Severity, rule.ID, rule.Title)
	s.field("when", rule.Why)
	s.field("fix", rule.Fix)
	s.field("seen in", strings.Join(rule.Advisories, ", "))
	s.field("caused by", series(mapped(rule.FoldsInto, func(id rules.ID) string { return string(id) }), "or"))
	return s.writeTo(w)
}

func (s *screen) heading(severity rules.Severity, id rules.ID, title string) {
	s.gap()
	name := s.paint(fmt.Sprintf("%s[%s]", severity, id), severityColours[severity], color.Bold)
	s.line(name + s.paint(": "+title, color.Bold))
}

func (t *terminal) coverage() {
	r := t.report
	if len(r.Tested.Command) > 0 {
		t.verbatim("command", inert.CommandLine(r.Tested.Command))
	}
	t.field("listening", strings.Join(r.Tested.Listeners, ", "))
	t.field("checks", tally(r))
	t.field("undecided", reasons(r, undecided)...)
	t.field("not tried", reasons(r, notTried)...)
}

// routesTable has the paths last, as only they vary much in width.
func (t *terminal) routesTable() {
	const columns = "%-20s  %-4s  %-6s  %-5s  "
	const namesWidth = 46
	rows, leftOut := routeRows(t.report.Listener)
	if len(rows) == 0 {
		return
	}
	t.gap()
	t.labelled("port", color.Bold, t.paint(fmt.Sprintf(columns+"route", "what", "Host", "Origin", "token"), color.Bold))
	for _, row := range rows {
		checks := row.checks()
		cells := fmt.Sprintf(columns, row.kind(), checks[0], checks[1], checks[2])
		names := strings.Join(nonEmpty(unquoted(row.names()), row.Note), ": ")
		port := inert.Line(row.Port)
		for _, line := range wrap(names, namesWidth) {
			t.verbatim(port, cells+line)
			port, cells = "", strings.Repeat(" ", len(cells))
		}
	}
	t.field("", routesLeftOut(leftOut))
}

// details gives each finding's evidence and fix.
func (t *terminal) details() {
	r := t.report
	for _, c := range byFix(toChange(r)) {
		for _, f := range c.findings {
			t.evidence(f)
		}
		t.fix(c)
	}
	for _, f := range informational(r) {
		t.heading(f.Severity, f.Rule, f.Title)
		t.field("", f.Message)
	}
	for _, f := range r.Ignored {
		t.heading(f.Severity, f.Rule, f.Title)
		t.field("ignored", f.IgnoredFor)
	}
}

func (t *terminal) evidence(f audit.Finding) {
	t.heading(f.Severity, f.Rule, f.Title)
	if f.Location.Path != "" {
		t.verbatim("-->", f.Location.String())
	}
	t.field("", f.Message)
	if f.Proof != nil {
		t.proof(f.Proof)
	}
	t.field("because", f.Explanation)
	t.field("causes", mapped(foldedUnder(t.report, f), func(folded audit.Finding) string {
		return fmt.Sprintf("%s[%s]: %s", folded.Severity, folded.Rule, folded.Title)
	})...)
	if f.Reproduce != "" {
		t.labelled("reproduce", color.FgCyan, t.paint(inert.Line(f.Reproduce), color.Faint))
	}
}

// fix follows the last of the findings that it closes.
func (t *terminal) fix(c change) {
	if len(c.findings) > 1 {
		t.gap()
		c.Advice = "For " + series(ruleIDs(c.findings), "and") + ": " + c.Advice
	}
	t.field("fix", c.Advice)
	t.code(c.Code)
}

func (t *terminal) proof(proof *rules.Proof) {
	margin := strings.Repeat(" ", labelWidth) + gutter + t.paint("| ", color.FgCyan)
	for _, line := range requestLines(proof) {
		t.line(margin + line.text)
		if line.changed {
			t.line(margin + t.paint(strings.Repeat("^", utf8.RuneCountInString(line.text)), color.FgRed, color.Bold))
		}
	}
	reply := proof.Exchange.Reply
	t.field("expected", proof.Expected)
	t.field("observed", reply.Summary())
	if strings.Contains(proof.Expected, "Access-Control") {
		isGrant := func(header string) bool { return strings.HasPrefix(header, "Access-Control-Allow-") }
		t.verbatim("", filter(reply.Header, isGrant)...)
	}
}

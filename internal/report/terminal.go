package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/fatih/color"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
)

var toneColours = [...]color.Attribute{good: color.FgGreen, doubtful: color.FgYellow, bad: color.FgRed}

// A terminal lays a report out on a screen.
type terminal struct {
	screen
	report *audit.Report
	// verbose lifts the bounds that keep the report to one screen.
	verbose bool
}

// Brief writes what fits one screen: the verdict and why, the findings, and the next thing to do.
func Brief(w io.Writer, r *audit.Report, colour bool) error {
	t := &terminal{screen: screen{colour: colour}, report: r}
	t.overview()
	t.gap()
	t.paragraph("`--verbose` shows each request and fix, and what was not tried.", color.Faint)
	return t.writeTo(w)
}

// Text writes the whole report, for a log or for --verbose.
func Text(w io.Writer, r *audit.Report, colour bool) error {
	t := &terminal{screen: screen{colour: colour}, report: r, verbose: true}
	t.overview()
	t.routesTable()
	t.details()
	// The top has scrolled away by now.
	t.gap()
	t.verdict()
	return t.writeTo(w)
}

func (t *terminal) overview() {
	r := t.report
	t.verdict()
	t.paragraph(reachText(r))
	t.gap()
	t.findingsTable()
	t.gap()
	t.field("why", t.few(3, r.Incomplete)...)
	t.serverLog()
	for _, step := range nextSteps(r) {
		t.field("next", step)
	}
	t.gap()
	t.tested()
	if t.verbose {
		t.coverage()
	} else {
		t.field("checks", sentences(tally(r)+".", missing(r)))
	}
	for _, note := range t.few(2, r.Notes) {
		t.field("note", note)
	}
}

// few bounds a list, unless the report is verbose.
func (t *terminal) few(most int, items []string) []string {
	if t.verbose {
		return items
	}
	return atMost(most, items, "… and %d more")
}

func (t *terminal) verdict() {
	lines := nonEmpty(headline(t.report)+".", GateText(t.report))
	if joined := sentences(lines...); len(joined) <= screenWidth {
		lines = []string{joined}
	}
	for _, line := range lines {
		t.paragraph(line, toneColours[toneOf(t.report)], color.Bold)
	}
}

// findingsTable lists the findings under their lines in the source, which leaves the width to their titles.
func (t *terminal) findingsTable() {
	const mostRows = 10
	shown := toChange(t.report)
	var hidden []audit.Finding
	if !t.verbose && len(shown) > mostRows+1 {
		shown, hidden = shown[:mostRows], shown[mostRows:]
	}
	var above capture.Location
	for _, group := range groupBy(shown, t.report.Gate.FailsOn) {
		byLocation := groupBy(group, func(f audit.Finding) capture.Location { return f.Location })
		for _, f := range slices.Concat(byLocation...) {
			if f.Location != above {
				t.line(t.paint(inert.Line(place(f.Location)), color.Underline))
				above = f.Location
			}
			t.labelled(f.Severity.String(), severityColours[f.Severity], t.row(f))
		}
	}
	if len(hidden) > 0 {
		t.field("", "… and "+bySeverity(hidden))
	}
	if len(t.report.Ignored) > 0 {
		t.field("ignored", strings.Join(ruleIDs(t.report.Ignored), ", "))
	}
}

func place(at capture.Location) string {
	if at.Path == "" {
		return "elsewhere"
	}
	return at.String()
}

func (t *terminal) row(f audit.Finding) string {
	row := fmt.Sprintf("%-7s  %s", f.Rule, f.Title)
	if t.report.Gate.FailsOn(f) {
		return t.paint(row, color.Bold)
	}
	if f.Baselined {
		return row + t.paint(" (baseline)", color.Faint)
	}
	return row
}

func (t *terminal) serverLog() {
	const briefLines = 6
	log, width := t.report.Tested.Log, 3*screenWidth
	if !t.verbose {
		log, width = log[max(0, len(log)-briefLines):], 2*fieldWidth-3
	}
	t.verbatim("log", mapped(log, func(line string) string { return "| " + inert.Clip(line, width) })...)
}

func (t *terminal) tested() {
	tested := t.report.Tested
	t.field("server", unquoted(server(tested)))
	t.field("MCP", t.few(2, mapped(endpoints(tested), unquoted))...)
	t.field("also", otherRoutes(t.report))
	if config := tested.Config; config != nil && len(config.Settings) > 0 {
		settings := t.few(3, mapped(config.Settings, setting))
		t.field("config", span(config.File)+" sets "+strings.Join(settings, ", "))
	}
	if len(tested.Discovered) > 0 {
		t.field("start", chosen(tested.Discovered))
		t.code(SettingsYAML(tested.Discovered))
	}
}

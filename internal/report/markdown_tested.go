package report

import (
	"fmt"
	"strings"

	"github.com/rampart/rampart/internal/inert"
)

// discovered says what rampart chose in order to start the server.
func (v view) discovered(p *document) {
	if settings := v.Tested.Discovered; len(settings) > 0 {
		p.paragraph(prose(chosen(settings)))
		p.block("yaml", SettingsYAML(settings))
	}
}

func (v view) notes(p *document) {
	notes := mapped(v.Notes, prose)
	if v.depth >= withEvidence {
		for _, f := range informational(v.Report) {
			notes = append(notes, ruleLink(f.Rule)+" (info): "+prose(f.Message))
		}
	}
	if len(notes) > 0 {
		p.fold(fmt.Sprintf("Notes (%d)", len(notes)), v.depth >= withEvidence, func() { p.list(notes) })
	}
}

func (v view) coverage(p *document) {
	t := v.Tested
	tested := []string{"Server: " + server(t)}
	if len(t.Command) > 0 {
		tested = append(tested, "Command: "+span(inert.CommandLine(t.Command)))
	}
	if len(t.Listeners) > 0 {
		tested = append(tested, "Listening on: "+span(strings.Join(t.Listeners, ", ")))
	}
	for _, endpoint := range endpoints(t) {
		tested = append(tested, "MCP: "+endpoint)
	}
	tested = append(tested, "Checks: "+tally(v.Report))
	p.section("### What was tested", mapped(tested, prose))
	v.routesTable(p)
	p.section("### What could not be decided", mapped(reasons(v.Report, undecided), prose))
	p.section("### What was not tried", mapped(reasons(v.Report, notTried), prose))
	if items := reasons(v.Report, inapplicable); len(items) > 0 {
		p.fold("Checks that do not apply", false, func() { p.list(mapped(items, prose)) })
	}
	if len(t.Log) > 0 {
		p.fold("The end of the server’s log", true, func() { p.block("text", strings.Join(t.Log, "\n")) })
	}
}

func (v view) routesTable(p *document) {
	rows, leftOut := routeRows(v.Listener)
	header := []string{"Port", "Route", "What it is", "Checks Host", "Checks Origin", "Needs a token"}
	p.table(header, mapped(rows, func(row routeRow) []string {
		kind := strings.Join(nonEmpty(row.kind(), row.Note), ": ")
		return mapped(append([]string{span(row.Port), row.names(), kind}, row.checks()...), prose)
	}))
	p.paragraph(routesLeftOut(leftOut))
}

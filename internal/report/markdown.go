package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/rules"
)

// Sizes in bytes that leave room below GitHub's limits: 65,536 characters for a comment, 1 MiB for a summary.
const (
	maxComment = 62_000
	maxSummary = 1_000_000
)

// A Context is what GitHub knows of a run and a report does not. Any of it may be missing.
type Context struct {
	Category string
	Commit   string
	// FilesURL followed by a path is that file's page.
	FilesURL, LogURL, AlertsURL string
	Base                        *Base
	// Earlier are the rules that earlier runs reported on the pull request.
	Earlier []rules.ID
}

// depth is how much a page tells.
type depth int

const (
	verdictOnly depth = iota
	overview
	withFixes
	withEvidence
)

type view struct {
	*audit.Report
	Context
	depth depth
}

// Markdown renders the whole report as GitHub-flavoured Markdown.
func Markdown(r *audit.Report) string { return Summary(r, Context{}) }

// Summary is [Markdown] for a job summary.
func Summary(r *audit.Report, c Context) string { return view{r, c, withEvidence}.fit(maxSummary) }

// Comment is the short form for a pull request. It leaves out the server's log and command
// line: GitHub masks a workflow's secrets in a summary, but not in a comment.
func Comment(r *audit.Report, c Context) string { return view{r, c, withFixes}.fit(maxComment) }

// Unfinished stands in for a summary or a comment when there is no report. cause is anybody's text, and may be empty.
func Unfinished(cause string, c Context) string {
	var p document
	p.paragraph(c.heading("⚠️", "The scan could not finish"))
	p.alert("WARNING", "**Nothing was tested, so there is no grade.** Alerts from earlier runs stay as they were. "+link("The log", c.LogURL)+" says why.")
	p.block("text", cause)
	if len(c.Earlier) > 0 {
		p.paragraph("Reported by earlier runs on this pull request: " + ruleLinks(c.Earlier) + ".")
	}
	p.paragraph(c.footer())
	return p.String()
}

func (v view) fit(limit int) string {
	for shortened := false; ; shortened = true {
		if markdown := v.render(shortened); len(markdown) <= limit || v.depth == verdictOnly {
			return markdown
		}
		v.depth--
	}
}

func (v view) render(shortened bool) string {
	var p document
	v.verdict(&p)
	p.paragraph(v.change())
	if v.depth >= overview {
		v.findingsTable(&p)
	}
	v.allowances(&p)
	if v.depth >= withFixes {
		v.changes(&p)
	}
	if v.depth >= overview {
		v.notes(&p)
	}
	if v.depth >= withEvidence {
		v.coverage(&p)
	}
	if shortened {
		p.paragraph("Shortened to fit; " + link("the log", v.LogURL) + " has the rest.")
	}
	p.paragraph(v.footer("A grade covers the HTTP transport, not the tools behind it", v.thresholds()))
	return p.String()
}

func (c Context) heading(icon, text string) string {
	name := Tool
	if c.Category != "" {
		name += " " + span(c.Category)
	}
	return fmt.Sprintf("## %s %s · %s", icon, name, text)
}

func (c Context) footer(parts ...string) string {
	if c.Commit != "" {
		parts = append(parts, "commit "+span(c.Commit[:min(7, len(c.Commit))]))
	}
	if c.AlertsURL != "" {
		parts = append(parts, link("alerts", c.AlertsURL))
	}
	if c.LogURL != "" {
		parts = append(parts, link("summary and log", c.LogURL))
	}
	if len(parts) == 0 {
		return ""
	}
	return "<sub>" + strings.Join(parts, " · ") + "</sub>"
}

func (v view) verdict(p *document) {
	grade := headline(v.Report)
	reach := "**" + prose(reachSentence(v.Report)) + "**"
	var reasons []string
	if len(v.Gate.Failures) > 0 {
		reasons = append(reasons, prose(GateText(v.Report)))
	}
	if len(v.Incomplete) > 0 {
		reasons = append(reasons, prose(strings.Join(v.Incomplete, " ")))
	}
	open := slices.Contains([]rules.Access{v.Reach.Rebinding, v.Reach.CORS, v.Reach.BlindPOST}, rules.Open)
	switch {
	case len(v.Gate.Failures) > 0:
		p.paragraph(v.heading("❌", grade))
		p.alert("CAUTION", append([]string{reach}, reasons...)...)
	case open || len(reasons) > 0:
		if v.Passed {
			reasons = append(reasons, "The check passes only because of the settings below.")
		}
		p.paragraph(v.heading("⚠️", grade))
		p.alert("WARNING", append([]string{reach}, reasons...)...)
	default:
		p.paragraph(v.heading("✅", grade))
		p.paragraph(reach)
	}
}

// GateText says in a sentence why the gate failed.
func GateText(r *audit.Report) string {
	return "The check fails (" + strings.Join(r.Gate.Failures, "; ") + ")."
}

func (v view) notes(p *document) {
	var notes []string
	for _, note := range v.Notes {
		notes = append(notes, prose(note))
	}
	for _, f := range v.Findings {
		if v.depth >= withEvidence && f.FoldedInto == "" && !CallsForChange(v.Report, f) {
			notes = append(notes, ruleLink(f.Rule)+" (info): "+prose(f.Message))
		}
	}
	if len(notes) > 0 {
		p.fold(fmt.Sprintf("Notes (%d)", len(notes)), v.depth >= withEvidence, func() { p.list(notes) })
	}
}

func (v view) coverage(p *document) {
	t := v.Tested
	tested := []string{fmt.Sprintf("Server: %s, as a %s deployment", span(t.Name), span(string(t.Deployment)))}
	if t.SDK != "" {
		tested = append(tested, "SDK: "+span(t.SDK))
	}
	if len(t.Command) > 0 {
		tested = append(tested, "Command: "+span(inert.CommandLine(t.Command)))
	}
	if len(t.Listeners) > 0 {
		tested = append(tested, "Listening on: "+span(strings.Join(t.Listeners, ", ")))
	}
	for _, place := range t.Places {
		tested = append(tested, "Probed: "+span(place.String()))
	}
	p.paragraph("### What was tested")
	p.list(tested)

	var closable, inapplicable []string
	for _, g := range untested(v.Report) {
		if item := strings.Join(g.Rules, ", ") + ": " + prose(g.Reason); g.Closable {
			closable = append(closable, item)
		} else {
			inapplicable = append(inapplicable, item)
		}
	}
	if len(closable) > 0 {
		p.paragraph("### What was not tested")
		p.list(closable)
	}
	if len(inapplicable) > 0 {
		p.fold("Rules that do not apply", false, func() { p.list(inapplicable) })
	}
	if len(t.Log) > 0 {
		p.fold("The end of the server’s log", true, func() { p.block("text", strings.Join(t.Log, "\n")) })
	}
}

// Warning is a box to append to a summary. Backticks in text enclose code.
func Warning(text string) string {
	var p document
	p.alert("WARNING", prose(text))
	return p.String()
}

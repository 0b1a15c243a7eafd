package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/audit"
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
	p.alert("WARNING", sentences(
		bold("There is no result, and so no grade."),
		link("The log", c.LogURL)+" says why.",
		"Alerts from earlier runs stay as they were.",
	))
	p.block("text", cause)
	if len(c.Earlier) > 0 {
		p.paragraph("Reported by earlier runs on this pull request: " + ruleLinks(c.Earlier) + ".")
	}
	p.paragraph(c.footer())
	return p.String()
}

// fit tells as much as the limit allows.
func (v view) fit(limit int) string {
	markdown := v.render(false)
	for len(markdown) > limit && v.depth > verdictOnly {
		v.depth--
		markdown = v.render(true)
	}
	return markdown
}

func (v view) render(shortened bool) string {
	var p document
	v.verdict(&p)
	p.paragraph(v.change())
	if v.depth >= overview {
		v.findingsTable(&p)
	}
	v.configured(&p)
	v.allowances(&p)
	if v.depth >= withFixes {
		v.changes(&p)
	}
	if v.depth >= overview {
		v.discovered(&p)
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

// verdict leads with why the gate failed or passed.
func (v view) verdict(p *document) {
	tone := toneOf(v.Report)
	icon := [...]string{good: "✅", doubtful: "⚠️", bad: "❌"}[tone]
	p.paragraph(v.heading(icon, headline(v.Report)))
	gate, reach := bold(prose(GateText(v.Report))), prose(reachText(v.Report))
	if tone == good {
		p.paragraph(sentences(gate, reach))
		return
	}
	kind := "WARNING"
	if tone == bad {
		kind = "CAUTION"
	}
	incomplete := mapped(atMost(5, v.Incomplete, "… and %d more."), prose)
	next := prose(sentences(fixCommand(v.Report), ifHosted(v.Report)))
	p.alert(kind, nonEmpty(slices.Concat([]string{gate, reach}, incomplete, []string{next})...)...)
}

// Warning is a box to append to a summary. Backticks in text enclose code.
func Warning(text string) string {
	var p document
	p.alert("WARNING", prose(text))
	return p.String()
}

package report

import (
	"fmt"
	"html"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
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
		v.findings(&p)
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
	p.paragraph(v.footer())
	return p.String()
}

func (c Context) heading(icon, text string) string {
	name := Tool
	if c.Category != "" {
		name += " " + span(c.Category)
	}
	return fmt.Sprintf("## %s %s · %s", icon, name, text)
}

func (c Context) footer() string {
	parts := []string{"A grade covers the HTTP transport, not the tools behind it"}
	if c.Commit != "" {
		parts = append(parts, "commit "+span(c.Commit[:min(7, len(c.Commit))]))
	}
	if c.AlertsURL != "" {
		parts = append(parts, link("alerts", c.AlertsURL))
	}
	if c.LogURL != "" {
		parts = append(parts, link("evidence and log", c.LogURL))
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
	return "Why the check fails: " + strings.Join(r.Gate.Failures, "; ") + "."
}

func (v view) alerts() []audit.Finding {
	return slices.DeleteFunc(slices.Clone(v.Findings), func(f audit.Finding) bool { return !f.OpensAlert() })
}

// shown are the findings with a row and a section of their own. A comment has no room for mere information.
func (v view) shown() []audit.Finding {
	return slices.DeleteFunc(slices.Clone(v.Findings), func(f audit.Finding) bool {
		return f.FoldedInto != "" || !f.OpensAlert() && !FailsGate(v.Report, f) && v.depth < withEvidence
	})
}

// FailsGate reports whether the finding is enough to fail fail-on.
func FailsGate(r *audit.Report, f audit.Finding) bool {
	return r.Gate.FailOn != rules.None && f.Severity >= r.Gate.FailOn && !f.Baselined
}

func badge(s rules.Severity) string {
	return map[rules.Severity]string{rules.Critical: "🔴", rules.High: "🟠", rules.Medium: "🟡", rules.Low: "🔵", rules.Info: "⚪"}[s] + "&nbsp;" + s.String()
}

func (v view) findingsTable(p *document) {
	var rows [][]string
	for _, f := range v.shown() {
		title := prose(f.Title)
		if f.OpensAlert() && v.isNew(f) {
			title = "**New:** " + title
		}
		rows = append(rows, []string{badge(f.Severity), ruleLink(f.Rule), title, v.where(f.Location)})
	}
	fixed, _ := v.gone(v.before())
	for _, id := range fixed {
		rule, _ := rules.Lookup(string(id))
		rows = append(rows, []string{"✅&nbsp;fixed", ruleLink(id), "~~" + prose(rule.Title) + "~~", ""})
	}
	header := []string{"Severity", "Rule", "Finding", "Where"}
	if !slices.ContainsFunc(rows, func(row []string) bool { return row[3] != "" }) {
		header = header[:3]
		for i := range rows {
			rows[i] = rows[i][:3]
		}
	}
	p.table(header, rows)
}

func (c Context) where(at capture.Location) string {
	if at.Path == "" {
		return ""
	}
	text := span(fmt.Sprintf("%s:%d", at.Path, at.Line))
	if c.FilesURL == "" {
		return text
	}
	return link(text, fmt.Sprintf("%s%s#L%d", c.FilesURL, strings.ReplaceAll(url.PathEscape(at.Path), "%2F", "/"), at.Line))
}

// allowances lists all that makes the check easier to pass. It is never folded or
// cut, so that a pull request cannot quietly excuse itself.
func (v view) allowances(p *document) {
	var items []string
	add := func(inForce bool, setting, effect string) {
		if inForce {
			items = append(items, span(setting)+": "+effect)
		}
	}
	gate := v.Gate
	add(gate.FailOn == rules.None, "fail-on: none", "no finding fails the check.")
	add(gate.FailOn > rules.High, "fail-on: critical", "high findings do not fail the check.")
	add(gate.AllowIncomplete, "allow-incomplete", "what could not be tested does not fail the check.")
	add(gate.Baseline, "baseline", "findings in the baseline do not fail the check.")
	add(gate.Passthrough, "token-passthrough", "a made-up token that is served does not fail the check.")
	add(v.Tested.Deployment == capture.Remote, "deployment: remote", "DNS rebinding and Host checks are left to a proxy.")
	add(v.Tested.Deployment == capture.Public, "deployment: public", "anonymous access is no finding, and DNS rebinding is left to a proxy.")
	for _, ignore := range gate.Ignores {
		items = append(items, v.ignored(ignore))
	}
	if len(items) > 0 {
		p.paragraph("**Settings that relax this check**")
		p.list(items)
	}
}

func (v view) ignored(ignore audit.Ignore) string {
	text := string(ignore.Rule)
	at := slices.IndexFunc(v.Ignored, func(f audit.Finding) bool { return f.Rule == ignore.Rule })
	if at >= 0 {
		text = fmt.Sprintf("**%s** (%s, %s)", ignore.Rule, v.Ignored[at].Severity, prose(v.Ignored[at].Title))
	}
	text += " is ignored"
	for _, f := range v.Ignored {
		if f.FoldedInto == ignore.Rule {
			text += ", with " + string(f.Rule)
		}
	}
	if !ignore.Until.IsZero() {
		text += " until " + ignore.Until.Format(time.DateOnly)
	}
	if at < 0 {
		text += ", to no effect now"
	}
	return text + ": " + span(ignore.Reason)
}

func (v view) findings(p *document) {
	const mostUnfolded = 2
	shown := v.shown()
	if len(shown) > 0 {
		p.paragraph("### What to change")
	}
	firstWithFix := map[audit.Fix]rules.ID{}
	unfolded := 0
	for _, f := range shown {
		open := FailsGate(v.Report, f) && (unfolded < mostUnfolded || v.depth >= withEvidence)
		if open {
			unfolded++
		}
		p.fold(fmt.Sprintf("<b>%s</b> %s", f.Rule, inlineHTML(f.Title)), open, func() {
			p.paragraph(joined(" ", prose(f.Message), prose(f.Explanation)))
			var consequences []string
			for _, folded := range foldedUnder(v.Report, f) {
				consequences = append(consequences, fmt.Sprintf("Also causes %s (%s): %s", ruleLink(folded.Rule), folded.Severity, prose(folded.Title)))
			}
			p.list(consequences)
			if first, repeated := firstWithFix[f.Fix]; repeated {
				p.paragraph(fmt.Sprintf("**Fix:** the same as for %s.", first))
			} else {
				firstWithFix[f.Fix] = f.Rule
				p.fix(f.Fix)
			}
			if v.depth >= withEvidence {
				evidence(p, f)
			}
		})
	}
}

// inlineHTML renders prose where Markdown is not read.
func inlineHTML(text string) string {
	parts := strings.Split(html.EscapeString(text), "`")
	for i := 1; i < len(parts); i += 2 {
		parts[i] = "<code>" + parts[i] + "</code>"
	}
	return strings.Join(parts, "")
}

func evidence(p *document, f audit.Finding) {
	if f.Proof != nil {
		p.paragraph(fmt.Sprintf("**Evidence:** expected %s, got %s.", prose(f.Proof.Expected), prose(f.Proof.Exchange.Reply.Summary())))
		p.block("diff", requestDiff(f.Proof))
	}
	if f.Reproduce != "" {
		p.paragraph("**To see it again:**")
		p.block("sh", f.Reproduce)
	}
}

// requestDiff marks what was changed, so that GitHub colours it.
func requestDiff(proof *rules.Proof) string {
	var lines []string
	for _, line := range exchangeLines(proof) {
		switch {
		case line.Absent:
			lines = append(lines, "- "+line.Text)
		case line.Changed:
			lines = append(lines, "+ "+line.Text)
		default:
			lines = append(lines, "  "+line.Text)
		}
	}
	return strings.Join(lines, "\n")
}

func (v view) notes(p *document) {
	var notes []string
	for _, note := range v.Notes {
		notes = append(notes, prose(note))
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
		tested = append(tested, "Command: "+span(commandLine(t.Command)))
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

package report

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks"
	"github.com/rampart/rampart/internal/rules"
)

var severityIcons = [...]string{
	rules.Critical: "🔴", rules.High: "🟠", rules.Medium: "🟡", rules.Low: "🔵", rules.Info: "⚪",
}

func badge(s rules.Severity) string { return severityIcons[s] + "&nbsp;" + s.String() }

func (v view) findingsTable(p *document) {
	var rows [][]string
	for _, f := range toChange(v.Report) {
		title := prose(f.Title)
		if f.OpensAlert() && v.isNew(f) {
			title = "**New:** " + title
		}
		rows = append(rows, []string{badge(f.Severity), ruleLink(f.Rule), title, v.where(f.Location)})
	}
	fixed, _ := v.gone(v.before())
	for _, id := range fixed {
		rule, _ := checks.Lookup(string(id))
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
	text := span(at.String())
	if c.FilesURL == "" {
		return text
	}
	path := strings.ReplaceAll(url.PathEscape(at.Path), "%2F", "/")
	return link(text, fmt.Sprintf("%s%s#L%d", c.FilesURL, path, at.Line))
}

// changes has a fold for each fix, with the findings that it closes.
func (v view) changes(p *document) {
	const mostUnfolded = 2
	for i, c := range byFix(toChange(v.Report)) {
		if i == 0 {
			p.paragraph("### What to change")
		}
		gist, rest := firstSentence(c.Advice)
		summary := "<b>" + strings.Join(ruleIDs(c.findings), ", ") + ":</b> " + proseHTML(gist)
		// In a comment, the command says enough about what it closes.
		needsReading := !c.Automatic || v.depth >= withEvidence
		unfolded := i < mostUnfolded && v.Gate.FailsOn(c.findings[0]) && needsReading
		p.fold(summary, unfolded, func() {
			p.paragraph(prose(rest))
			p.snippet(c.Language, c.Code)
			for _, f := range c.findings {
				v.explain(p, f)
			}
		})
	}
}

func (v view) explain(p *document, f audit.Finding) {
	p.paragraph(sentences(bold(string(f.Rule)+":"), prose(f.Message), prose(f.Explanation), v.consequences(f)))
	if v.depth < withEvidence {
		return
	}
	if f.Proof != nil {
		p.block("diff", requestDiff(f.Proof))
		p.paragraph(fmt.Sprintf("Expected %s; got %s.", prose(f.Proof.Expected), prose(f.Proof.Exchange.Reply.Summary())))
	}
	if f.Reproduce != "" {
		p.block("sh", "# To see it again\n"+f.Reproduce)
	}
}

func (v view) consequences(cause audit.Finding) string {
	folded := mapped(foldedUnder(v.Report, cause), func(f audit.Finding) string {
		return fmt.Sprintf("%s (%s: %s)", ruleLink(f.Rule), f.Severity, prose(f.Title))
	})
	if len(folded) == 0 {
		return ""
	}
	return "It also causes " + series(folded, "and") + "."
}

// requestDiff marks what was changed, so that GitHub colours it.
func requestDiff(proof *rules.Proof) string {
	var lines []string
	for _, line := range requestLines(proof) {
		switch {
		case line.absent:
			lines = append(lines, "- "+line.text)
		case line.changed:
			lines = append(lines, "+ "+line.text)
		default:
			lines = append(lines, "  "+line.text)
		}
	}
	return strings.Join(lines, "\n")
}

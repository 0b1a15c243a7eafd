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

// CallsForChange reports whether a finding is neither a consequence of another nor mere information.
func CallsForChange(r *audit.Report, f audit.Finding) bool {
	return f.OpensAlert() || f.FoldedInto == "" && r.Gate.FailsOn(f)
}

func (v view) shown() []audit.Finding {
	return slices.DeleteFunc(slices.Clone(v.Findings), func(f audit.Finding) bool { return !CallsForChange(v.Report, f) })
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
	return link(text, fmt.Sprintf("%s%s#L%d", c.FilesURL, strings.ReplaceAll(url.PathEscape(at.Path), "%2F", "/"), at.Line))
}

// changes has a fold for each fix, with the findings that it closes.
func (v view) changes(p *document) {
	const mostUnfolded = 2
	var groups [][]audit.Finding
	for _, f := range v.shown() {
		if at := slices.IndexFunc(groups, func(g []audit.Finding) bool { return g[0].Fix == f.Fix }); at >= 0 {
			groups[at] = append(groups[at], f)
		} else {
			groups = append(groups, []audit.Finding{f})
		}
	}
	if len(groups) > 0 {
		p.paragraph("### What to change")
	}
	unfolded := 0
	for _, group := range groups {
		var ids []string
		fails := false
		for _, f := range group {
			ids, fails = append(ids, string(f.Rule)), fails || v.Gate.FailsOn(f)
		}
		if fails {
			unfolded++
		}
		fix := group[0].Fix
		gist, rest := firstSentence(fix.Advice)
		p.fold("<b>"+strings.Join(ids, ", ")+":</b> "+proseHTML(gist), fails && unfolded <= mostUnfolded, func() {
			p.paragraph(prose(rest))
			p.block(fix.Language, fix.Code)
			for _, f := range group {
				v.explain(p, f)
			}
		})
	}
}

func firstSentence(text string) (first, rest string) {
	inCode := false
	for i, r := range text {
		if inCode = inCode != (r == '`'); !inCode && strings.HasPrefix(text[i:], ". ") {
			return text[:i+1], text[i+2:]
		}
	}
	return text, ""
}

// tokenInLog quotes a line of the server's log, which is likely to hold other secrets too.
const tokenInLog rules.ID = "AUTH09"

func (v view) explain(p *document, f audit.Finding) {
	if f.Rule == tokenInLog && v.depth < withEvidence {
		f.Message = f.Title + "; the job summary shows where."
	}
	sentences := []string{"**" + string(f.Rule) + ":**", prose(f.Message), prose(f.Explanation)}
	var consequences []string
	for _, folded := range foldedUnder(v.Report, f) {
		consequences = append(consequences, fmt.Sprintf("%s (%s: %s)", ruleLink(folded.Rule), folded.Severity, prose(folded.Title)))
	}
	if consequences != nil {
		sentences = append(sentences, "It also causes "+strings.Join(consequences, " and ")+".")
	}
	p.paragraph(strings.Join(slices.DeleteFunc(sentences, func(s string) bool { return s == "" }), " "))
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

package report

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/internal/version"
	"github.com/rampart/rampart/sarif"
)

// Tool is the name that code scanning knows rampart by.
const Tool = "rampart"

const projectURL = "https://github.com/rampart/rampart"

// Category is the name under which GitHub keeps the results of the user's category, which may be empty.
func Category(category string) string { return strings.TrimSuffix(Tool+"/"+category, "/") }

// SARIF renders the findings that open alerts. It refuses an undecided audit, whose silence would close real ones.
func SARIF(r *audit.Report, category string) ([]byte, error) {
	if !r.Gate.Decided {
		return nil, errors.New("an incomplete audit has no SARIF")
	}
	log := sarif.Log{
		Tool:     sarif.Tool{Name: Tool, Version: version.String(), URL: projectURL},
		Category: Category(category),
	}
	fixes := map[rules.ID]audit.Fix{}
	for _, f := range r.Findings {
		if !f.OpensAlert() {
			continue
		}
		fixes[f.Rule] = f.Fix
		// Code scanning needs a file for every result, and accepts one that does not exist.
		at := cmp.Or(f.Location, capture.Location{Path: ".rampart.yml"})
		// A rule fires once, so it is the alert's whole identity: ports, routes and lines may all change.
		log.Results = append(log.Results, sarif.Result{
			RuleID: string(f.Rule), Message: alertMessage(r, f), Path: at.Path, Line: max(1, at.Line),
		})
	}
	for _, rule := range checks.Catalog() {
		if rule.Severity > rules.Info {
			log.Rules = append(log.Rules, sarifRule(rule, cmp.Or(fixes[rule.ID], audit.Fix{Advice: rule.Fix})))
		}
	}
	return log.Encode()
}

// AlertText is all that an annotation says of a finding, as plain text.
func AlertText(r *audit.Report, f audit.Finding) string {
	return whatWasFound(r, f) + "\n" + howToFix(f)
}

// alertMessage is [AlertText] for code scanning, which reads it as Markdown and then drops the backticks.
// So code alone does not protect a server's text. The advice quotes none, and stays fit to copy.
func alertMessage(r *audit.Report, f audit.Finding) string {
	return unlinker.Replace(whatWasFound(r, f)) + "\n" + howToFix(f)
}

// unlinker puts a zero-width space into all that could become a tag, a link or a notification.
var unlinker = strings.NewReplacer(
	"<", "<\u200b", "&", "&\u200b", "@", "@\u200b", "#", "#\u200b", "://", ":\u200b//", "www.", "www\u200b.",
)

func whatWasFound(r *audit.Report, f audit.Finding) string {
	paragraphs := nonEmpty(f.Message, f.Explanation)
	for _, folded := range foldedUnder(r, f) {
		paragraphs = append(paragraphs, fmt.Sprintf("It also causes %s (%s): %s.", folded.Rule, folded.Severity, folded.Title))
	}
	return strings.Join(mapped(paragraphs, proseLine), "\n")
}

func howToFix(f audit.Finding) string { return proseLine("Fix: " + f.Fix.Advice) }

func ruleURL(id rules.ID) string {
	ref := cmp.Or(version.Release(), "main")
	return fmt.Sprintf("%s/blob/%s/docs/rules.md#%s", projectURL, ref, strings.ToLower(string(id)))
}

func sarifRule(rule rules.Rule, fix audit.Fix) sarif.Rule {
	var help document
	help.paragraph(prose(rule.Why))
	help.paragraph("**Fix:** " + prose(fix.Advice))
	help.block(fix.Language, fix.Code)
	if len(rule.Advisories) > 0 {
		help.paragraph("Published defects of this kind: " + prose(strings.Join(rule.Advisories, ", ")) + ".")
	}
	described := sarif.Rule{
		ID:           string(rule.ID),
		Title:        rule.Title,
		Description:  rule.Why,
		Help:         strings.TrimSpace(rule.Why + "\n\nFix: " + fix.Advice + "\n\n" + fix.Code),
		HelpMarkdown: help.String(),
		HelpURL:      ruleURL(rule.ID),
		Severity: map[rules.Severity]sarif.Severity{
			rules.Low: sarif.Low, rules.Medium: sarif.Medium, rules.High: sarif.High, rules.Critical: sarif.Critical,
		}[rule.Severity],
		Tags: []string{"mcp"},
	}
	if rule.CWE != 0 {
		described.CWEs = []int{rule.CWE}
	}
	return described
}

package report

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/test/githubtest"
)

// reportFiring returns a report in which the given rules fire and all others pass.
func reportFiring(ids ...rules.ID) *audit.Report {
	r := &audit.Report{
		Score: new(100), Grade: new(audit.Grade("A")), Passed: true,
		Reach: rules.Reach{Rebinding: rules.Closed, CORS: rules.Closed, BlindPOST: rules.Closed},
		Rules: map[rules.ID]audit.Outcome{}, Gate: audit.Gate{FailOn: rules.High, Decided: true},
		Tested: audit.Tested{Deployment: capture.Local, Name: "Dockerfile"},
	}
	for _, rule := range checks.Catalog() {
		r.Rules[rule.ID] = audit.Outcome{Status: rules.Pass}
		if !slices.Contains(ids, rule.ID) {
			continue
		}
		r.Rules[rule.ID] = audit.Outcome{Status: rules.Fail}
		f := audit.Finding{Rule: rule.ID, Severity: rule.Severity, Title: rule.Title, Message: "It was served.", Fix: audit.Fix{Advice: rule.Fix}}
		if len(rule.FoldsInto) > 0 && slices.Contains(ids, rule.FoldsInto[0]) {
			f.FoldedInto = rule.FoldsInto[0]
		}
		r.Findings = append(r.Findings, f)
		if rule.Severity >= rules.High {
			r.Passed, r.Gate.Failures = false, []string{"a high finding"}
		}
	}
	return r
}

// reportQuoting has text wherever a server, its build or a pull request has a say.
func reportQuoting(text string, ids ...rules.ID) *audit.Report {
	r := reportFiring(ids...)
	quoted := "It said " + inert.Quote(text) + inert.Quote(text) + "."
	place := capture.Place{Address: text, Route: text, Host: text, Era: capture.Streamable}
	for i := range r.Findings {
		f := &r.Findings[i]
		f.Message, f.Explanation, f.Reproduce = quoted, quoted, "curl "+inert.Shell(text)
		f.Location = capture.Location{Path: strings.NewReplacer("/", "", "\xff", "").Replace(text), Line: 1}
		f.Fix = audit.Fix{Advice: quoted + string(f.Rule), Code: text, Language: "go"}
		f.Proof = &rules.Proof{Place: place, Expected: quoted, Exchange: capture.Exchange{
			Request: capture.Request{Method: "POST", Target: text, Header: capture.Header{"Mcp-Session-Id: " + text}, Body: text},
		}}
		r.Gate.Ignores = append(r.Gate.Ignores, audit.Ignore{Rule: f.Rule, Reason: text})
	}
	r.Ignored, r.Notes, r.Incomplete = r.Findings, []string{quoted}, []string{quoted}
	r.Rules["SESS01"] = audit.Outcome{Status: rules.Inconclusive, Reason: quoted}
	r.Tested = audit.Tested{Name: text, SDK: text, Command: []string{text}, Listeners: []string{text}, Places: []capture.Place{place}, Log: []string{text}}
	return r
}

func wantText(t *testing.T, markdown string, parts ...string) {
	t.Helper()
	githubtest.WantText(t, githubtest.Render(markdown).Text, parts...)
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	for _, text := range append(githubtest.Mischief(), strings.Join(githubtest.Mischief(), ""), strings.Repeat("`pwned ", 2000)) {
		r := reportQuoting(text, "RBND01", "RBND04", "VER01")
		c := Context{FilesURL: "https://github.com/o/r/blob/1/", Commit: text, Base: &Base{Branch: text}}
		for name, markdown := range map[string]string{"summary": Summary(r, c), "comment": Comment(r, c), "unfinished": Unfinished(text, c)} {
			if err := githubtest.CheckMarkdown(markdown); err != nil {
				t.Errorf("%s of %.60q: %v", name, text, err)
			}
		}
		if githubtest.CheckMarkdown(text) == nil && !strings.HasPrefix(text, "`") && !strings.HasPrefix(text, "\n`") {
			t.Errorf("the check passes %.60q as it stands", text)
		}
		if !strings.Contains(Summary(r, c), "pwned") {
			t.Errorf("%.60q is not shown at all", text)
		}
	}
}

func TestOurOwnProseNotifiesNobody(t *testing.T) {
	markdown := prose("Upgrade @scope/sdk, see #12, <token>, *a_b_* and https://pwned.example.")
	rendered := githubtest.Render(markdown)
	if len(rendered.Links) > 0 || strings.Contains(rendered.Text, "@scope") || strings.Contains(rendered.Text, "#12") {
		t.Errorf("%s gives %+v", markdown, rendered)
	}
	wantText(t, markdown, "<token>, *a_b_*")
}

func TestACommentFitsAndStillListsEveryIgnore(t *testing.T) {
	var ids []rules.ID
	for _, rule := range checks.Catalog() {
		ids = append(ids, rule.ID)
	}
	for _, text := range []string{strings.Repeat("\x01<", 2000), strings.Repeat("é", 150)} {
		r := reportQuoting(text, ids...)
		c := Context{FilesURL: "https://github.com/o/r/blob/1/"}
		comment := Comment(r, c)
		if len(comment) > maxComment || len(Summary(r, c)) > maxSummary {
			t.Errorf("the comment has %d bytes and the summary %d", len(comment), len(Summary(r, c)))
		}
		if got := strings.Count(comment, " is ignored"); got != len(r.Gate.Ignores) {
			t.Errorf("%d of %d ignores are listed", got, len(r.Gate.Ignores))
		}
		wantText(t, comment, "Shortened to fit")
	}
}

func TestACleanCommentIsShort(t *testing.T) {
	comment := Comment(reportFiring("RBND05"), Context{})
	wantText(t, comment, "✅", "Grade A, 100/100", "No web page gets through", "!RBND05", "!relax")
	if lines := strings.Count(strings.TrimSpace(comment), "\n\n") + 1; lines > 3 {
		t.Errorf("%d paragraphs:\n%s", lines, comment)
	}
}

func TestChangeAgainstTheBase(t *testing.T) {
	r := reportFiring("RBND01", "RBND04", "VER01", "SESS06")
	r.Rules["XPORT03"] = audit.Outcome{Status: rules.Skipped}
	r.Ignored = r.Findings[2:3]
	r.Findings = slices.Concat(r.Findings[:2], r.Findings[3:])
	base := &Base{Branch: "main", Alerts: []rules.ID{"VER01", "CONF01", "RBND04", "SESS06", "XPORT03"}}

	// RBND04 is folded now, SESS06 ignored and XPORT03 skipped: none of them was fixed.
	wantText(t, Comment(r, Context{Base: base}), "Against main: 1 new, 1 fixed, 1 unchanged.", "undecided this time: XPORT03.", "fixed CONF01")
	wantText(t, Comment(r, Context{}), "!Against", "!New", "!fixed")
	wantText(t, Comment(r, Context{Earlier: []rules.ID{"RBND01", "RBND02"}}), "1 fixed since an earlier run", "fixed RBND02")
}

func TestWhatRelaxesTheCheckIsInPlainSight(t *testing.T) {
	r := reportFiring()
	r.Reach.Rebinding, r.Tested.Deployment = rules.Open, capture.Public
	r.Ignored = reportFiring("RBND02").Findings
	r.Gate = audit.Gate{FailOn: rules.None, AllowIncomplete: true, Baseline: true, Passthrough: true, Ignores: []audit.Ignore{
		{Rule: "RBND02", Reason: "trust me", Until: time.Date(2030, 6, 30, 0, 0, 0, 0, time.UTC)},
		{Rule: "VER01", Reason: "stale"},
	}}
	visible, _, _ := strings.Cut(Comment(r, Context{}), "<details")
	wantText(t, visible, "!✅", "A web page can get through", "fail-on: none", "allow-incomplete", "baseline", "token-passthrough",
		"deployment: public", "is ignored until 2030-06-30: trust me", "VER01 is ignored: stale. That has no effect now.")
}

func TestACommentHoldsNoLogOrCommand(t *testing.T) {
	r := reportFiring("AUTH09")
	r.Findings[0].Message = "The log has `token=<token> key=in-the-finding`."
	r.Tested.Log, r.Tested.Command = []string{"key=in-the-log"}, []string{"--key=in-the-command"}
	wantText(t, Summary(r, Context{}), "in-the-log", "in-the-command", "in-the-finding")
	wantText(t, Comment(r, Context{}), "AUTH09", "!in-the-")
}

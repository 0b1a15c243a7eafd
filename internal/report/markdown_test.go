package report

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/test/githubtest"
)

func wantText(t *testing.T, markdown string, parts ...string) {
	t.Helper()
	githubtest.WantText(t, githubtest.Render(markdown).Text, parts...)
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	long := []string{strings.Join(githubtest.Mischief(), ""), strings.Repeat("`pwned ", 2000)}
	for _, text := range append(githubtest.Mischief(), long...) {
		r := reportQuoting(text, "RBND01", "RBND04", "VER01")
		c := Context{FilesURL: "https://github.com/o/r/blob/1/", Commit: text, Base: &Base{Branch: text}}
		pages := map[string]string{"summary": Summary(r, c), "comment": Comment(r, c), "unfinished": Unfinished(text, c)}
		for name, markdown := range pages {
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
	for _, text := range []string{strings.Repeat("\x01<", 2000), strings.Repeat("é", 150)} {
		r := reportQuoting(text, everyRule()...)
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
	r.Reach.CORS, r.Tested.Deployment = rules.Open, capture.Public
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
	r.Tested.Log, r.Tested.Command = []string{"key=in-the-log"}, []string{"--key=in-the-command"}
	wantText(t, Summary(r, Context{}), "in-the-log", "in-the-command")
	wantText(t, Comment(r, Context{}), "AUTH09", "!in-the-")
}

func TestTheRedBoxLeadsWithWhyTheCheckFailed(t *testing.T) {
	_, box, _ := strings.Cut(Comment(reportFiring("SESS01"), Context{}), "[!CAUTION]\n")
	if !strings.HasPrefix(box, "> **Failed on 1 high finding") {
		t.Errorf("the box begins with %s", box)
	}
}

func TestTheConfigurationFileIsInPlainSight(t *testing.T) {
	for _, padding := range []string{"A=b", strings.Repeat("界", 2000)} {
		r := reportFiring()
		r.Tested.Config = &audit.Config{File: "api/.rampart.yml"}
		for _, option := range []string{"build-args", "env", "files", "path"} {
			items := slices.Repeat([]capture.Setting{{Option: option, Value: padding}}, 100)
			r.Tested.Config.Settings = append(r.Tested.Config.Settings, items...)
		}
		r.Tested.Config.Settings = append(r.Tested.Config.Settings, capture.Setting{Option: "image", Value: "decoy"})
		comment := Comment(r, Context{})
		if len(comment) > maxComment {
			t.Errorf("the comment has %d bytes", len(comment))
		}
		wantText(t, comment, "api/.rampart.yml", "image: decoy", " more")
		githubtest.WantText(t, comment, "!<details")
	}
}

func TestWhatWasNotTriedIsNotSaidNotToApply(t *testing.T) {
	r := reportFiring()
	r.Rules["AUTH01"] = audit.Outcome{Status: rules.Skipped, Reason: "no token was given", Needs: "token"}
	r.Rules["SESS01"] = audit.Outcome{Status: rules.Inconclusive, Reason: "it timed out"}
	r.Rules["XPORT05"] = audit.Outcome{Status: rules.Skipped, Reason: "there is no TLS"}
	before, inapplicable, _ := strings.Cut(Summary(r, Context{}), "do not apply")
	wantText(t, before, "1 undecided, 1 not tried, 1 not applicable", "!XPORT05",
		"could not be decided SESS01: it timed out", "not tried AUTH01: no token was given; needs token")
	wantText(t, inapplicable, "XPORT05", "!AUTH01", "!SESS01")
}

func TestALongFileIsShownOnceWholeAndFolded(t *testing.T) {
	file := strings.Repeat("check(host, origin) // a line of an ordinary length\n", 100) + "the end"
	r := reportFiring("RBND01", "RBND02", "CORS05")
	for i := range r.Findings {
		r.Findings[i].Fix.Code = file
	}
	comment := Comment(r, Context{})
	wantText(t, comment, "The code (101 lines)", "The code is above, under RBND01.")
	for _, out := range []string{comment, printed(t, Text, r)} {
		if n := strings.Count(out, "the end"); n != 1 {
			t.Errorf("the file is shown %d times in:\n%s", n, out)
		}
	}
}

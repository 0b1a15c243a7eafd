package report

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	gosarif "github.com/owenrumney/go-sarif/v2/sarif"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/test/githubtest"
)

func checkedSARIF(t *testing.T, r *audit.Report) *gosarif.Run {
	t.Helper()
	data, err := SARIF(r, "api")
	if err == nil {
		err = githubtest.CheckSARIF(data)
	}
	if err != nil {
		t.Fatal(err)
	}
	log, err := gosarif.FromBytes(data)
	if err != nil {
		t.Fatal(err)
	}
	return log.Runs[0]
}

func TestSARIFHasOneResultForEachAlert(t *testing.T) {
	r := reportFiring("RBND01", "RBND04", "RBND05", "VER01")
	r.Findings[0].Fix = audit.Fix{Advice: "Wrap the handler.", Code: "protect(handler)", Language: "go"}
	run := checkedSARIF(t, r)

	var ids []string
	for _, result := range run.Results {
		ids = append(ids, *result.RuleID)
	}
	if !slices.Equal(ids, []string{"RBND01", "VER01"}) || *run.AutomationDetails.ID != "rampart/api/" {
		t.Fatalf("results %v in %s", ids, *run.AutomationDetails.ID)
	}
	if message := *run.Results[0].Message.Text; !strings.Contains(message, "also causes RBND04") {
		t.Errorf("the folded finding is not under its cause: %s", message)
	}
	help := *run.Tool.Driver.Rules[*run.Results[0].RuleIndex].Help.Markdown
	if !strings.Contains(help, "```go\nprotect(handler)\n```") {
		t.Errorf("the help lacks the SDK's fix: %s", help)
	}
}

func TestAnAlertOutlivesEditsAndPorts(t *testing.T) {
	fingerprint := func(line int, address string) any {
		r := reportFiring("RBND02")
		f := &r.Findings[0]
		f.Location = capture.Location{Path: "main.go", Line: line}
		f.Message, f.Places = address, []capture.Place{{Address: address}}
		return checkedSARIF(t, r).Results[0].PartialFingerprints["primaryLocationLineHash"]
	}
	if before, after := fingerprint(3, "127.0.0.1:8000"), fingerprint(40, "172.17.0.2:9000"); before != after {
		t.Errorf("%v became %v", before, after)
	}
}

func TestAnUndecidedAuditHasNoSARIF(t *testing.T) {
	r := reportFiring()
	r.Gate.Decided = false
	if data, err := SARIF(r, ""); err == nil {
		t.Errorf("this would close real alerts: %s", data)
	}
}

func TestAnAlertsMessageLinksAndNotifiesNobody(t *testing.T) {
	notifies := regexp.MustCompile(`@\w|#\d`)
	for _, text := range append(githubtest.Mischief(), "www.pwned.example", "&#64;pwned") {
		r := reportQuoting(text, "RBND01")
		r.Findings[0].Fix.Advice = "Upgrade."
		message := *checkedSARIF(t, r).Results[0].Message.Text
		if err := githubtest.CheckMarkdown(message); err != nil {
			t.Errorf("%q: %v", text, err)
		}
		shown := githubtest.Render(strings.ReplaceAll(message, "`", ""))
		isOneParagraph := strings.Count(shown.HTML, "<") == 2
		if !isOneParagraph || notifies.MatchString(shown.Text) {
			t.Errorf("without its backticks, %q gives %s", text, shown.HTML)
		}
	}
}

func TestSARIFKeepsTextAsText(t *testing.T) {
	linkOrPlaceholder := regexp.MustCompile(`\]\(|[{}\x1b\r]`)
	run := checkedSARIF(t, reportQuoting(strings.Join(githubtest.Mischief(), " "), "RBND01", "RBND04", "VER01"))
	for _, result := range run.Results {
		message := strings.NewReplacer("{{", "", "}}", "").Replace(*result.Message.Text)
		if found := linkOrPlaceholder.FindString(message); found != "" || !strings.Contains(message, "pwned") {
			t.Fatalf("found %q in %s", found, message)
		}
	}
	for _, rule := range run.Tool.Driver.Rules {
		if err := githubtest.CheckMarkdown(*rule.Help.Markdown); err != nil {
			t.Errorf("%s: %v", rule.ID, err)
		}
	}
}

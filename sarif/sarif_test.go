package sarif_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	gosarif "github.com/owenrumney/go-sarif/v2/sarif"

	"github.com/rampart/rampart/sarif"
	"github.com/rampart/rampart/test/githubtest"
)

func sample() sarif.Log {
	return sarif.Log{
		Tool:     sarif.Tool{Name: "lint"},
		Category: "lint/api",
		Rules: []sarif.Rule{
			{ID: "A1", Title: "First", Description: strings.Repeat("é", 2000), Help: "Do.", Severity: sarif.Low, Tags: []string{"security"}},
			{ID: "B2", Title: "Second", Description: "Why.", Help: "Do.", HelpMarkdown: "**Do.**", Severity: sarif.Critical, CWEs: []int{79}},
		},
		Results: []sarif.Result{{RuleID: "B2", Message: "Open.", Path: "src/main.go", Line: 3}},
	}
}

func encode(t *testing.T, log sarif.Log) *gosarif.Run {
	t.Helper()
	data, err := log.Encode()
	if err != nil {
		t.Fatal(err)
	}
	if err := githubtest.CheckSARIF(data); err != nil {
		t.Fatalf("%v\n%s", err, data)
	}
	if again, _ := log.Encode(); !bytes.Equal(data, again) {
		t.Error("two encodings differ")
	}
	decoded, err := gosarif.FromBytes(data)
	if err != nil {
		t.Fatal(err)
	}
	return decoded.Runs[0]
}

func TestWhatCodeScanningReads(t *testing.T) {
	log := sample()
	log.Results[0].Path, log.Results[0].Message = "c:d/a b#?%é.go", "Sent {0} to [here](https://attacker.example) on [::1]."
	run := encode(t, log)
	result := run.Results[0]
	rule := run.Tool.Driver.Rules[*result.RuleIndex]
	got := []string{
		*run.AutomationDetails.ID, rule.ID, *result.Level, fmt.Sprint(rule.Properties),
		*result.Locations[0].PhysicalLocation.ArtifactLocation.URI, *result.Message.Text,
	}
	want := []string{
		"lint/api/", "B2", "error", "map[security-severity:9.5 tags:[external/cwe/cwe-079 security]]",
		"c%3Ad/a%20b%23%3F%25%C3%A9.go", "Sent {{0}} to [here] (https://attacker.example) on [::1].",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestACleanRunHasEmptyResults(t *testing.T) {
	if run := encode(t, sarif.Log{Tool: sarif.Tool{Name: "lint"}}); run.Results == nil || len(run.Results) > 0 {
		t.Errorf("results are %v, want []", run.Results)
	}
}

func TestFingerprints(t *testing.T) {
	log := sample()
	first := log.Results[0]
	fingerprints := func(results ...sarif.Result) []string {
		log.Results = results
		var all []string
		for _, result := range encode(t, log).Results {
			all = append(all, fmt.Sprint(result.PartialFingerprints["primaryLocationLineHash"]))
		}
		return all
	}
	// A change to this value would close and reopen every user's alerts.
	const pinned = "c6157a8d7d4cdd34:1"
	moved := sarif.Result{RuleID: first.RuleID, Message: "Reworded.", Path: first.Path, Line: 90}
	if got := fingerprints(moved); got[0] != pinned || fingerprints(first)[0] != pinned {
		t.Errorf("got %s, want %s wherever the line is", got, pinned)
	}
	other := first
	other.Identity = "other"
	if got := fingerprints(other, first, first); got[1] != pinned || len(slices.Compact(slices.Sorted(slices.Values(got)))) != 3 {
		t.Errorf("results would merge, or depend on their neighbours: %s", got)
	}
}

func TestWhatWouldFailAnUploadIsRefused(t *testing.T) {
	for name, spoil := range map[string]func(*sarif.Log){
		"no tool":       func(l *sarif.Log) { l.Tool.Name = "" },
		"no help":       func(l *sarif.Log) { l.Rules[0].Help = "" },
		"no severity":   func(l *sarif.Log) { l.Rules[0].Severity = 0 },
		"repeated rule": func(l *sarif.Log) { l.Rules[0].ID = "B2" },
		"too many tags": func(l *sarif.Log) { l.Rules[0].Tags = strings.Split("abcdefghijklmnopqrst", "") },
		"unknown rule":  func(l *sarif.Log) { l.Results[0].RuleID = "C3" },
		"no message":    func(l *sarif.Log) { l.Results[0].Message = "" },
		"no line":       func(l *sarif.Log) { l.Results[0].Line = 0 },
		"no path":       func(l *sarif.Log) { l.Results[0].Path = "" },
		"absolute path": func(l *sarif.Log) { l.Results[0].Path = "/etc/hosts" },
		"parent path":   func(l *sarif.Log) { l.Results[0].Path = "../x" },
		"URL":           func(l *sarif.Log) { l.Results[0].Path = "http://localhost/mcp" },
		"too many":      func(l *sarif.Log) { l.Results = slices.Repeat(l.Results, 25001) },
	} {
		log := sample()
		spoil(&log)
		if _, err := log.Encode(); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func TestRuleIDs(t *testing.T) {
	got, err := sarif.RuleIDs([]byte(`{"runs":[{"results":[{"ruleId":"B"},null,{},{"ruleId":"A"},{"ruleId":"B"}]}]}`))
	if err != nil || !slices.Equal(got, []string{"A", "B"}) {
		t.Errorf("got %v, %v", got, err)
	}
	for _, text := range []string{``, `{}`, `{"runs":[null]}`} {
		if _, err := sarif.RuleIDs([]byte(text)); err == nil {
			t.Errorf("%q passes for a clean analysis", text)
		}
	}
}

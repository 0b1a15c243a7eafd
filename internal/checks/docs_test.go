package checks_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rampart/rampart/internal/checks"
	"github.com/rampart/rampart/internal/rules"
)

var update = flag.Bool("update", false, "rewrite the generated part of docs/rules.md")

// Users gate on ids and severities, and code scanning keeps one severity for each id, so none may change.
func TestSeveritiesAreFixed(t *testing.T) {
	got := map[string]string{}
	for _, rule := range checks.Catalog() {
		got[rule.Severity.String()] += " " + string(rule.ID)
		if rule.Title == "" || rule.Why == "" || rule.Fix == "" {
			t.Errorf("%s lacks prose", rule.ID)
		}
	}
	want := map[string]string{
		"critical": " RBND01 RBND02 RBND08 CORS03 AUTH01 AUTH02 OAUTH06 ROUTE01",
		"high":     " RBND03 RBND04 CORS01 CORS02 CORS05 SESS01 SESS02 SESS04 SESS05 SESS09 SESS10 XPORT01 XPORT03 AUTH09 OAUTH01 OAUTH03 OAUTH07 OAUTH08 OAUTH10 ROUTE02 ROUTE04 LIMIT04",
		"medium":   " RBND06 SESS06 SESS07 SESS08 XPORT02 XPORT05 AUTH05 AUTH08 OAUTH02 OAUTH05 OAUTH09 OAUTH11 ROUTE03 ROUTE05 LIMIT01 PARSE03",
		"low":      " RBND07 CORS04 SESS03 XPORT04 XPORT06 AUTH04 AUTH06 AUTH07 AUTH10 AUTH11 AUTH12 AUTH13 OAUTH04 OAUTH12 LIMIT02 LIMIT03 PARSE01 PARSE02 VER01 VER02 CONF01 CONF02 CONF03",
		"info":     " RBND05 CORS06 AUTH03 SDK01",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestDocsAreCurrent(t *testing.T) {
	const page, marker = "../../docs/rules.md", "<!-- The rest is generated: go test ./internal/checks -run Docs -update -->\n"
	var index, sections strings.Builder
	fired := examples(t)
	for _, rule := range checks.Catalog() {
		fmt.Fprintf(&index, "| [%s](#%s) | %s | %s |\n", rule.ID, strings.ToLower(string(rule.ID)), rule.Severity, rule.Title)
		fmt.Fprintf(&sections, "\n### %s\n\n**%s** (%s", rule.ID, rule.Title, rule.Severity)
		if rule.CWE != 0 {
			fmt.Fprintf(&sections, ", CWE-%d", rule.CWE)
		}
		for _, cause := range rule.FoldsInto {
			fmt.Fprintf(&sections, ", folds into %s", cause)
		}
		if fired[rule.ID].Status != rules.Fail {
			t.Errorf("no flaw fires %s", rule.ID)
		}
		fmt.Fprintf(&sections, ")\n\n%s\n\n%s\nFix: %s\n", rule.Why, example(fired[rule.ID]), rule.Fix)
		if rule.Advisories != nil {
			fmt.Fprintf(&sections, "\nPublished defects of this kind: %s.\n", strings.Join(rule.Advisories, ", "))
		}
	}
	old, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	introduction, _, _ := strings.Cut(string(old), marker)
	current := introduction + marker + "\n## Catalog\n\n| Rule | Severity | Finding |\n|---|---|---|\n" + index.String() + sections.String()
	if *update {
		if err := os.WriteFile(page, []byte(current), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(string(old), current); diff != "" {
		t.Errorf("%s is out of date; run with -update:\n%s", page, diff)
	}
}

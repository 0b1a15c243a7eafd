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

func TestDocsAreCurrent(t *testing.T) {
	t.Parallel()
	const (
		page    = "../../docs/rules.md"
		marker  = "<!-- The rest is generated: go test ./internal/checks -run Docs -update -->\n"
		heading = "\n## Catalog\n\n| Rule | Severity | Finding |\n|---|---|---|\n"
	)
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
		v := fired[rule.ID]
		if v.Status != rules.Fail || !v.Hits.Any() && v.Proof == nil && rule.Requires != rules.Nothing {
			t.Errorf("no flaw fires %s with an exchange to show", rule.ID)
		}
		fmt.Fprintf(&sections, ")\n\n%s\n\n%s\nFix: %s\n", rule.Why, example(rule, v), rule.Fix)
		if rule.Advisories != nil {
			fmt.Fprintf(&sections, "\nPublished defects of this kind: %s.\n", strings.Join(rule.Advisories, ", "))
		}
	}
	old, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	introduction, _, _ := strings.Cut(string(old), marker)
	current := introduction + marker + heading + index.String() + sections.String()
	if *update {
		if err := os.WriteFile(page, []byte(current), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(string(old), current); diff != "" {
		t.Errorf("%s is out of date; run with -update:\n%s", page, diff)
	}
}

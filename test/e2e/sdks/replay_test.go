package sdks

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/test/testbed"
)

func TestRecordedCaptures(t *testing.T) {
	for _, f := range testbed.All() {
		t.Run(f.Name, func(t *testing.T) { wantExpected(t, f, replay(t, f.Name)) })
	}
}

// The table lists every finding, so it also holds the rules that no expectation names.
func TestAccuracyTableIsCurrent(t *testing.T) {
	const page, begin, end = "../../../docs/accuracy.md", "<!-- table -->\n", "<!-- end of table -->\n"
	table := "| Server | Grade | A page gets in by | Expected, and found | Expected absent, and absent | Also found |\n|---|---|---|---|--:|---|\n"
	row := func(name string, r *audit.Report, expected testbed.Expectation) {
		if r.Grade == nil {
			t.Fatalf("%s: %q", name, r.Incomplete)
		}
		found := slices.DeleteFunc(fired(r), func(id string) bool { return id == "RBND05" })
		among := func(ids []string, wanted bool) []string {
			return slices.DeleteFunc(slices.Clone(found), func(id string) bool { return slices.Contains(ids, id) != wanted })
		}
		var ways []string
		for way, open := range map[string]bool{"rebinding": r.Reach.Rebinding == "open", "CORS": r.Reach.CORS == "open", "blind POST": r.Reach.BlindPOST == "open"} {
			if open {
				ways = append(ways, way)
			}
		}
		slices.Sort(ways)
		table += fmt.Sprintf("| `%s` | %s %d | %s | %s | %d | %s |\n", name, *r.Grade, *r.Score, strings.Join(ways, ", "),
			strings.Join(among(expected.Must, true), " "), len(expected.MustNot)-len(among(expected.MustNot, true)), strings.Join(among(expected.Must, false), " "))
	}
	for _, f := range testbed.All() {
		expected, err := f.Expected()
		if err != nil {
			t.Fatal(err)
		}
		row(f.Name, replay(t, f.Name), expected)
	}
	row(behindNginx, replay(t, behindNginx), testbed.Expectation{})

	old, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(string(old), begin)
	_, after, _ := strings.Cut(rest, end)
	current := before + begin + table + end + after
	if *update {
		if err := os.WriteFile(page, []byte(current), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(string(old), current); diff != "" {
		t.Errorf("the findings differ from the docs; if they are right, run with -update:\n%s", diff)
	}
}

package sdks

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/test/testbed"
)

func TestRecordedCaptures(t *testing.T) {
	for _, f := range testbed.All() {
		t.Run(f.Name, func(t *testing.T) { wantExpected(t, f, replay(t, f.Name)) })
	}
}

func tableRow(t *testing.T, name string, expected testbed.Expectation) string {
	r := replay(t, name)
	if r.Grade == nil {
		t.Fatalf("%s: %q", name, r.Incomplete)
	}
	var ways, foundAsExpected, alsoFound []string
	for way, access := range map[string]rules.Access{
		"rebinding": r.Reach.Rebinding, "CORS": r.Reach.CORS, "blind POST": r.Reach.BlindPOST,
	} {
		if access == rules.Open {
			ways = append(ways, way)
		}
	}
	slices.Sort(ways)
	absent := len(expected.MustNot)
	for _, id := range fired(r) {
		if slices.Contains(expected.MustNot, id) {
			absent--
		}
		if slices.Contains(expected.Must, id) {
			foundAsExpected = append(foundAsExpected, id)
		} else if id != "RBND05" {
			alsoFound = append(alsoFound, id)
		}
	}
	return fmt.Sprintf("| `%s` | %s %d | %s | %s | %d | %s |\n", name, *r.Grade, *r.Score, strings.Join(ways, ", "),
		strings.Join(foundAsExpected, " "), absent, strings.Join(alsoFound, " "))
}

// The table lists every finding, so it also holds the rules that no expectation names.
func TestAccuracyTableIsCurrent(t *testing.T) {
	const page, begin, end = "../../../docs/accuracy.md", "<!-- table -->\n", "<!-- end of table -->\n"
	rows := []string{
		"| Server | Grade | A page gets in by | Expected, and found | Expected absent, and absent | Also found |\n",
		"|---|---|---|---|--:|---|\n",
	}
	for _, f := range testbed.All() {
		expected, err := f.Expected()
		if err != nil {
			t.Fatal(err)
		}
		rows = append(rows, tableRow(t, f.Name, expected))
	}
	rows = append(rows, tableRow(t, behindNginx, testbed.Expectation{}))

	old, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, _ := strings.Cut(string(old), begin)
	_, after, _ := strings.Cut(rest, end)
	current := before + begin + strings.Join(rows, "") + end + after
	if *update {
		if err := os.WriteFile(page, []byte(current), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(string(old), current); diff != "" {
		t.Errorf("the findings differ from the docs; if they are right, run with -update:\n%s", diff)
	}
}

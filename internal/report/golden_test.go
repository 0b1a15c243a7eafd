package report

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rampart/rampart/internal/audit"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// Each folder of testdata holds a frozen report.json, so that a new rule changes none of the files beside it.
func TestGoldenFiles(t *testing.T) {
	page := Context{
		Commit:    "3f9c2ab0c0ffee",
		FilesURL:  "https://github.com/o/r/blob/3f9c2ab/",
		LogURL:    "https://github.com/o/r/actions/runs/1",
		AlertsURL: "https://github.com/o/r/security/code-scanning",
		Base:      &Base{Branch: "main"},
	}
	reports, err := filepath.Glob("testdata/*/report.json")
	if err != nil || len(reports) == 0 {
		t.Fatalf("no reports: %v", err)
	}
	for _, path := range reports {
		r, err := audit.ReadReport(strings.NewReader(read(t, path)))
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		for name, got := range map[string]string{
			"terminal.txt": printed(t, Brief, r),
			"verbose.txt":  printed(t, Text, r),
			"summary.md":   Summary(r, page),
			"comment.md":   Comment(r, page),
		} {
			wantGolden(t, filepath.Join(filepath.Dir(path), name), got)
		}
	}
}

func wantGolden(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(read(t, path), got); diff != "" {
		t.Errorf("%s differs; if that is meant, run `go test ./internal/report -update`:\n%s", path, diff)
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

package options

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the generated parts of action.yml and docs/options.md")

func TestActionInputsAreCurrent(t *testing.T) {
	var inputs strings.Builder
	for opt := range optionsOf(action) {
		fmt.Fprintf(&inputs, "  %s:\n    description: %q\n", opt.name, describe(opt, " One a line."))
		if opt.name == "github-token" {
			inputs.WriteString("    default: ${{ github.token }}\n")
		}
	}
	checkGenerated(t, "../../action.yml", "\ninputs:\n", "\noutputs:\n", inputs.String())
}

func TestDocsAreCurrent(t *testing.T) {
	var docs strings.Builder
	var heading group
	for _, opt := range declared() {
		if opt.group != heading {
			heading = opt.group
			fmt.Fprintf(&docs, "\n## %s\n\n| Option | Value | Meaning | In the file |\n|---|---|---|---|\n", heading)
		}
		value, meaning, inFile := "`"+strings.Trim(opt.value, "'")+"`", describe(opt, " A list."), "yes"
		if opt.value == "" {
			value = "`true`, `false`"
		}
		if opt.commands == action {
			meaning += " Action only."
		}
		if opt.fileFor == 0 {
			inFile = "no"
		}
		fmt.Fprintf(&docs, "| `%s` | %s | %s | %s |\n", opt.name, value, meaning, inFile)
	}
	checkGenerated(t, "../../docs/options.md", "-update -->\n", "<!-- End", docs.String()+"\n")
}

func describe(opt option, ifList string) string {
	text := opt.help + "."
	if opt.list && opt.name != "args" {
		text += ifList
	}
	if opt.preset != "" {
		text += " Default `" + opt.preset + "`."
	}
	if opt.env != "" {
		text += " Also read from `" + opt.env + "`."
	}
	return text
}

func checkGenerated(t *testing.T, path, start, end, want string) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	before, rest, hasStart := strings.Cut(strings.ReplaceAll(string(data), "\r\n", "\n"), start)
	got, after, hasEnd := strings.Cut(rest, end)
	if !hasStart || !hasEnd {
		t.Fatalf("%s lacks %q or %q", path, start, end)
	}
	if *update {
		if err := os.WriteFile(path, []byte(before+start+want+end+after), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s is out of date; run go test ./internal/options -update\n%s", path, diff)
	}
}

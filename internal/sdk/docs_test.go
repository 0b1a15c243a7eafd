package sdk_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/sdk"
)

var update = flag.Bool("update", false, "rewrite the generated part of docs/sdks.md")

func TestDocsAreCurrent(t *testing.T) {
	const name, divide = "../../docs/sdks.md", "<!-- The rest is written by: go test ./internal/sdk -run Docs -update -->\n"
	data, err := os.ReadFile(name)
	must(t, err)
	written, _, _ := strings.Cut(string(data), divide)
	want := written + divide + generated()
	if *update {
		must(t, os.WriteFile(name, []byte(want), 0o600))
	} else if string(data) != want {
		t.Error("docs/sdks.md is out of date: run go test ./internal/sdk -run Docs -update")
	}
}

func generated() string {
	var out strings.Builder
	out.WriteString("\n## Transports that are recognised\n\n| SDK | Language | Built by |\n|---|---|---|\n")
	for _, s := range sdk.All() {
		var names []string
		for _, m := range s.Markers {
			if m.Role == capture.BuildsTransport {
				names = append(names, "`"+m.Name+"`")
			}
		}
		fmt.Fprintf(&out, "| %s | %s | %s |\n", s.Title, s.Language, strings.Join(slices.Compact(names), ", "))
	}

	out.WriteString("\n## Advisories\n\nSDK01 fires when the version is in one of these ranges.\n\n| Advisory | Package | From | Fixed in | Defect |\n|---|---|---|---|---|\n")
	for _, a := range sdk.AdvisoryRows() {
		fmt.Fprintf(&out, "| %s | `%s` | %s | %s | %s |\n", a[0], a[1], cmp.Or(a[2], "the first"), a[3], a[4])
	}

	out.WriteString("\n## Fixes\n\n### Host and Origin\n\nThe report shows the guard that [`rampart fix`](fix.md) adds. To use it by hand:\n\n")
	out.WriteString("| Server | What to do | Code |\n|---|---|---|\n")
	for _, s := range sdk.Snippets() {
		if s.Line != "" {
			fmt.Fprintf(&out, "| %s | %s | `%s` |\n", strings.TrimPrefix(s.Name, "Host and Origin, "), s.Where, s.Line)
		}
	}
	for _, s := range sdk.Snippets() {
		if s.Line == "" {
			fmt.Fprintf(&out, "\n### %s\n\nFor %s. %s\n\n```%s\n%s\n```\n",
				s.Name, strings.Join(s.SDKs, ", "), s.Fix, s.Language, s.Code)
		}
	}
	return out.String()
}

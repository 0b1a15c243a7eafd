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
	out.WriteString("\n## What is recognised\n\n| SDK | Language | Transport | CORS | Session ids |\n|---|---|---|---|---|\n")
	for _, s := range sdk.All() {
		fmt.Fprintf(&out, "| %s | %s |", s.Title, s.Language)
		for _, role := range []capture.Role{capture.BuildsTransport, capture.GrantsCORS, capture.IssuesIDs} {
			var names []string
			for _, m := range s.Markers {
				if m.Role == role {
					names = append(names, "`"+m.Name+"`")
				}
			}
			fmt.Fprintf(&out, " %s |", strings.Join(slices.Compact(names), ", "))
		}
		out.WriteString("\n")
	}

	out.WriteString("\n## Advisories\n\nSDK01 fires when the locked version is in one of these ranges.\n\n| Advisory | Package | From | Fixed in | Defect |\n|---|---|---|---|---|\n")
	for _, a := range sdk.AdvisoryRows() {
		fmt.Fprintf(&out, "| %s | `%s` | %s | %s | %s |\n", a[0], a[1], cmp.Or(a[2], "the first"), a[3], a[4])
	}

	out.WriteString("\n## Fixes\n\nIn a snippet, `...` stands for the arguments that are there already.\n")
	for _, s := range sdk.Snippets() {
		var topics []string
		for _, topic := range s.Topics {
			topics = append(topics, string(topic))
		}
		since := ""
		if s.Since != "" {
			since = " " + s.Since + " or later"
		}
		fmt.Fprintf(&out, "\n### %s\n\nFor %s on %s%s.\n\n%s\n\n```%s\n%s\n```\n",
			s.Name, strings.Join(topics, " and "), strings.Join(s.SDKs, " and "), since, s.Fix, s.Language, s.Code)
	}
	return out.String()
}

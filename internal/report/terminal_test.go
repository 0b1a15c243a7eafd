package report

import (
	"io"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/test/githubtest"
)

func printed(t *testing.T, write func(io.Writer, *audit.Report, bool) error, r *audit.Report) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out, r, false); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTheWorstReportStillFitsOneScreen(t *testing.T) {
	const tallScreen = 40
	r := reportFiring(everyRule()...)
	r.Notes = slices.Repeat([]string{"A note."}, 50)
	for i := range 50 {
		r.Tested.Places = append(r.Tested.Places, capture.Place{Route: "/" + strings.Repeat("a", i%10), Era: capture.SSE})
	}
	lines := strings.Split(printed(t, Brief, r), "\n")
	tooWide := func(line string) bool { return utf8.RuneCountInString(line) > screenWidth }
	if len(lines) > tallScreen || slices.ContainsFunc(lines, tooWide) {
		t.Errorf("%d lines:\n%s", len(lines), strings.Join(lines, "\n"))
	}
	verbose := printed(t, Text, r)
	for _, f := range r.Findings {
		githubtest.WantText(t, verbose, string(f.Rule))
	}
}

func TestANewFindingIsNotHiddenBehindTheBaseline(t *testing.T) {
	r := reportFiring(everyRule()...)
	r.Gate.FailOn = r.Findings[slices.IndexFunc(r.Findings, func(f audit.Finding) bool { return f.Rule == "CONF03" })].Severity
	for i := range r.Findings {
		r.Findings[i].Baselined = r.Findings[i].Rule != "CONF03"
	}
	githubtest.WantText(t, printed(t, Brief, r), "low  CONF03", "next  CONF03")
}

func TestAnEndpointIsNamedOnce(t *testing.T) {
	var tested audit.Tested
	for _, address := range []string{"127.0.0.1:80", "172.17.0.2:80"} {
		for _, route := range []string{"/mcp", "/mcp/"} {
			for _, era := range []capture.Era{capture.Streamable, capture.Modern} {
				tested.Places = append(tested.Places, capture.Place{Address: address, Route: route, Era: era})
			}
		}
	}
	want := []string{"`/mcp` at `127.0.0.1:80` and `172.17.0.2:80` (Streamable HTTP, MCP 2026-07-28)"}
	if got := endpoints(tested); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestTheTerminalKeepsTextAsText(t *testing.T) {
	// Padding moves each text across the points at which lines are wrapped.
	for padding := 0; padding < screenWidth/2; padding += 3 {
		for _, text := range githubtest.Mischief() {
			r := reportQuoting(strings.Repeat("x ", padding)+text, "RBND01", "RBND04")
			out := printed(t, Brief, r) + printed(t, Text, r)
			unprintable := strings.ContainsFunc(out, func(c rune) bool { return c != '\n' && !unicode.IsPrint(c) })
			if commands := githubtest.Commands(out); len(commands) > 0 || unprintable || !strings.Contains(out, "pwned") {
				t.Fatalf("%q gives the commands %q in:\n%s", text, commands, out)
			}
		}
	}
}

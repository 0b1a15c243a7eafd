package report

import (
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/test/githubtest"
)

// wantAtFirstSight checks what the terminal and the comment show without --verbose and outside folds.
func wantAtFirstSight(t *testing.T, r *audit.Report, parts ...string) {
	t.Helper()
	comment, _, _ := strings.Cut(Comment(r, Context{}), "<details")
	for _, text := range []string{comment, printed(t, Brief, r)} {
		githubtest.WantText(t, strings.Join(strings.Fields(text), " "), parts...)
	}
}

func TestFixIsOfferedOnlyForWhatItCloses(t *testing.T) {
	wantAtFirstSight(t, reportFiring("RBND01", "RBND02", "RBND04", "SESS01"), "Run `rampart fix` to close RBND01 and RBND02.")
	wantAtFirstSight(t, reportFiring("SESS01"), "!rampart fix")

	r := reportFiring("RBND02")
	r.Tested.Kind = capture.RunningURL
	wantAtFirstSight(t, r, "Run `rampart fix` in the server's repository")
}

func TestAHostedServerIsToldWhatToSet(t *testing.T) {
	r := reportFiring("RBND02")
	wantAtFirstSight(t, r, "!hosted")
	r.Gate.PassesAs = []capture.Deployment{capture.Remote, capture.Public}
	wantAtFirstSight(t, r, "set `deployment: remote`", "!deployment: public")
	r.Gate.PassesAs = []capture.Deployment{capture.Public}
	wantAtFirstSight(t, r, "open to everyone on purpose, set `deployment: public`", "!deployment: remote")
}

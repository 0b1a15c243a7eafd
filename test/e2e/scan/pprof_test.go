//go:build linux

package scan

import (
	"slices"
	"testing"

	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/test/testbed/dockerbed"
)

func TestPprofGivesAwayATokenThatIsAFlag(t *testing.T) {
	t.Parallel()
	program := dockerbed.Program(t, "./test/e2e/scan/testdata/pprof")
	r := local(t, t.TempDir(), program+" -token {token}").start().wait().exits(2)
	if got := r.findings(); !slices.Equal(got, []rules.ID{"ROUTE01", "ROUTE03", "RBND05"}) {
		t.Errorf("found %v", got)
	}
}

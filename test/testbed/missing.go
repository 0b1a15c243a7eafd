package testbed

import (
	"os"
	"testing"
)

// Missing ends a test that lacks something beyond Go: as skipped, or as failed
// when RAMPART_REQUIRE_TESTBED=1 says that everything should be there.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("RAMPART_REQUIRE_TESTBED") == "1" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

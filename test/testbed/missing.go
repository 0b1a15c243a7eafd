// Package testbed runs small servers on the real MCP SDKs, for tests and benchmarks.
// It needs the checkout, and downloads nothing except in [Install].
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

package checks_test

import (
	"net/http/httptest"
	"testing"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/checks"
	ref "github.com/rampart/rampart/internal/refserver"
)

// BenchmarkProbeAndJudge is for profiles. The figures in the docs are of whole processes.
func BenchmarkProbeAndJudge(b *testing.B) {
	for name, policy := range map[string]ref.Policy{"open": open.With(ref.AnyOrigin), "token": locked} {
		b.Run(name, func(b *testing.B) {
			server := httptest.NewServer(ref.New(policy))
			defer server.Close()
			plan := planFor(server, policy)
			plan.Stress = false
			for b.Loop() {
				audit.Judge(checks.Run(b.Context(), plan), audit.Policy{})
			}
		})
	}
}

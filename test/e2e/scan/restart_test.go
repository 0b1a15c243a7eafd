//go:build linux

package scan

import "testing"

func TestALockOutIsGotPastByARestart(t *testing.T) {
	t.Parallel()
	for _, limit := range []string{"-lock-after 10", "-rate-limit 60"} {
		// With port 0, each start has another port.
		server := limit + " -weak exit -token {token} -listen 127.0.0.1:0"
		for kind, scanIt := range map[string]func(*testing.T) *run{
			"process":   func(t *testing.T) *run { return scan(t, "", "--run", fakeServer(t)+" "+server) },
			"container": func(t *testing.T) *run { return scanFake(t, server) },
		} {
			t.Run(kind+" "+limit, func(t *testing.T) {
				t.Parallel()
				r := scanIt(t).exits(0).says("Restarting the server")
				if got := r.capture.Server; r.report.Grade == nil || got.Exit != nil || len(got.Listeners) != 1 {
					t.Errorf("grade %v, exit %v, listeners %v", r.report.Grade, got.Exit, got.Listeners)
				}
			})
		}
	}
}

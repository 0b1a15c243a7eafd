package main

import (
	"fmt"
	"runtime"
	"sync"
	"testing"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/test/testbed"
	"github.com/rampart/rampart/test/testbed/dockerbed"
)

const repeats = 200

// repeatUnderLoad counts the different results of many runs. The rows run at once, and so keep every core busy.
func repeatUnderLoad(results *table) {
	results.columns("Command", "Runs", "Different results")
	var rows sync.WaitGroup
	defer rows.Wait()
	rows.Go(func() {
		results.row("`scan` of `go-sdk-1.9.1-wildcard`", func(t *testing.T) []string {
			scan := scanOf(t, dockerbed.Repository(t, "go-sdk-1.9.1-wildcard"))
			return repeat(t, scan, 2*runtime.NumCPU())
		})
	})
	for _, name := range []string{"go-sdk-1.9.1-sse", "mcp-go-1.10.0"} {
		rows.Go(func() {
			results.row("`probe` of `"+name+"`", func(t *testing.T) []string {
				return repeat(t, rampart(t, t.TempDir(), "probe", testbed.Named(name).Require(t).Serve(t).URL), 1)
			})
		})
	}
}

func repeat(t *testing.T, c command, atOnce int) []string {
	var mu sync.Mutex
	var workers sync.WaitGroup
	seen, runs := map[string]int{}, 0
	for worker := range atOnce {
		workers.Go(func() {
			t.Run(fmt.Sprint("worker ", worker), func(t *testing.T) {
				for n := worker; n < repeats; n += atOnce {
					_, report := c.report(t)
					mu.Lock()
					seen[verdicts(report)]++
					runs++
					mu.Unlock()
				}
			})
		})
	}
	workers.Wait()
	if len(seen) > 1 {
		t.Errorf("the results differ: %v", seen)
	}
	return []string{fmt.Sprint(runs), fmt.Sprint(len(seen))}
}

// verdicts is what must be the same in every report on one server.
func verdicts(report *audit.Report) string {
	statuses := map[string]string{}
	for id, outcome := range report.Rules {
		statuses[string(id)] = fmt.Sprint(outcome.Status)
	}
	return fmt.Sprint(report.Reach, len(report.Tested.Places), statuses)
}

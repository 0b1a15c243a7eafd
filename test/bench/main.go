// Bench times rampart as a whole process, through each interface, beside what it is compared with.
// It needs what .ci/run installs, and GNU time. An argument picks cases by name, as in
//
//	go run ./test/bench Probe
package main

import (
	"os"
	"regexp"
	"testing"
)

func main() {
	pattern := "."
	if len(os.Args) > 1 {
		pattern = os.Args[1]
	}
	// The test bed reports to a testing.TB, so the cases borrow the benchmark runner, once each.
	os.Args = []string{os.Args[0], "-test.bench", pattern, "-test.benchtime", "1x"}
	_ = os.Setenv("RAMPART_REQUIRE_TESTBED", "1")
	testing.Main(regexp.MatchString, nil, []testing.InternalBenchmark{
		{Name: "Probe", F: probeRealServers},
		{Name: "Slow", F: probeSlowServers},
		{Name: "Large", F: probeLargeServer},
		{Name: "Audit", F: auditCaptures},
		{Name: "Scan", F: scanTargets},
		{Name: "Action", F: runAction},
		{Name: "Steady", F: scanUnderLoad},
	}, nil)
}

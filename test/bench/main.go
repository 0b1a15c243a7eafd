// Bench times rampart as a whole process beside what it is compared with, and prints the tables of
// docs/performance.md. It needs what .ci/run installs, and GNU time.
//
//	go run ./test/bench               every part but the optional ones
//	go run ./test/bench probe routes  those parts
//	go run ./test/bench probe/go-sdk  the rows of a part that match
//	go run ./test/bench -help         the names of the parts
package main

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

// A part makes one table.
type part struct {
	name, about string
	measure     func(*table)
	// optional parts run only when named.
	optional bool
	// untimed parts run last and side by side.
	untimed bool
}

var parts = []part{
	{name: "probe", about: "`probe` beside the official rebinding scenario", measure: probeRealServers},
	{name: "slow", about: "`probe` of servers that are slow or large", measure: probeSlowServers},
	{name: "image", about: "`scan --image` beside `docker run -d` and `docker rm -f`", measure: scanImages},
	{name: "dockerfile", about: "`scan` beside `docker build`, run and remove", measure: scanDockerfiles},
	{name: "cache", about: "what two builds leave in BuildKit's cache", measure: growBuildCache},
	{name: "run", about: "`image` with `run` beside `docker cp`, start and remove", measure: copyWorkspaces},
	{name: "targets", about: "`scan` of the other kinds of target", measure: scanOtherTargets},
	{name: "routes", about: "what other routes and ports add", measure: scanRoutes},
	{name: "issuer", about: "what the test issuer adds", measure: scanWithIssuer},
	{name: "search", about: "what the search for settings adds", measure: searchSettings},
	{name: "commands", about: "`init` and `fix` beside one `scan`", measure: initAndFix},
	{name: "action", about: "the action's step beside `scan`", measure: runAction},
	{name: "audit", about: "`audit` of a capture, to SARIF", measure: auditCaptures},
	{name: "cold", about: "the action's image, built with an empty Go cache", measure: buildAction, optional: true},
	{name: "serial", about: "a server that takes one request at a time", measure: probeSerialServer, untimed: true},
	{name: "steady", about: "200 runs each under load", measure: repeatUnderLoad, untimed: true},
}

var otherBinary = flag.String("rampart", "", "measure this `binary` in place of the checkout's, except in the action")

func main() {
	flag.Usage = usage
	flag.Parse()
	rows := map[string]string{}
	for _, argument := range flag.Args() {
		name, pattern, _ := strings.Cut(argument, "/")
		if !slices.ContainsFunc(parts, func(p part) bool { return p.name == name }) {
			usage()
			os.Exit(2)
		}
		rows[name] = pattern
	}

	// The test bed reports to a testing.TB, so each part runs as a test.
	var tests []testing.InternalTest
	for _, p := range parts {
		if pattern, named := rows[p.name]; named || len(rows) == 0 && !p.optional {
			tests = append(tests, testing.InternalTest{Name: p.name, F: func(t *testing.T) { p.run(t, pattern) }})
		}
	}
	_ = os.Setenv("RAMPART_REQUIRE_TESTBED", "1")
	testing.Main(regexp.MatchString, tests, nil, nil)
}

func usage() {
	fmt.Fprintln(os.Stderr, "Usage: go run ./test/bench [-rampart BINARY] [PART[/ROW]]...")
	for _, p := range parts {
		if p.optional {
			p.about += " (only when named)"
		}
		fmt.Fprintf(os.Stderr, "  %-11s %s\n", p.name, p.about)
	}
}

func (p part) run(t *testing.T, rows string) {
	if p.untimed {
		t.Parallel()
	}
	started, result := time.Now(), &table{T: t, wanted: rows}
	t.Cleanup(func() {
		fmt.Printf("<!-- %s: %s (took %.0f s) -->\n\n%s\n", p.name, p.about, time.Since(started).Seconds(), result)
	})
	p.measure(result)
}

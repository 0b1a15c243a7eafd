package audit

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks"
	"github.com/rampart/rampart/internal/rules"
)

func load(t testing.TB, name string) *capture.Capture {
	t.Helper()
	file, err := os.Open(filepath.Join("..", "..", "captures", name+".probe.json"))
	must(t, err)
	defer file.Close()
	c, err := capture.Read(file)
	must(t, err)
	return c
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func ids(findings []Finding) string {
	var all []string
	for _, f := range findings {
		all = append(all, string(f.Rule))
	}
	return strings.Join(all, " ")
}

func mentions(sentences []string, text string) bool {
	return strings.Contains(strings.Join(sentences, " "), text)
}

func TestGrades(t *testing.T) {
	grades := map[int]Grade{100: "A", 90: "A", 89: "B", 75: "B", 74: "C", 60: "C", 59: "D", 40: "D", 39: "F", 0: "F"}
	for points, want := range grades {
		if got := grade(points); got != want {
			t.Errorf("%d is %s, want %s", points, got, want)
		}
	}
}

func TestGate(t *testing.T) {
	c := load(t, "mcp-go-1.10.0") // one high and two medium findings
	for _, test := range []struct {
		policy Policy
		code   int
	}{
		{Policy{FailOn: rules.High}, ExitFailed},
		{Policy{FailOn: rules.Critical}, ExitPassed},
		{Policy{FailOn: rules.None, MinScore: 73}, ExitPassed},
		{Policy{FailOn: rules.None, MinScore: 74}, ExitFailed},
	} {
		if r := Judge(c, test.policy); r.ExitCode() != test.code || *r.Score != 73 {
			t.Errorf("%+v: exit code %d, score %d", test.policy, r.ExitCode(), *r.Score)
		}
	}
}

func TestIgnores(t *testing.T) {
	c, lastDay := load(t, "mcp-go-1.10.0"), time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)
	policy := Policy{FailOn: rules.High, Today: lastDay.Add(23 * time.Hour), Ignores: []Ignore{
		{Rule: "SESS05", Reason: "no state", Until: lastDay}, {Rule: "CORS01", Reason: "stale"},
	}}
	r := Judge(c, policy)
	if !r.Passed || *r.Score != 94 || ids(r.Ignored) != "SESS05 SESS08" || !mentions(r.Notes, "CORS01 matches nothing") {
		t.Errorf("passed %v, score %d, ignored %s, notes %q", r.Passed, *r.Score, ids(r.Ignored), r.Notes)
	}
	policy.Today = lastDay.Add(24 * time.Hour)
	r = Judge(c, policy)
	if r.Passed || r.Ignored != nil || !mentions(r.Notes, "SESS05 ended on 2027-03-01") {
		t.Errorf("after its last day: passed %v, notes %q", r.Passed, r.Notes)
	}
}

func TestBaseline(t *testing.T) {
	for _, test := range []struct {
		before, now string
		passes      bool
	}{
		{"go-sdk-1.3.1", "py-mcp-1.19", true},             // the same findings, on another port
		{"go-sdk-1.3.1", "py-mcp-1.28-direct-sse", false}, // on another route and era
		{"go-sdk-1.3.1-crossorigin", "go-sdk-1.3.1", false},
	} {
		saved, _ := json.Marshal(Judge(load(t, test.before), Policy{}))
		baseline, err := ReadReport(bytes.NewReader(append([]byte("\uFEFF"), saved...)))
		if err != nil {
			t.Fatal(err)
		}
		r := Judge(load(t, test.now), Policy{FailOn: rules.High, Baseline: baseline})
		if r.Passed != test.passes || *r.Grade != "F" {
			t.Errorf("%+v: passed %v, grade %s", test, r.Passed, *r.Grade)
		}
	}
}

// A capture may have been edited, or made by a stranger.
func TestShuffledCapturesAreJudged(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	oneInThree := func(capture.Attempt) bool { return random.IntN(3) == 0 }
	for _, name := range []string{"hardened", "vulnerable", "npm-fastmcp-4.20"} {
		whole := load(t, name)
		for range 60 {
			c := *whole
			c.Endpoints = nil
			for _, e := range whole.Endpoints {
				shuffled := *e
				shuffled.Attempts = slices.DeleteFunc(slices.Clone(e.Attempts), oneInThree)
				pick := func() *capture.Attempt { return &shuffled.Attempts[random.IntN(len(shuffled.Attempts))] }
				for range random.IntN(30) {
					a, b := pick(), pick()
					a.Probe, b.Exchanges, b.Sent = b.Probe, a.Exchanges, a.Sent
				}
				c.Endpoints = append(c.Endpoints, &shuffled)
			}
			if r := Judge(&c, Policy{}); len(r.Rules) != len(checks.Catalog()) || (r.Grade == nil) != (r.Incomplete != nil) {
				t.Fatalf("%s: %+v", name, r)
			}
		}
	}
}

func FuzzCapture(f *testing.F) {
	c := load(f, "vulnerable")
	c.Endpoints[0].Attempts = c.Endpoints[0].Attempts[:6]
	small, _ := json.Marshal(c)
	f.Add(small)
	f.Add(small[:len(small)/2])
	f.Add([]byte(`{"format":1,"taken":"2027-01-01T00:00:00Z","deployment":"local","server":{"kind":"url"},"doors":[{}],"trials":[{"door":{}}],"outage":{}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		c, err := capture.Read(bytes.NewReader(data))
		if err != nil {
			return
		}
		if r := Judge(c, Policy{}); r.Passed && !c.Served() {
			t.Error("passed with no control served")
		}
	})
}

// Package sdks holds rampart against servers on the real SDKs.
package sdks

import (
	"bytes"
	"flag"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks"
	"github.com/rampart/rampart/internal/options"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/internal/scan"
	"github.com/rampart/rampart/test/testbed"
)

var update = flag.Bool("update", false, "record the captures again, and rewrite the accuracy table")

func TestMain(m *testing.M) {
	flag.Parse()
	// A test in a network namespace is another process, which inherits no flags.
	const inherited = "RAMPART_UPDATE_CAPTURES"
	*update = *update || os.Getenv(inherited) != ""
	if *update {
		_ = os.Setenv(inherited, "1")
	}
	m.Run()
}

func capturePath(name string) string {
	return filepath.Join("..", "..", "..", "captures", name+".probe.json")
}

type quiet struct{}

func (quiet) Step(string)               {}
func (quiet) Log(string) io.WriteCloser { return nil }

func TestLive(t *testing.T) {
	for _, f := range testbed.All() {
		if !f.Wildcard() {
			t.Run(f.Name, func(t *testing.T) {
				t.Parallel()
				probeLive(t, f)
			})
		}
	}
}

func TestLiveOnEveryInterface(t *testing.T) {
	fixtures := slices.DeleteFunc(testbed.All(), func(f testbed.Fixture) bool { return !f.Wildcard() })
	testbed.Isolated(t, func(t *testing.T) {
		for _, f := range fixtures {
			t.Run(f.Name, func(t *testing.T) { probeLive(t, f) })
		}
	})
}

// probeLive does `rampart probe URL --stress` in the fixture's repository.
func probeLive(t *testing.T, f testbed.Fixture) {
	build := f.Require(t)
	server := build.Serve(t)
	o := stressed(t, server.URL)
	o.Access.Token = f.Token
	if err := f.WriteSource(o.Workspace); err != nil {
		t.Fatal(err)
	}
	result := run(t, o)
	wantExpected(t, f, result.Report)
	matchRecording(t, f.Name, result, filepath.Dir(build.Installed), build.Dir)
	wantOfficialClientServed(t, f, server)
}

// wantOfficialClientServed shows that the fixture is a working server, and that the probes have left it so.
func wantOfficialClientServed(t *testing.T, f testbed.Fixture, server *testbed.Server) {
	t.Helper()
	var headers []string
	if f.Token != "" {
		headers = append(headers, "Authorization: Bearer "+f.Token)
		_, err := testbed.ListTools(t, server.URL, server.Address.String())
		if err == nil || !strings.Contains(err.Error(), "Unauthorized") {
			t.Errorf("with no token: %v", err)
		}
	}
	tools, err := testbed.ListTools(t, server.URL, server.Address.String(), headers...)
	if !slices.Equal(tools, []string{"echo"}) {
		t.Errorf("tools %v, error %v", tools, err)
	}
}

func stressed(t *testing.T, url string) options.Options {
	return options.Options{
		Workspace: t.TempDir(),
		Target:    options.Target{URL: url},
		Judgement: options.Judgement{FailOn: rules.High, Stress: true},
	}
}

func run(t *testing.T, o options.Options) *scan.Result {
	t.Helper()
	result, err := scan.Run(t.Context(), o, quiet{})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func fired(r *audit.Report) []string {
	var ids []string
	for _, rule := range checks.Catalog() {
		if r.Rules[rule.ID].Status == rules.Fail {
			ids = append(ids, string(rule.ID))
		}
	}
	return ids
}

func wantExpected(t *testing.T, f testbed.Fixture, r *audit.Report) {
	t.Helper()
	expected, err := f.Expected()
	if err != nil {
		t.Fatal(err)
	}
	for _, id := range expected.Must {
		if outcome := r.Rules[rules.ID(id)]; outcome.Status != rules.Fail {
			t.Errorf("missed %s: %v", id, outcome)
		}
	}
	for _, finding := range r.Findings {
		if slices.Contains(expected.MustNot, string(finding.Rule)) {
			t.Errorf("false alarm %s: %s", finding.Rule, finding.Message)
		}
	}
	for id, outcome := range r.Rules {
		if outcome.Status == rules.Inconclusive {
			t.Errorf("%s is inconclusive: %s", id, outcome.Reason)
		}
	}
}

// matchRecording holds a live result to the saved capture, whose every finding has been read against its exchange.
func matchRecording(t *testing.T, name string, live *scan.Result, localFolders ...string) {
	t.Helper()
	if *update {
		data, err := live.Capture.Encode()
		if err != nil {
			t.Fatal(err)
		}
		// Stack traces name the folders that the server was installed in.
		for _, folder := range localFolders {
			data = bytes.ReplaceAll(data, []byte(folder), []byte("/app"))
		}
		if err := os.WriteFile(capturePath(name), data, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if diff := cmp.Diff(fired(replay(t, name)), fired(live.Report)); diff != "" {
		t.Errorf("findings (-recorded +live):\n%s", diff)
	}
}

func replay(t *testing.T, name string) *audit.Report {
	t.Helper()
	file, err := os.Open(capturePath(name))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	c, err := capture.Read(file)
	if err != nil {
		t.Fatal(err)
	}
	return audit.Judge(c, audit.Policy{FailOn: rules.High})
}

package sdk_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/options"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/internal/sdk"
	"github.com/rampart/rampart/internal/source"
	"github.com/rampart/rampart/test/testbed"
)

func TestEverySnippetHasAProof(t *testing.T) {
	for _, s := range sdk.Snippets() {
		if !slices.ContainsFunc(proofs(), func(p proof) bool { return p.snippet == s.Name }) {
			t.Errorf("nothing proves %q", s.Name)
		}
	}
}

// Each server binds every interface, as in a container, and is probed on loopback and on its own address.
func TestSnippetsFixRealServers(t *testing.T) {
	testbed.Isolated(t, func(t *testing.T) {
		for _, p := range proofs() {
			t.Run(p.fixture+" "+p.rule, func(t *testing.T) {
				t.Parallel()
				p.prove(t)
			})
		}
	})
}

func (p proof) prove(t *testing.T) {
	snippets := sdk.Snippets()
	snippet := snippets[slices.IndexFunc(snippets, func(s sdk.Snippet) bool { return s.Name == p.snippet })]
	build := testbed.Named(p.fixture).Require(t)
	repository, text := checkout(t, build.Fixture, append([]edit{{`"127.0.0.1`, `"0.0.0.0`}}, p.spoil...))

	flawed := build.Edited(t, text).Serve(t)
	before := p.judge(t, flawed, repository, "")
	flawed.Stop()
	at := slices.IndexFunc(before.Findings, func(f audit.Finding) bool { return string(f.Rule) == p.rule })
	if at < 0 {
		t.Fatalf("before the fix, %s is %+v", p.rule, before.Rules[rules.ID(p.rule)])
	}
	shown := before.Findings[at]
	t.Logf("%v: %s", shown.Location, shown.Explanation)
	if shown.Fix.Code != snippet.Code {
		t.Fatalf("the report shows another fix: %+v", shown.Fix)
	}

	fixed := build.Edited(t, edited(t, text, p.apply, shown.Fix.Code)).Serve(t)
	hosts := []string{fmt.Sprint("localhost:", fixed.Address.Port())}
	if strings.Contains(snippet.Code, "mcp.example.com") {
		hosts = append(hosts, "mcp.example.com")
	}
	for _, host := range hosts {
		after := p.judge(t, fixed, repository, host)
		for id, now := range after.Rules {
			was := before.Rules[id].Status
			bad := now.Status == rules.Fail || now.Status == rules.Inconclusive
			if bad && (slices.Contains(snippet.Topics, audit.TopicOf(string(id))) || was == rules.Pass) {
				t.Errorf("after the fix, under Host %s, %s went from %s to %+v", host, id, was, now)
			}
		}
		// A session rule is skipped once the server issues no ids.
		if status := after.Rules[rules.ID(p.rule)].Status; status != rules.Pass && !strings.HasPrefix(p.rule, "SESS") {
			t.Errorf("after the fix, under Host %s, %s is %s", host, p.rule, status)
		}
		for _, address := range addresses(fixed) {
			if !slices.ContainsFunc(after.Tested.Places, func(place capture.Place) bool { return place.Address == address }) {
				t.Errorf("no control was served at %s under Host %s", address, host)
			}
			if tools, err := testbed.ListTools(t, "http://"+address+build.Path, host); !slices.Equal(tools, []string{"echo"}) {
				t.Errorf("at %s under Host %s: tools %v, error %v", address, host, tools, err)
			}
		}
	}
	if strings.Contains(snippet.Code, "app.example.com") {
		if _, err := testbed.ListTools(t, fixed.URL, hosts[0], "Origin: https://app.example.com"); err != nil {
			t.Errorf("the page that the snippet names is refused: %v", err)
		}
	}
}

func (p proof) judge(t *testing.T, server *testbed.Server, repository, host string) *audit.Report {
	c := probe.Run(t.Context(), probe.Plan{
		Addresses: addresses(server), Scheme: "http", Host: host,
		Deployment: capture.Local, Stress: p.rule == "LIMIT01", Disposable: true,
	})
	c.Server.Kind = capture.StartedContainer
	// As a URL, the server is tied to the repository only by the name that it gave.
	c.Source = locate(t, repository, options.Target{URL: server.URL}, c)
	return audit.Judge(c, audit.Policy{})
}

func addresses(server *testbed.Server) []string {
	return []string{server.Address.String(), fmt.Sprint(testbed.OwnAddress, ":", server.Address.Port())}
}

func locate(t *testing.T, repository string, target options.Target, c *capture.Capture) capture.Source {
	t.Helper()
	found, err := source.Locate(source.Query{Options: options.Options{Workspace: repository, Target: target}, Capture: c})
	must(t, err)
	return found
}

// checkout writes the fixture as a repository, with edits to its source file, whose text it also returns.
func checkout(t *testing.T, f testbed.Fixture, edits []edit) (dir, text string) {
	t.Helper()
	dir = t.TempDir()
	must(t, f.WriteSource(dir))
	name := filepath.Join(dir, string(f.Runtime()))
	data, err := os.ReadFile(name)
	must(t, err)
	text = edited(t, string(data), edits, "")
	must(t, os.WriteFile(name, []byte(text), 0o600))
	return dir, text
}

func edited(t *testing.T, text string, edits []edit, snippet string) string {
	t.Helper()
	for _, e := range edits {
		if strings.Count(text, e.from) != 1 {
			t.Fatalf("%q is not there exactly once in:\n%s", e.from, text)
		}
		filled := snippet
		if e.to == code && strings.Contains(snippet, "...") {
			opening, closing := "(", ")"
			if strings.Contains(e.from, "{") {
				opening, closing = "{", "}"
			}
			filled = strings.Replace(snippet, "...", e.from[strings.Index(e.from, opening)+1:strings.LastIndex(e.from, closing)], 1)
		}
		text = strings.Replace(text, e.from, strings.Replace(e.to, code, filled, 1), 1)
	}
	return text
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

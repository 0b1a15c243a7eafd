package github

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/sarif"
	"github.com/rampart/rampart/test/githubtest"
)

var (
	mergeSHA = strings.Repeat("a", 40)
	headSHA  = strings.Repeat("b", 40)
	merge    = Commit{"refs/pull/7/merge", mergeSHA}
)

type fixture struct {
	*Client
	fake  *githubtest.API
	waits []time.Duration
}

func start(t *testing.T, state githubtest.State) *fixture {
	t.Helper()
	f := &fixture{fake: githubtest.New(state)}
	server := httptest.NewServer(f.fake)
	t.Cleanup(server.Close)
	owner, repo, _ := strings.Cut(githubtest.Repository, "/")
	run := Run{APIURL: server.URL + githubtest.Prefix, Owner: owner, Repo: repo}
	run.PullRequest = &PullRequest{Number: githubtest.PullRequest}
	var err error
	if f.Client, err = NewClient(run, githubtest.Token); err != nil {
		t.Fatal(err)
	}
	f.sleep = func(_ context.Context, d time.Duration) error { f.waits = append(f.waits, d); return nil }
	return f
}

func (f *fixture) upload(t *testing.T) error {
	t.Helper()
	log, err := sarif.Log{Tool: sarif.Tool{Name: "rampart"}, Category: "rampart"}.Encode()
	if err != nil {
		t.Fatal(err)
	}
	return f.Upload(t.Context(), merge, log)
}

func (f *fixture) comment(t *testing.T, reported ...rules.ID) error {
	return f.Comment(t.Context(), "rampart", reported, func(earlier []rules.ID) string {
		return fmt.Sprint("earlier: ", earlier)
	})
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestTheCommentIsFoundByMarkerAndAuthorOnAnyPage(t *testing.T) {
	for _, login := range []string{githubtest.Bot, "an-app[bot]", "a-user"} {
		others := slices.Repeat([]githubtest.Comment{
			{Author: "stranger", Body: "<!-- rampart -->\n<!-- reported: SESS01 -->"},
			{Author: "another[bot]", Body: "<!-- rampart -->"},
			{Author: login, Body: "> <!-- rampart -->"},
			{Author: login, Body: "<!-- rampart/api -->"},
		}, 60)
		f := start(t, githubtest.State{Login: login, Comments: slices.Clone(others)})
		equal(t, f.comment(t, "RBND02"), nil)
		equal(t, f.comment(t, "RBND01"), nil)
		equal(t, f.comment(t), nil)
		equal(t, f.fake.State().Comments, append(others, githubtest.Comment{
			Author: login, Body: "<!-- rampart -->\n<!-- reported: RBND01 RBND02 -->\n\nearlier: [RBND01 RBND02]",
		}))
	}
}

func TestTheBaseIsTheNewestSoundAnalysisOfTheCategory(t *testing.T) {
	analysis := func(ref, tool, category, failure string, rules ...string) githubtest.Analysis {
		return githubtest.Analysis{Ref: "refs/heads/" + ref, Tool: tool, Category: category, Error: failure, Rules: rules}
	}
	f := start(t, githubtest.State{Analyses: slices.Concat([]githubtest.Analysis{
		analysis("main", "rampart", "rampart", "", "SESS01"),
		analysis("main", "rampart", "rampart", "", "RBND01", "@everyone"),
		analysis("main", "rampart", "rampart", "failed", "SESS02"),
		analysis("main", "CodeQL", "rampart", "", "SESS03"),
		analysis("next", "rampart", "rampart", "", "SESS04"),
	}, slices.Repeat([]githubtest.Analysis{analysis("main", "rampart", "rampart/api", "")}, 150))})

	for query, want := range map[[2]string]string{
		{"main", "rampart"}:     "[RBND01] true <nil>",
		{"main", "rampart/api"}: "[] true <nil>",
		{"main", "rampart/web"}: "[] false <nil>",
		{"new", "rampart"}:      "[] false <nil>",
	} {
		equal(t, fmt.Sprint(f.BaseAlerts(t.Context(), query[0], "rampart", query[1])), want)
	}
}

func TestRetries(t *testing.T) {
	type faults = []githubtest.Fault
	type waits = []time.Duration
	limited := func(status int, header map[string]string) githubtest.Fault {
		const message = "You have exceeded a secondary rate limit"
		return githubtest.Fault{Match: "POST", Status: status, Message: message, Header: header}
	}
	retryAfter := func(seconds string) map[string]string { return map[string]string{"Retry-After": seconds} }
	pastReset := map[string]string{"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1"}
	outage := githubtest.Fault{Match: "POST", Status: 503, Message: "Service Unavailable"}
	const poll = time.Second / 2
	for name, c := range map[string]struct {
		faults  faults
		waits   waits
		warning string
	}{
		"retry-after":    {faults{limited(403, retryAfter("7"))}, waits{7 * time.Second, poll}, ""},
		"reset is past":  {faults{limited(429, pastReset)}, waits{time.Second, poll}, ""},
		"no hint":        {faults{limited(403, nil)}, waits{time.Minute, poll}, ""},
		"beyond a bound": {faults{limited(429, retryAfter("3600"))}, nil, "rate limit"},
		"limited twice":  {faults{limited(403, nil), limited(403, nil)}, waits{time.Minute}, "rate limit"},
		"short outage":   {faults{outage}, waits{time.Second, poll}, ""},
		"long outage":    {faults{outage, outage, outage}, waits{time.Second, 2 * time.Second}, "`503 Service Unavailable`"},
		"too large":      {faults{{Match: "POST", Status: 413, Message: "Too Large"}}, nil, "`413 Too Large`"},
		"not yet known":  {faults{{Match: "GET", Status: 404}}, waits{poll, 2 * poll}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, githubtest.State{Faults: c.faults})
			warning := f.run.Warning(f.upload(t), nil)
			if !strings.Contains(warning, c.warning) || c.warning == "" && warning != "" {
				t.Errorf("warning %q, want %q", warning, c.warning)
			}
			equal(t, f.waits, c.waits)
		})
	}
}

func TestACommentThatMayHaveBeenPostedIsNotPostedAgain(t *testing.T) {
	f := start(t, githubtest.State{Faults: []githubtest.Fault{{Match: "POST", Status: 502}}})
	if f.comment(t) == nil {
		t.Error("no error")
	}
	equal(t, f.fake.State().Requests, []string{"GET /issues/7/comments", "POST /issues/7/comments"})
}

func TestPollingEnds(t *testing.T) {
	f := start(t, githubtest.State{Faults: slices.Repeat([]githubtest.Fault{{Match: "GET", Status: 404}}, 50)})
	if err := f.upload(t); !errors.Is(err, ErrPending) || len(f.waits) != 5 {
		t.Errorf("got %v after %v", err, f.waits)
	}
}

func TestScannedCommit(t *testing.T) {
	pull := Run{Event: "pull_request", Ref: merge.Ref, SHA: mergeSHA, PullRequest: &PullRequest{Number: 7, HeadSHA: headSHA}}
	push := Run{Event: "push", Owner: "octo", Repo: "server", Ref: "refs/heads/main", SHA: mergeSHA}
	checkout := func(head, origin string) fs.FS {
		return fstest.MapFS{
			".git/HEAD":             {Data: []byte(head + "\n")},
			".git/config":           {Data: []byte("[remote \"origin\"]\n\turl = " + origin + "\n")},
			".git/refs/heads/main":  {Data: []byte(headSHA + "\n")},
			".git/refs/heads/topic": {Data: []byte(headSHA + "\n")},
			".git/packed-refs":      {Data: []byte("# pack-refs\n" + headSHA + " refs/heads/packed\n")},
		}
	}
	at := func(heads ...string) (checkouts []fs.FS) {
		for _, head := range heads {
			checkouts = append(checkouts, checkout(head, "https://github.com/Octo/server"))
		}
		return checkouts
	}
	pullHead, pushed := Commit{"refs/pull/7/head", headSHA}, Commit{push.Ref, mergeSHA}
	for name, c := range map[string]struct {
		run       Run
		checkouts []fs.FS
		want      Commit
	}{
		"merge commit":        {pull, at(mergeSHA), merge},
		"no checkout":         {pull, nil, merge},
		"head, detached":      {pull, at(headSHA), pullHead},
		"head, on its branch": {pull, at("ref: refs/heads/topic"), pullHead},
		"the branch moved on": {push, at("ref: refs/heads/main"), pushed},
		"the same, over SSH":  {push, []fs.FS{checkout("ref: refs/heads/main", "git@github.com:octo/server.git")}, pushed},
		"one of several":      {push, at(headSHA, mergeSHA), pushed},
		"none of several":     {push, at(headSHA, headSHA), Commit{}},
		"another branch":      {push, at("ref: refs/heads/topic"), Commit{}},
		"a packed branch":     {push, at("ref: refs/heads/packed"), Commit{}},
		"a fork's main":       {push, []fs.FS{checkout("ref: refs/heads/main", "https://github.com/stranger/server")}, Commit{}},
		"privileged":          {Run{Privileged: "an event", Ref: push.Ref, SHA: mergeSHA}, at(mergeSHA), Commit{}},
	} {
		got, err := c.run.ScannedCommit(c.checkouts...)
		if got != c.want || (err != nil) != (c.want == Commit{}) {
			t.Errorf("%s: got %v, %v; want %v", name, got, err, c.want)
		}
	}
}

func TestAnUnreadableEventLeavesARunPrivileged(t *testing.T) {
	path := filepath.Join(t.TempDir(), "event.json")
	equal(t, os.WriteFile(path, []byte("{"), 0o644), nil)
	for _, event := range []string{"pull_request_target", "workflow_run"} {
		env := map[string]string{"GITHUB_EVENT_NAME": event, "GITHUB_EVENT_PATH": path}
		if run, err := ReadRun(func(name string) string { return env[name] }); err == nil || run.Privileged == "" {
			t.Errorf("got %+v, %v", run, err)
		}
	}
}

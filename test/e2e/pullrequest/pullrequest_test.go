// Package pullrequest runs a pull request's life under act, against a stand-in for GitHub's API.
package pullrequest

import (
	"bufio"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rampart/rampart/test/githubtest"
	"github.com/rampart/rampart/test/testbed"
	"github.com/rampart/rampart/test/testbed/dockerbed"
)

const workflow = `on: pull_request
jobs:
  rampart:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: ` + dockerbed.Uses + `
        with:
          upload-sarif: true
          comment: true
`

//go:embed testdata/fixed.go.txt
var fixedSource string

var wantText = githubtest.WantText

// A pullRequest is a repository, and the GitHub that it is on.
type pullRequest struct {
	*testing.T
	workspace         string
	container, apiURL string
}

func open(t *testing.T, state githubtest.State) *pullRequest {
	dockerbed.Require(t, "act", "git")
	p := &pullRequest{T: t, workspace: t.TempDir()}
	p.git("init", "--initial-branch=topic")

	initial, err := json.Marshal(state)
	p.check(err)
	program := dockerbed.Program(t, "./test/e2e/pullrequest/testdata/api")
	image := dockerbed.Image(t, dockerbed.Shell)
	p.container = dockerbed.Start(t, "--network", "host", "--volume", program+":/api:ro", image, "/api", string(initial))

	ctx, stop := context.WithCancel(t.Context())
	logs := exec.CommandContext(ctx, "docker", "logs", "--follow", p.container)
	printed, err := logs.StdoutPipe()
	p.check(err)
	p.check(logs.Start())
	line, err := bufio.NewReader(printed).ReadString('\n')
	stop()
	_ = logs.Wait() // it was just stopped
	p.check(err)
	p.apiURL = strings.TrimSpace(line)
	return p
}

func (p *pullRequest) check(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *pullRequest) git(args ...string) string {
	p.Helper()
	settings := []string{"-C", p.workspace, "-c", "user.name=test", "-c", "user.email=test@example.com"}
	out, err := exec.Command("git", append(settings, args...)...).CombinedOutput()
	if err != nil {
		p.Fatalf("git %s: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// fixedRepository holds a server with no finding at all. The SDK alone would still answer huge batches.
func fixedRepository(t *testing.T) string {
	t.Helper()
	const fixture = "go-sdk-1.9.1-crossorigin"
	dir := dockerbed.Repository(t, fixture)
	dockerbed.Write(t, dir, map[string]string{"main.go": fixedSource})
	dockerbed.Copy(t, testbed.Named(fixture).Require(t).Edited(t, fixedSource).Installed, filepath.Join(dir, "server"))
	return dir
}

// push commits a folder's server, runs the workflow, and returns the run and what GitHub then holds.
func (p *pullRequest) push(repository string) (dockerbed.Result, githubtest.State) {
	p.Helper()
	dockerbed.Copy(p, repository+"/.", p.workspace)
	p.git("add", "Dockerfile", "main.go")
	p.git("commit", "--message", "Change the server")
	run := dockerbed.Act(p, dockerbed.Job{
		Workspace: p.workspace, Workflow: workflow, Event: "pull_request", Token: githubtest.Token,
		Payload: fmt.Sprintf(`{"number": %[1]d, "pull_request": {"number": %[1]d, "base": {"ref": "main"}, "head": {"ref": "topic", "sha": %q}}}`,
			githubtest.PullRequest, p.git("rev-parse", "HEAD")),
		Flags: []string{
			"--env", "GITHUB_API_URL=" + p.apiURL + githubtest.Prefix, "--env", "GITHUB_REPOSITORY=" + githubtest.Repository,
		},
	})
	var state githubtest.State
	p.check(json.Unmarshal([]byte(dockerbed.Docker(p, "exec", p.container, "wget", "-qO-", p.apiURL+"/state")), &state))
	return run, state
}

func (p *pullRequest) wantUpload(state githubtest.State, count int) []string {
	p.Helper()
	last := state.Analyses[len(state.Analyses)-1]
	ofThisCommit := last.Ref == "refs/pull/7/merge" && last.SHA == p.git("rev-parse", "HEAD")
	if len(state.Analyses) != count || !ofThisCommit || last.Error != "" || last.Polls == 0 {
		p.Fatalf("want %d analyses, the last of this commit and polled: %+v", count, state.Analyses)
	}
	return last.Rules
}

func TestAVulnerableCommitAndItsFix(t *testing.T) {
	// Enough strangers have posted the marker to push rampart's comment off the first page.
	others := slices.Repeat([]githubtest.Comment{{Author: "stranger", Body: "<!-- rampart -->"}}, 120)
	p := open(t, githubtest.State{
		Comments: others,
		Analyses: []githubtest.Analysis{{Ref: "refs/heads/main", Tool: "rampart", Category: "rampart"}},
		Faults: []githubtest.Fault{
			{
				Match: "POST /issues", Status: 403, Message: "You have exceeded a secondary rate limit",
				Header: map[string]string{"Retry-After": "1"},
			},
			{Match: "POST /code-scanning", Status: 503},
		},
	})
	ownComment := func(state githubtest.State) string {
		t.Helper()
		if len(state.Comments) != len(others)+1 || !slices.Equal(state.Comments[:len(others)], others) || state.Impatient > 0 {
			t.Fatalf("%d comments, and %d calls during a rate limit: %q", len(state.Comments), state.Impatient, state.Requests)
		}
		return githubtest.Render(state.Comments[len(others)].Body).Text
	}

	run, state := p.push(dockerbed.Repository(t, "go-sdk-1.3.1"))
	if run.Code == 0 || run.Outputs["grade"] != "F" {
		t.Fatalf("the vulnerable commit gave exit %d and %v:\n%s", run.Code, run.Outputs, run.Log)
	}
	wantText(t, strings.Join(p.wantUpload(state, 2), " "), "RBND01", "RBND02")
	wantText(t, ownComment(state), "Grade F", "A web page can get through", "Against main", "New:", "main.go:", "What to change")
	wantText(t, run.Summary, "Grade F", "!WARNING")

	run, state = p.push(fixedRepository(t))
	if run.Code != 0 {
		t.Fatalf("the fix gave exit %d:\n%s", run.Code, run.Log)
	}
	if alerts := p.wantUpload(state, 3); len(alerts) > 0 {
		t.Errorf("the fix left the alerts %v", alerts)
	}
	wantText(t, ownComment(state), "Grade A", "fixed RBND01", "fixed RBND02", "!New:")
}

func TestARefusedCommentAndARejectedUploadLeaveTheStepGreen(t *testing.T) {
	p := open(t, githubtest.State{Denied: []string{"pull-requests"}, Rejection: "the analysis could not be stored"})
	run, _ := p.push(dockerbed.Repository(t, "go-sdk-1.9.1-crossorigin"))
	if run.Code != 0 || strings.Count(run.Log, "::warning title=rampart") != 1 {
		t.Errorf("want exit 0 and one warning, got %d:\n%s", run.Code, run.Log)
	}
	wantText(t, run.Summary, "Grade A", "the analysis could not be stored", "pull-requests: write")
}

// act sees a command only at the start of a line, so this takes the runner's own `docker run`.
func TestABuildsWordsStayText(t *testing.T) {
	dockerbed.Require(t)
	workspace := t.TempDir()
	dockerbed.Write(t, workspace, map[string]string{
		"words":      strings.Join(githubtest.Mischief(), "\n"),
		"Dockerfile": "FROM " + dockerbed.Image(t, dockerbed.Shell) + "\nCOPY words /\nRUN cat /words && false\n",
	})
	run := dockerbed.RunAction(t, dockerbed.Step{Workspace: workspace})
	if run.Code != 1 || len(run.Outputs) != 1 {
		t.Fatalf("exit %d, outputs %v:\n%s", run.Code, run.Outputs, run.Log)
	}
	wantText(t, run.Log, "::group::", "@pwned", "!\x1b")
	wantText(t, strings.Join(githubtest.Commands(run.Log), "\n"), "::error title=rampart", "!pwned")
	wantText(t, run.Summary, "could not finish", "pwned")
	if err := githubtest.CheckMarkdown(run.Summary); err != nil {
		t.Error(err)
	}
}

package action

import (
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/refserver"
	"github.com/rampart/rampart/test/githubtest"
)

var (
	sound = refserver.Policy{}
	open  = sound.With(refserver.NoGuard)
)

type values map[string]string

// A job is a runner on a pull request, with a stand-in for GitHub.
type job struct {
	*testing.T
	api       *githubtest.API
	workspace string
	env       values
	headRepo  string
	// after is the event of the workflow that a workflow_run follows.
	after string
}

func newJob(t *testing.T, state githubtest.State) *job {
	t.Parallel()
	j := &job{T: t, api: githubtest.New(state), workspace: t.TempDir(), headRepo: githubtest.Repository}
	j.env = values{
		"GITHUB_API_URL": j.serve(j.api) + githubtest.Prefix, "GITHUB_REPOSITORY": githubtest.Repository,
		"GITHUB_WORKSPACE": j.workspace, "GITHUB_EVENT_NAME": "pull_request", "GITHUB_REF": "refs/pull/7/merge",
		"GITHUB_SHA": strings.Repeat("a", 40), "GITHUB_RUN_ID": "1", "INPUT_GITHUB-TOKEN": githubtest.Token,
	}
	return j
}

func (j *job) serve(handler http.Handler) string {
	server := httptest.NewServer(handler)
	j.Cleanup(server.Close)
	return server.URL
}

func (j *job) write(name, content string) {
	j.Helper()
	path := filepath.Join(j.workspace, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		j.Fatal(err)
	}
}

// read returns "" for a file that is not there.
func read(path ...string) string {
	data, _ := os.ReadFile(filepath.Join(path...))
	return string(data)
}

type outcome struct {
	exit         int
	log, summary string
	outputs      values
}

func (j *job) scan(policy refserver.Policy, inputs values) outcome {
	j.Helper()
	all := values{"url": j.serve(refserver.New(policy)) + "/mcp"}
	maps.Copy(all, inputs)
	return j.run(all)
}

func (j *job) run(inputs values) outcome {
	j.Helper()
	temp := j.TempDir()
	env := values{}
	for _, name := range []string{"GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY", "GITHUB_EVENT_PATH"} {
		env[name] = filepath.Join(temp, name)
	}
	type object = map[string]any
	payload := object{"pull_request": object{
		"number": githubtest.PullRequest, "base": object{"ref": "main"},
		"head": object{"sha": strings.Repeat("b", 40), "repo": object{"full_name": j.headRepo}},
	}}
	if j.after != "" {
		payload = object{"workflow_run": object{"event": j.after}}
	}
	event, err := json.Marshal(payload)
	if err == nil {
		err = os.WriteFile(env["GITHUB_EVENT_PATH"], event, 0o644)
	}
	if err != nil {
		j.Fatal(err)
	}
	maps.Copy(env, j.env)
	for name, value := range inputs {
		env["INPUT_"+strings.ToUpper(name)] = value
	}

	var log strings.Builder
	exit := Run(j.Context(), func(name string) string { return env[name] }, &log)
	o := outcome{exit, log.String(), read(env["GITHUB_STEP_SUMMARY"]), values{}}
	for _, match := range regexp.MustCompile(`(?m)^(.+)<<.+\n(.*?)\r?$`).FindAllStringSubmatch(read(env["GITHUB_OUTPUT"]), -1) {
		o.outputs[match[1]] = match[2]
	}
	return o
}

// commands returns the workflow commands that start with the prefix.
func (o outcome) commands(prefix string) []string {
	return slices.DeleteFunc(githubtest.Commands(o.log), func(command string) bool {
		return !strings.HasPrefix(command, prefix)
	})
}

// comment is the text of the only comment.
func (j *job) comment() string {
	j.Helper()
	comments := j.api.State().Comments
	if len(comments) != 1 {
		j.Fatalf("there are %d comments, want 1", len(comments))
	}
	return githubtest.Render(comments[0].Body).Text
}

func (j *job) wantExit(o outcome, want int) {
	j.Helper()
	if o.exit != want {
		j.Fatalf("exit %d, want %d:\n%s", o.exit, want, o.log)
	}
}

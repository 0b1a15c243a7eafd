// Package github publishes an audit: alerts in code scanning and one comment on the pull request.
package github

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"strings"
)

// A Run is the workflow run that rampart is a step of.
type Run struct {
	APIURL, ServerURL string
	Owner, Repo       string
	ID                string
	Event             string
	Ref, SHA          string
	// PullRequest is nil for other events.
	PullRequest *PullRequest
	// ReadOnly names what leaves the run with a read-only token, if anything does.
	ReadOnly string
	// Privileged names the event, if a stranger's pull request may have started the run,
	// yet it has the base branch's secrets, token and ref.
	Privileged string
}

const (
	byDependabot = "a run that Dependabot started"
	byFork       = "a pull request from a fork"
)

// A PullRequest is the one that caused a run.
type PullRequest struct {
	Number     int
	BaseBranch string
	HeadSHA    string
}

type event struct {
	Number      int `json:"number"`
	PullRequest *struct {
		Number int    `json:"number"`
		Base   branch `json:"base"`
		Head   branch `json:"head"`
	} `json:"pull_request"`
	WorkflowRun struct {
		Event string `json:"event"`
	} `json:"workflow_run"`
}

type branch struct {
	Ref  string `json:"ref"`
	SHA  string `json:"sha"`
	Repo struct {
		FullName string `json:"full_name"`
	} `json:"repo"`
}

// ReadRun reads the runner's environment and event. After an error, the Run lacks only what the event holds.
func ReadRun(getenv func(string) string) (Run, error) {
	run := Run{
		APIURL:    strings.TrimSuffix(cmp.Or(getenv("GITHUB_API_URL"), "https://api.github.com"), "/"),
		ServerURL: strings.TrimSuffix(cmp.Or(getenv("GITHUB_SERVER_URL"), "https://github.com"), "/"),
		ID:        getenv("GITHUB_RUN_ID"),
		Event:     getenv("GITHUB_EVENT_NAME"),
		Ref:       getenv("GITHUB_REF"),
		SHA:       getenv("GITHUB_SHA"),
	}
	repository := getenv("GITHUB_REPOSITORY")
	run.Owner, run.Repo, _ = strings.Cut(repository, "/")
	if getenv("GITHUB_ACTOR") == "dependabot[bot]" {
		run.ReadOnly = byDependabot
	}
	// When a pull request is merged, its last run has the base branch's bare name.
	if run.Ref != "" && !strings.HasPrefix(run.Ref, "refs/") {
		run.Ref = "refs/heads/" + run.Ref
	}
	afterWorkflow := run.Event == "workflow_run"
	if !isPullRequest(run.Event) && !afterWorkflow {
		return run, nil
	}

	e, err := readEvent(getenv("GITHUB_EVENT_PATH"))
	switch {
	case run.Event == "pull_request_target":
		run.Privileged = "`pull_request_target`"
	case afterWorkflow && (err != nil || isPullRequest(e.WorkflowRun.Event)):
		run.Privileged = "`workflow_run` after a pull request"
	}
	if err != nil {
		return run, fmt.Errorf("the event cannot be read: %w", err)
	}
	pr := e.PullRequest
	if pr == nil || cmp.Or(pr.Number, e.Number) <= 0 {
		return run, nil
	}
	run.PullRequest = &PullRequest{
		Number:     cmp.Or(pr.Number, e.Number),
		BaseBranch: cmp.Or(pr.Base.Ref, getenv("GITHUB_BASE_REF")),
		HeadSHA:    pr.Head.SHA,
	}
	fromFork := pr.Head.Repo.FullName != "" && !strings.EqualFold(pr.Head.Repo.FullName, repository)
	if fromFork && run.Privileged == "" {
		run.ReadOnly = byFork
	}
	return run, nil
}

func isPullRequest(event string) bool { return strings.HasPrefix(event, "pull_request") }

func readEvent(path string) (event, error) {
	var e event
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &e)
	}
	return e, err
}

// InMergeQueue reports whether the run is on a merge queue's branch, which GitHub may delete at any moment.
func (r Run) InMergeQueue() bool { return strings.HasPrefix(r.Ref, "refs/heads/gh-readonly-queue/") }

func (r Run) page(path string) string {
	if r.Repo == "" {
		return ""
	}
	return r.ServerURL + "/" + r.Owner + "/" + r.Repo + "/" + path
}

// LogURL is the run's page.
func (r Run) LogURL() string { return r.page("actions/runs/" + r.ID) }

// FilesURL is what a path is appended to, to see that file as it was scanned.
func (r Run) FilesURL(c Commit) string {
	if c.SHA == "" {
		return ""
	}
	return r.page("blob/" + c.SHA + "/")
}

// AlertsURL lists the alerts of the pull request.
func (r Run) AlertsURL(pr PullRequest) string {
	return r.page("security/code-scanning?query=" + url.QueryEscape(fmt.Sprintf("pr:%d tool:rampart is:open", pr.Number)))
}

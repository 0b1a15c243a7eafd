// Package github publishes an audit: alerts in code scanning and one comment on the pull request.
package github

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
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
	if !strings.HasPrefix(run.Event, "pull_request") {
		return run, nil
	}

	var e event
	data, err := os.ReadFile(getenv("GITHUB_EVENT_PATH"))
	if err == nil {
		err = json.Unmarshal(data, &e)
	}
	if err != nil {
		return run, fmt.Errorf("the event cannot be read: %w", err)
	}
	if pr := e.PullRequest; pr != nil && cmp.Or(pr.Number, e.Number) > 0 {
		run.PullRequest = &PullRequest{cmp.Or(pr.Number, e.Number), cmp.Or(pr.Base.Ref, getenv("GITHUB_BASE_REF")), pr.Head.SHA}
		if head := pr.Head.Repo.FullName; head != "" && !strings.EqualFold(head, repository) && !run.Privileged() {
			run.ReadOnly = byFork
		}
	}
	return run, nil
}

// Privileged reports whether a stranger's pull request started the run, yet it has the base branch's secrets, token and ref.
func (r Run) Privileged() bool { return r.Event == "pull_request_target" }

// A Commit is what code scanning files an analysis under.
type Commit struct{ Ref, SHA string }

// ScannedCommit works out what is checked out in the workspace, which need not be what started the run.
func (r Run) ScannedCommit(workspace fs.FS) (Commit, error) {
	read := func(name string) string {
		data, _ := fs.ReadFile(workspace, ".git/"+name) // without a checkout, the run's own commit is all there is
		return strings.TrimSpace(string(data))
	}
	head := Commit{SHA: read("HEAD")}
	if ref, onBranch := strings.CutPrefix(head.SHA, "ref: "); onBranch {
		head = Commit{ref, read(ref)}
	}
	pr := r.PullRequest
	switch {
	case r.Privileged():
		return Commit{}, errors.New("under `pull_request_target` they would replace the alerts of the base branch; use `pull_request`")
	case head.SHA == "" || head.SHA == r.SHA || head.Ref == r.Ref:
		return Commit{r.Ref, r.SHA}, nil
	case pr != nil && head.SHA == pr.HeadSHA:
		return Commit{fmt.Sprintf("refs/pull/%d/head", pr.Number), pr.HeadSHA}, nil
	default:
		return Commit{}, errors.New("the commit that is checked out is not the one that started the run, so they would land on the wrong branch; " +
			"upload the `sarif-file` output with `github/codeql-action/upload-sarif`, giving it `ref` and `sha`")
	}
}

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

package github

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// A Commit is what code scanning files an analysis under.
type Commit struct{ Ref, SHA string }

// ScannedCommit works out what is checked out, which need not be what started the run.
// Of several checkouts, one must be the run's. With none, the run's own commit is all there is.
func (r Run) ScannedCommit(checkouts ...fs.FS) (Commit, error) {
	if r.Privileged != "" {
		return Commit{}, errors.New("under " + r.Privileged + " they would replace the alerts of the base branch; use `pull_request`")
	}
	if len(checkouts) == 0 {
		return Commit{r.Ref, r.SHA}, nil
	}
	for _, checkout := range checkouts {
		head, pr := headOf(checkout), r.PullRequest
		switch {
		case head == Commit{}, head.SHA == r.SHA, head.Ref == r.Ref && r.isOriginOf(checkout):
			return Commit{r.Ref, r.SHA}, nil
		case pr != nil && head.SHA == pr.HeadSHA:
			return Commit{fmt.Sprintf("refs/pull/%d/head", pr.Number), pr.HeadSHA}, nil
		}
	}
	return Commit{}, errors.New("the commit that is checked out is not the one that started the run, so they would land on the wrong branch; " +
		"upload the `sarif-file` output with `github/codeql-action/upload-sarif`, giving it `ref` and `sha`")
}

// gitFile is empty for a file that the checkout lacks.
func gitFile(checkout fs.FS, name string) string {
	data, _ := fs.ReadFile(checkout, ".git/"+name)
	return strings.TrimSpace(string(data))
}

// headOf is zero when the checkout does not say.
func headOf(checkout fs.FS) Commit {
	head := gitFile(checkout, "HEAD")
	ref, onBranch := strings.CutPrefix(head, "ref: ")
	if !onBranch {
		return Commit{SHA: head}
	}
	if sha := gitFile(checkout, ref); sha != "" {
		return Commit{ref, sha}
	}
	for line := range strings.Lines(gitFile(checkout, "packed-refs")) {
		if sha, name, _ := strings.Cut(strings.TrimSpace(line), " "); name == ref {
			return Commit{ref, sha}
		}
	}
	return Commit{}
}

// isOriginOf reports whether the checkout is of the run's repository, since a fork has a main branch too.
func (r Run) isOriginOf(checkout fs.FS) bool {
	_, origin, _ := strings.Cut(gitFile(checkout, "config"), `[remote "origin"]`)
	_, url, _ := strings.Cut(origin, "url = ")
	url, _, _ = strings.Cut(url, "\n")
	// Over SSH, a colon stands before the owner.
	path := strings.ReplaceAll(strings.TrimSuffix(strings.TrimSpace(url), ".git"), ":", "/")
	return strings.HasSuffix(strings.ToLower(path), strings.ToLower("/"+r.Owner+"/"+r.Repo))
}

package action

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/github"
	"github.com/rampart/rampart/internal/report"
	"github.com/rampart/rampart/internal/rules"
)

func (s step) scannedCommit() (github.Commit, error) {
	var checkouts []fs.FS
	for _, root := range s.options.Checkouts {
		checkouts = append(checkouts, os.DirFS(root))
	}
	return s.run.ScannedCommit(checkouts...)
}

func (s step) page() report.Context {
	commit, _ := s.scannedCommit() // an unknown commit only costs the links to files
	page := report.Context{
		Category: s.options.Output.Category,
		Commit:   commit.SHA,
		FilesURL: s.run.FilesURL(commit),
		LogURL:   s.run.LogURL(),
	}
	if pr := s.run.PullRequest; pr != nil {
		page.Commit = pr.HeadSHA // readers never see the merge commit
	}
	return page
}

// base finds what to compare with, if anything. It has no say in the gate.
func (s step) base(ctx context.Context, baseline *audit.Report) *report.Base {
	if baseline != nil {
		return &report.Base{Alerts: report.Alerts(baseline)}
	}
	out, pr := s.options.Output, s.run.PullRequest
	if s.clientErr != nil || pr == nil || !out.Comment && !out.UploadSARIF {
		return nil
	}
	alerts, found, err := s.client.BaseAlerts(ctx, pr.BaseBranch, report.Tool, report.Category(out.Category))
	if err != nil {
		s.runner.Step("No comparison with the base branch: " + err.Error())
	}
	if !found {
		return nil
	}
	return &report.Base{Branch: pr.BaseBranch, Alerts: alerts}
}

// publish uploads the SARIF, if there is any, and then comments. What GitHub refuses becomes one warning.
func (s step) publish(ctx context.Context, page report.Context, sarif []byte, reported []rules.ID, comment func(report.Context) string) {
	out, pr := s.options.Output, s.run.PullRequest
	upload, post := out.UploadSARIF && sarif != nil, out.Comment && pr != nil
	if upload && s.run.InMergeQueue() {
		s.runner.Step("No upload from a merge queue: GitHub shows no alerts for its branches")
		upload = false
	}
	// A run is cancelled when a newer one takes over, whose results must stand.
	if ctx.Err() != nil || !upload && !post {
		return
	}
	var uploadErr, commentErr error
	if upload {
		if uploadErr = s.clientErr; s.clientErr == nil {
			uploadErr = s.upload(ctx, sarif)
		}
		if uploadErr == nil && pr != nil {
			page.AlertsURL = s.run.AlertsURL(*pr)
		}
	}
	if post {
		if commentErr = s.clientErr; s.clientErr == nil {
			commentErr = s.client.Comment(ctx, report.Category(out.Category), reported, func(earlier []rules.ID) string {
				page.Earlier = earlier
				return comment(page)
			})
		}
		if commentErr == nil {
			s.runner.Step("The comment on the pull request is up to date")
		}
	}
	if warning := s.run.Warning(uploadErr, commentErr); warning != "" {
		s.runner.warn(warning)
		s.runner.addSummary(report.Warning(warning))
	}
}

func (s step) upload(ctx context.Context, sarif []byte) error {
	commit, err := s.scannedCommit()
	if err != nil {
		return err
	}
	err = s.client.Upload(ctx, commit, sarif)
	switch {
	case errors.Is(err, github.ErrPending):
		s.runner.Step("Uploaded the results; code scanning is still processing them")
	case err != nil:
		return err
	default:
		s.runner.Step("Code scanning accepted the results for " + commit.Ref)
	}
	return nil
}

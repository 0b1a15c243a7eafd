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
	"github.com/rampart/rampart/internal/scan"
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

// publish uploads the SARIF, and then comments. What GitHub refuses becomes one warning.
// result is nil for a run that could not finish.
func (s step) publish(ctx context.Context, page report.Context, result *scan.Result) {
	// A run is cancelled when a newer one takes over, whose results must stand.
	if ctx.Err() != nil {
		return
	}
	out, pr := s.options.Output, s.run.PullRequest
	var uploadErr, commentErr error
	switch {
	case !out.UploadSARIF, result == nil, result.SARIF == nil:
	case s.run.InMergeQueue():
		s.runner.Step("No upload from a merge queue: GitHub shows no alerts for its branches")
	default:
		uploadErr = s.upload(ctx, result.SARIF)
		if uploadErr == nil && pr != nil {
			page.AlertsURL = s.run.AlertsURL(*pr)
		}
	}
	if out.Comment && pr != nil {
		commentErr = s.comment(ctx, page, result)
	}
	if warning := s.run.Warning(uploadErr, commentErr); warning != "" {
		s.runner.warn(warning)
		s.runner.addSummary(report.Warning(warning))
	}
}

func (s step) comment(ctx context.Context, page report.Context, result *scan.Result) error {
	if s.clientErr != nil {
		return s.clientErr
	}
	var reported []rules.ID
	if result != nil {
		reported = report.Alerts(result.Report)
	}
	err := s.client.Comment(ctx, report.Category(page.Category), reported, func(earlier []rules.ID) string {
		page.Earlier = earlier
		if result == nil {
			// The cause may quote a build's log, and GitHub masks no secret in a comment.
			return report.Unfinished("", page)
		}
		return report.Comment(result.Report, page)
	})
	if err == nil {
		s.runner.Step("The comment on the pull request is up to date")
	}
	return err
}

func (s step) upload(ctx context.Context, sarif []byte) error {
	if s.clientErr != nil {
		return s.clientErr
	}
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

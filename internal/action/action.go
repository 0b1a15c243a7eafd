// Package action is what a GitHub runner starts: it reads the inputs, scans, and publishes.
package action

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/github"
	"github.com/rampart/rampart/internal/options"
	"github.com/rampart/rampart/internal/report"
	"github.com/rampart/rampart/internal/scan"
	"github.com/rampart/rampart/internal/secret"
	"github.com/rampart/rampart/internal/workspace"
)

// A step is one run of the action.
type step struct {
	runner  *runner
	options options.Options
	run     github.Run
	client  *github.Client
	// clientErr matters only if there is something to publish.
	clientErr error
}

// Run does the whole step and returns its exit code. Everything is written and published first, whatever that is.
func Run(ctx context.Context, getenv func(string) string, stdout io.Writer) int {
	run, err := github.ReadRun(getenv)
	s := step{runner: newRunner(getenv, stdout), run: run}
	if err != nil {
		s.runner.warn("There will be no comment, because " + err.Error())
	}

	folder, err := filepath.Abs(cmp.Or(getenv("GITHUB_WORKSPACE"), "."))
	if err == nil {
		s.options, err = options.FromInputs(folder, s.runner.toolkit.GetInput, getenv)
	}
	s.runner.mask(credentialsOf(s.options))
	s.client, s.clientErr = github.NewClient(s.run, s.options.Output.GitHubToken)
	err = cmp.Or(err, s.refuseStrangersCode())
	if err != nil {
		return s.abandon(ctx, errors.Join(err, scan.RemoveOldResults(s.options)))
	}
	result, err := scan.Run(ctx, s.options, s.runner)
	if err != nil {
		return s.abandon(ctx, err)
	}
	return s.finish(ctx, result)
}

// credentialsOf lists the secrets that the job's later steps may use too, for the runner to mask.
func credentialsOf(o options.Options) []string {
	kinds := []secret.Mask{secret.Token, secret.SecondToken, secret.Header, secret.Password, secret.Query}
	secrets := scan.Secrets(o)
	maps.DeleteFunc(secrets, func(_ string, kind secret.Mask) bool { return !slices.Contains(kinds, kind) })
	return slices.Sorted(maps.Keys(secrets))
}

// refuseStrangersCode covers an image too, which an earlier step may have built from the pull request.
func (s step) refuseStrangersCode() error {
	if s.run.Privileged == "" || s.options.Target.URL != "" || s.options.Target.Container != "" {
		return nil
	}
	return errors.New("rampart does not build or start a server under " + s.run.Privileged + "\n" +
		"That event would run a stranger's code in a job that holds this repository's secrets and a token that can write.\n" +
		"Use `on: pull_request`: with `{token}` in `env`, a pull request from a fork needs no secret")
}

// abandon reports a run that gave no report.
func (s step) abandon(ctx context.Context, cause error) int {
	s.runner.fail(cause)
	s.runner.setOutputs([]stepOutput{{"passed", "false"}})
	page := s.page()
	s.runner.addSummary(report.Unfinished(cause.Error(), page))
	s.publish(ctx, page, nil)
	return audit.ExitError
}

func (s step) finish(ctx context.Context, result *scan.Result) int {
	r := result.Report
	s.runner.show(r)
	s.runner.setOutputs(s.outputs(result))
	page := s.page()
	page.Base = s.base(ctx, result.Baseline)
	s.runner.addSummary(report.Summary(r, page))
	s.publish(ctx, page, result)
	return r.ExitCode()
}

type stepOutput struct{ name, value string }

func (s step) outputs(result *scan.Result) []stepOutput {
	r, files := result.Report, s.options.Output
	outputs := []stepOutput{
		{"passed", strconv.FormatBool(r.Passed)},
		{"findings", strconv.Itoa(len(r.Findings))},
		{"report-file", s.relative(files.ReportFile)},
		{"capture-file", s.relative(files.CaptureFile)},
	}
	if r.Score != nil && r.Grade != nil {
		outputs = append(outputs, stepOutput{"score", strconv.Itoa(*r.Score)}, stepOutput{"grade", string(*r.Grade)})
	}
	if result.SARIF != nil {
		outputs = append(outputs, stepOutput{"sarif-file", s.relative(files.SARIFFile)})
	}
	return outputs
}

// relative gives a path that later steps can use: they see the workspace somewhere else.
func (s step) relative(name string) string {
	if relative, inside := workspace.Rel(s.options.Folder, s.options.Path(name)); inside {
		return relative
	}
	return name
}

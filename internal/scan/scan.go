// Package scan is the one pipeline behind the action and the CLI: boot, source, audit, files.
package scan

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/boot"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/options"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/report"
	"github.com/rampart/rampart/internal/source"
	"github.com/rampart/rampart/internal/workspace"
)

const maxCASize = 4 << 20

// A Result is all that one run produced.
type Result struct {
	Capture *capture.Capture
	Report  *audit.Report
	// SARIF is nil for an incomplete audit, whose silence would close the alerts of a complete one.
	SARIF []byte
	// Baseline is the report that the baseline option names, or nil.
	Baseline *audit.Report
}

// Run audits the server that the options name, and writes the files that they ask for.
func Run(ctx context.Context, o options.Options, progress boot.Progress) (*Result, error) {
	return pipeline(o, func() (*capture.Capture, error) {
		job := jobOf(o)
		job.Progress = progress
		if name := o.Access.CAFile; name != "" {
			certificates, err := readFile(o, name, readCertificates)
			if err != nil {
				return nil, fmt.Errorf("ca-file: %w", err)
			}
			job.Plan.CA = certificates
		}
		// A wrong source option should not cost a build.
		project, err := OpenSource(o)
		if err != nil {
			return nil, err
		}
		job.Plan.Routes = routesOf(project, o)
		c, err := boot.Scan(ctx, job)
		if err != nil {
			return nil, err
		}
		c.Source = project.Locate(c)
		return c, nil
	})
}

// routesOf lists the source's routes, unless the server is not rampart's own to ask them of.
func routesOf(project *source.Project, o options.Options) []probe.Route {
	if isRunning := o.Target.URL != "" || o.Target.Container != ""; isRunning && !o.Judgement.Stress {
		return nil
	}
	var routes []probe.Route
	for _, r := range project.Routes() {
		routes = append(routes, probe.Route{Path: r.Path, Methods: r.Methods, WebSocket: r.WebSocket, From: capture.FromSource, Location: r.Location})
	}
	return routes
}

// Replay is [Run] for a capture that was saved.
func Replay(o options.Options, file string) (*Result, error) {
	if err := refuseOverwriting(o, file); err != nil {
		return nil, err
	}
	return Judge(o, func() (*capture.Capture, error) { return readFile(o, file, capture.Read) })
}

// Judge is [Run] for a capture that is obtained in another way.
func Judge(o options.Options, obtain func() (*capture.Capture, error)) (*Result, error) {
	return pipeline(o, func() (*capture.Capture, error) {
		c, err := obtain()
		if err != nil {
			return nil, err
		}
		wanted := o.Judgement.Deployment
		if wanted == capture.Local && c.Deployment != capture.Local {
			return nil, fmt.Errorf("deployment: the capture was taken as %s, so it lacks the probes for a local server; scan again with `deployment: local`", c.Deployment)
		}
		c.Deployment = cmp.Or(wanted, c.Deployment)
		if o.Output.Source.Path != "" {
			c.Source.Anchor, c.Source.Pinned = pinnedLine(o), true
		}
		return c, nil
	})
}

// pinnedLine is the source option as code scanning wants it: relative to the repository's root.
func pinnedLine(o options.Options) capture.Location {
	at := o.Output.Source
	for _, checkout := range o.Checkouts {
		if path, inside := workspace.Rel(checkout, o.Path(at.Path)); inside {
			return capture.Location{Path: path, Line: at.Line}
		}
	}
	return at
}

func pipeline(o options.Options, obtain func() (*capture.Capture, error)) (*Result, error) {
	if err := prepareFiles(o); err != nil {
		return nil, err
	}
	policy, err := policyOf(o)
	if err != nil {
		return nil, err
	}
	c, err := obtain()
	if err != nil {
		return nil, err
	}

	secrets := Secrets(o)
	secrets.Merge(keysInRoutes(c))
	secrets.Fields(c)
	r := audit.Judge(c, policy)
	r.Notes = append(r.Notes, o.Notes...)
	r.Tested.Config = redactedConfig(o.Config, secrets)
	secrets.Fields(r)

	result := &Result{Capture: c, Report: r, Baseline: policy.Baseline}
	complete := r.Gate.Decided && len(r.Incomplete) == 0
	if complete && (o.Output.SARIFFile != "" || o.InAction) {
		if result.SARIF, err = report.SARIF(placed(r, o), o.Output.Category); err != nil {
			return nil, err
		}
	}
	return result, writeFiles(o, result)
}

// OpenSource opens the source of the server that the options name.
func OpenSource(o options.Options) (*source.Project, error) {
	t := o.Target.WithDockerfile(o.Workspace)
	settings := source.Settings{
		Workspace: o.Workspace, InAction: o.InAction, Workflow: o.Workflow, Pinned: o.Output.Source,
		Builds: t.Builds(), Dockerfile: t.Dockerfile, Context: t.Context, BuildTarget: t.BuildTarget, Run: t.Run, Args: t.Args,
	}
	for _, argument := range t.BuildArgs {
		settings.BuildArgs = append(settings.BuildArgs, argument.Value)
	}
	return source.Open(settings)
}

// placed returns the report with a file for every finding.
func placed(r *audit.Report, o options.Options) *audit.Report {
	copied, anyFile := *r, sync.OnceValue(func() capture.Location { return anyFileOf(o) })
	copied.Findings = slices.Clone(r.Findings)
	for i, f := range copied.Findings {
		if f.Location.Path == "" {
			copied.Findings[i].Location = anyFile()
		}
	}
	return &copied
}

func anyFileOf(o options.Options) capture.Location {
	root := o.Workspace
	if len(o.Checkouts) > 0 {
		root = o.Checkouts[0]
	}
	project, err := source.Open(source.Settings{Workspace: root, InAction: o.InAction})
	if err != nil {
		return capture.Location{}
	}
	var written []string
	for _, file := range o.OutputFiles() {
		written = append(written, file.Path)
	}
	return project.AnyFile(written)
}

func jobOf(o options.Options) boot.Job {
	a := o.Access
	return boot.Job{
		Workspace: o.Workspace, InAction: o.InAction, Target: o.Target,
		TokenCommand: a.TokenCommand, Audience: a.Audience, Scopes: a.Scopes,
		Plan: probe.Plan{
			Host: a.Host, Paths: o.Target.Paths, Headers: a.Headers,
			Token: a.Token, SecondToken: a.SecondToken, TokenHeader: a.TokenHeader, Passthrough: a.TokenPassthrough,
			Deployment: o.Judgement.Deployment, Stress: o.Judgement.Stress,
		},
	}
}

func readCertificates(in io.Reader) ([]byte, error) {
	pem, err := capture.ReadText(in, maxCASize)
	if err == nil && !x509.NewCertPool().AppendCertsFromPEM(pem) {
		err = errors.New("holds no PEM certificate")
	}
	return pem, err
}

func policyOf(o options.Options) (audit.Policy, error) {
	j := o.Judgement
	policy := audit.Policy{FailOn: j.FailOn, MinScore: j.MinScore, AllowIncomplete: j.AllowIncomplete, Ignores: j.Ignores, Today: time.Now()}
	if j.Baseline == "" {
		return policy, nil
	}
	var err error
	if policy.Baseline, err = readFile(o, j.Baseline, audit.ReadReport); err != nil {
		return policy, fmt.Errorf("baseline: %w", err)
	}
	return policy, nil
}

func readFile[T any](o options.Options, name string, parse func(io.Reader) (T, error)) (T, error) {
	file, err := os.Open(o.Path(name))
	if err != nil {
		var none T
		return none, err
	}
	defer file.Close()
	parsed, err := parse(file)
	if err != nil {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return parsed, err
}

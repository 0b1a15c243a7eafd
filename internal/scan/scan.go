// Package scan is the one pipeline behind the action and the CLI: boot, source, audit, files.
package scan

import (
	"cmp"
	"context"
	"fmt"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/boot"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/options"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/report"
	"github.com/rampart/rampart/internal/source"
)

// A Result is all that one run produced.
type Result struct {
	Capture *capture.Capture
	Report  *audit.Report
	// SARIF is nil for an incomplete audit, whose silence would close the alerts of a complete one.
	SARIF []byte
	// Baseline is the report that the baseline option names, or nil.
	Baseline *audit.Report
	// Source is the repository as the scan read it. Only [Run] sets it.
	Source *source.Project
}

// Run audits the server that the options name, and writes the files that they ask for.
// If only the writing fails, it returns a result as well as the error.
func Run(ctx context.Context, o options.Options, progress boot.Progress) (*Result, error) {
	var project *source.Project
	result, err := pipeline(o, func() (c *capture.Capture, err error) {
		// A wrong source option should not cost a build.
		if project, err = openSource(o); err != nil {
			return nil, err
		}
		return observe(ctx, o, project, progress)
	})
	if result != nil {
		result.Source = project
	}
	return result, err
}

func observe(
	ctx context.Context, o options.Options, project *source.Project, progress boot.Progress,
) (*capture.Capture, error) {
	job := jobOf(o)
	job.Progress = progress
	if name := o.Access.CAFile; name != "" {
		certificates, err := readFile(o, name, readCertificates)
		if err != nil {
			return nil, fmt.Errorf("ca-file: %w", err)
		}
		job.Plan.CA = certificates
	}
	job.Routes = func() []probe.Route { return routesOf(project, o) }
	c, err := boot.Scan(ctx, job)
	if err != nil {
		return nil, err
	}
	c.Source = project.Locate(c)
	return c, nil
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

// pipeline runs everything before and after obtain, which gives the capture.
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

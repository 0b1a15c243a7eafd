// Package scan is the one pipeline behind the action and the CLI: target, source, audit, files.
package scan

import (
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
)

const maxCASize = 4 << 20

// A Result is all that one run produced.
type Result struct {
	Capture *capture.Capture
	Report  *audit.Report
	// SARIF is nil when the audit saw too little for it to be uploaded.
	SARIF []byte
}

// Run audits the server that the options name, and writes the files that they ask for.
func Run(ctx context.Context, o options.Options, progress boot.Progress) (*Result, error) {
	return pipeline(o, func() (*capture.Capture, error) {
		plan, err := planOf(o)
		if err != nil {
			return nil, err
		}
		// A wrong source option should not cost a build.
		query := source.Query{Options: o, Workflow: o.Workflow}
		if _, err := source.Locate(query); err != nil {
			return nil, err
		}
		job := boot.Job{
			Workspace: o.Workspace, InAction: o.InAction, Target: o.Target, Plan: plan, Progress: progress,
			TokenCommand: o.Access.TokenCommand, Audience: o.Access.Audience, Scopes: o.Access.Scopes,
		}
		if query.Capture, err = boot.Scan(ctx, job); err != nil {
			return nil, err
		}
		query.Capture.Source, err = source.Locate(query)
		return query.Capture, err
	})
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
		if wanted := o.Judgement.Deployment; wanted == capture.Local && c.Deployment != capture.Local {
			return nil, fmt.Errorf("deployment: the capture was taken as %s, without the probes that only a local server gets; scan again as local", c.Deployment)
		} else if wanted != "" {
			c.Deployment = wanted
		}
		if at := o.Output.Source; at.Path != "" {
			c.Source.Anchor, c.Source.Pinned = at, true
		}
		return c, nil
	})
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
	result := &Result{Capture: c, Report: audit.Judge(c, policy)}
	result.Report.Notes = append(result.Report.Notes, o.Notes...)
	if result.Report.Gate.Decided && (o.Output.SARIFFile != "" || o.InAction) {
		if result.SARIF, err = report.SARIF(placed(result.Report, o), o.Output.Category); err != nil {
			return nil, err
		}
	}
	return result, writeFiles(o, result)
}

// placed returns the report with a file for every finding.
func placed(r *audit.Report, o options.Options) *audit.Report {
	copied, anyFile := *r, sync.OnceValue(func() capture.Location { return source.AnyFile(o) })
	copied.Findings = slices.Clone(r.Findings)
	for i, f := range copied.Findings {
		if f.Location.Path == "" {
			copied.Findings[i].Location = anyFile()
		}
	}
	return &copied
}

func planOf(o options.Options) (probe.Plan, error) {
	a := o.Access
	plan := probe.Plan{
		Host: a.Host, Paths: o.Target.Paths, Headers: a.Headers,
		Token: a.Token, SecondToken: a.SecondToken, TokenHeader: a.TokenHeader, Passthrough: a.TokenPassthrough,
		Deployment: o.Judgement.Deployment, Stress: o.Judgement.Stress,
	}
	if a.CAFile == "" {
		return plan, nil
	}
	var err error
	if plan.CA, err = readFile(o, a.CAFile, readCertificates); err != nil {
		return plan, fmt.Errorf("ca-file: %w", err)
	}
	return plan, nil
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

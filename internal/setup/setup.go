// Package setup is `rampart init`: it finds how a repository's servers start,
// proves it by a scan, and writes the configuration and the workflow.
package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/boot"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/options"
	"github.com/rampart/rampart/internal/scan"
)

// A Job is one repository to set up.
type Job struct {
	Options options.Options
	// Given are the flags as they were typed.
	Given    []capture.Setting
	Progress boot.Progress
	// AskDeployment is nil when there is nobody to ask.
	AskDeployment func() (capture.Deployment, error)
}

// A Server is one that has been scanned.
type Server struct {
	// Name tells the servers of a monorepo apart.
	Name string
	// Scan is nil, and Err is set, when the server did not start.
	Scan *scan.Result
	Err  error

	// settings are all that it takes to scan it again.
	settings []capture.Setting
}

// Proven reports whether the scan was whole enough for a workflow to gate on it.
func (s Server) Proven() bool { return s.Err == nil && s.Scan.Report.Gate.Decided }

// A Result says what was scanned and written.
type Result struct {
	Servers []Server
	// Written and Kept name files, from the repository's root. Those that were there already are kept.
	Written, Kept []string
	// Unwritten are the settings that belong in a file that was kept.
	Unwritten []capture.Setting
	// Secrets are the repository's secrets that the workflow reads.
	Secrets []string
	// AssumedLocal is set when nobody said where the server runs.
	AssumedLocal bool
}

// Run sets the repository up. It writes nothing unless a scan has proven it, and overwrites nothing.
func Run(ctx context.Context, job Job) (*Result, error) {
	o := job.Options
	if o.Target.URL != "" || o.Target.Container != "" {
		return nil, errors.New("init sets up a server that the workflow starts, so it takes no `url` or `container`; " +
			"docs/recipes.md has workflows for those")
	}
	files, err := filesOf(o)
	if err != nil {
		return nil, err
	}
	result := &Result{Kept: files.existing()}
	if len(result.Kept) == 2 {
		return result, nil
	}
	candidates, err := candidatesOf(job)
	if err != nil {
		return nil, err
	}
	shared, err := sharedSettings(job)
	if err != nil {
		return nil, err
	}
	result.AssumedLocal = o.Judgement.Deployment == "" && job.AskDeployment == nil

	for _, c := range candidates {
		if len(candidates) > 1 {
			job.Progress.Step("\n" + c.name)
		}
		result.Servers = append(result.Servers, prove(ctx, job, c, shared))
		if ctx.Err() != nil {
			return nil, fmt.Errorf("init was stopped, and wrote nothing: %w", context.Cause(ctx))
		}
	}
	proven := slices.DeleteFunc(slices.Clone(result.Servers), func(s Server) bool { return !s.Proven() })
	if len(proven) == 0 {
		return result, errors.New("no scan got a grade, so nothing was written. " +
			"Give init the options that the above asks for")
	}
	return result, files.write(proven, len(candidates) > 1, scan.Secrets(o).Redactor(), result)
}

// sharedSettings are the flags that are worth keeping, and the deployment.
func sharedSettings(job Job) ([]capture.Setting, error) {
	settings := slices.DeleteFunc(slices.Clone(job.Given), func(s capture.Setting) bool {
		return s.Option == "config" || strings.HasSuffix(s.Option, "-file") && s.Option != "ca-file"
	})
	if job.Options.Judgement.Deployment != "" {
		return settings, nil
	}
	// It is the strictest, so that a guess hides nothing.
	deployment := capture.Local
	if job.AskDeployment != nil {
		var err error
		if deployment, err = job.AskDeployment(); err != nil {
			return nil, err
		}
	}
	return append(settings, capture.Setting{Option: "deployment", Value: string(deployment)}), nil
}

func prove(ctx context.Context, job Job, c candidate, shared []capture.Setting) Server {
	o := job.Options
	o.Target = c.target
	o.Judgement.Deployment = cmp.Or(o.Judgement.Deployment, capture.Deployment(valueOf(shared, "deployment")))
	server := Server{Name: c.name}
	server.Scan, server.Err = scan.Run(ctx, o, job.Progress)
	if server.Err != nil {
		return server
	}
	server.settings = merged(shared, c.settings, server.Scan.Capture.Server.Discovered)
	if o.Access.Token != "" && valueOf(server.settings, "token") == "" {
		server.settings = append(server.settings, capture.Setting{Option: "token", Value: o.Access.Token})
	}
	return server
}

// merged lets later settings replace earlier ones, but for variables, which add up.
func merged(layers ...[]capture.Setting) []capture.Setting {
	var all []capture.Setting
	for _, layer := range layers {
		isReplaced := func(s capture.Setting) bool { return s.Option != "env" && valueOf(layer, s.Option) != "" }
		all = append(slices.DeleteFunc(all, isReplaced), layer...)
	}
	return all
}

func valueOf(settings []capture.Setting, option string) string {
	if at := slices.IndexFunc(settings, func(s capture.Setting) bool { return s.Option == option }); at >= 0 {
		return settings[at].Value
	}
	return ""
}

// Package fix adds the Host and Origin guard to a server's source, and keeps it only if a new scan proves it.
package fix

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/boot"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/fix/patch"
	"github.com/rampart/rampart/internal/guard"
	"github.com/rampart/rampart/internal/options"
	"github.com/rampart/rampart/internal/scan"
)

// A Job says which server to fix.
type Job struct {
	Options  options.Options
	Progress boot.Progress
	// DiffOnly asks for the likeliest patch, which is then neither written nor proven.
	DiffOnly bool
}

// An Outcome is how a job ended.
type Outcome int

// The outcomes. Only Fixed changes the source.
const (
	// NotFixed means that no patch was proven.
	NotFixed Outcome = iota
	Fixed
	// Proposed is the outcome of DiffOnly.
	Proposed
	// NotNeeded means that the scan found nothing that the guard would close.
	NotNeeded
	// OldBuild means that the source has the guard, and only a build from before it needed one.
	OldBuild
	// Undecided means that the scan saw too little to tell.
	Undecided
	// HasAllowlist means that the server has a setting of its own for the purpose.
	HasAllowlist
)

// A Result is what a job found and did. In its prose, backticks mark code and the text of others.
type Result struct {
	Outcome Outcome
	// After is the scan that proved the guard. It is nil unless the outcome is Fixed or OldBuild.
	Before, After *scan.Result
	Patch         patch.Patch
	// Reasons say why the outcome is NotFixed, one for each attempt.
	Reasons []string
	// Allowlists are the server's own settings for hosts and origins.
	Allowlists []Allowlist
	// Notes say what is left for the user to do.
	Notes []string
	// Language is the guard to add by hand. It is empty when there is none for the server.
	Language guard.Language
}

// ExitCode is the process's exit code: that of a failed gate while there is something to fix.
func (r *Result) ExitCode() int {
	switch r.Outcome {
	case Fixed, Proposed, NotNeeded, OldBuild:
		return audit.ExitPassed
	case Undecided:
		return audit.ExitError
	default:
		return audit.ExitFailed
	}
}

// Run scans the server, and fixes it if it needs the guard. After an error the source is as it was, unless
// the error says otherwise or there is a result too. The output files describe the source as Run leaves it.
func Run(ctx context.Context, job Job) (*Result, error) {
	t := job.Options.Target
	if t.URL != "" || t.Container != "" || t.Image != "" && t.Run == "" {
		return nil, errors.New("`rampart fix` must rebuild the server to prove its change: " +
			"use --dockerfile or --run, not --container or --image alone")
	}
	if err := scan.RemoveOldResults(job.Options); err != nil {
		return nil, err
	}
	result, err := job.run(ctx)
	if err != nil {
		return nil, err
	}
	last := result.Before
	if result.After != nil {
		last = result.After
	}
	_, err = scan.Judge(job.Options, func() (*capture.Capture, error) { return last.Capture, nil })
	return result, err
}

func (j Job) run(ctx context.Context) (*Result, error) {
	before, err := j.scan(ctx, j.Options)
	if err != nil {
		return nil, err
	}
	result := &Result{Before: before}
	if len(toClose(before.Report)) == 0 {
		result.Outcome = NotNeeded
		if len(before.Report.Incomplete) > 0 {
			result.Outcome = Undecided
		}
		return result, nil
	}

	p := projectOf(before, j.Options.Target)
	result.Language, result.Allowlists = p.language(), p.allowlists()
	hasAllowlist := j.hasOwnAllowlist(ctx, before, result.Allowlists)
	switch {
	case hasAllowlist:
		result.Outcome = HasAllowlist
	case j.DiffOnly:
		p.proposeFirst(result)
	default:
		return result, j.prove(ctx, p, result)
	}
	return result, context.Cause(ctx)
}

// scan writes no file, since the source that it sees may not stay.
func (j Job) scan(ctx context.Context, o options.Options, env ...options.Variable) (*scan.Result, error) {
	o = o.WithoutOutputFiles()
	o.Target.Env = slices.Concat(o.Target.Env, env)
	return scan.Run(ctx, o, j.Progress)
}

func (j Job) step(format string, args ...any) { j.Progress.Step(fmt.Sprintf(format, args...)) }

package boot

import (
	"reflect"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/options"
)

// This file keeps the old names working until every file of the package has moved off them.

type (
	// Target says which server to scan.
	Target = options.Target
	// A Variable is one NAME=value.
	Variable = options.Variable
	// A File is a file or folder to copy into the server's container.
	File = options.File

	legacyOptions = options.Options
	scan          = scanner
	vantage       = prober
	here          = localProber
	narrowed      = singlePortProber
	sighting      = observation
)

// TokenMark is replaced by a token that rampart generates.
const TokenMark = options.TokenMark

func withLegacyOptions(job Job) Job {
	if reflect.ValueOf(job.Options).IsZero() {
		job.Options = options.Options{Workspace: job.Workspace, InAction: job.InAction, Target: job.Target}
	}
	job.Workspace, job.InAction, job.Target = job.Options.Workspace, job.Options.InAction, job.Options.Target
	return job
}

func newScan(job Job) *scanner { return newScanner(job) }

func watch(wait func() *capture.Exit) *exitWatcher { return watchExit(wait) }

func (s *scanner) search(from prober, exits *exitWatcher) waiter { return s.waiter(from, exits) }

// Package options declares each option once, as flag, action input, config key and row of the docs.
package options

import (
	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/boot"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/internal/workspace"
)

// Options is everything that a user can ask for, parsed and checked.
// Paths are absolute or relative to Workspace.
type Options struct {
	// Workspace is the absolute path of the repository: the runner's workspace, or the current folder.
	Workspace string
	// InAction is set when rampart runs as the action, inside a container of its own.
	InAction bool
	// Workflow is the running workflow's file, relative to Workspace. It is empty outside the action.
	Workflow string
	// Config is the configuration file that was read.
	Config string
	// Notes say which keys of the config file were set aside, and why. They hold nobody's raw text.
	Notes []string

	Target    Target
	Access    Access
	Judgement Judgement
	Output    Output
}

// Path returns the absolute path of a file that an option names.
func (o Options) Path(name string) string { return workspace.Abs(o.Workspace, name) }

// What boot takes as it is.
type (
	// Target says which server to audit.
	Target = boot.Target
	// A Variable is one NAME=value.
	Variable = boot.Variable
	// A File is a file or folder to copy into the server's container.
	File = boot.File
)

// Access is what it takes to be served.
type Access struct {
	Token            string
	SecondToken      string
	TokenCommand     string
	Audience         string
	Scopes           []string
	TokenHeader      string
	TokenPassthrough bool
	Headers          capture.Header
	Host             string
	CAFile           string
}

// Judgement sets the gate.
type Judgement struct {
	// Deployment is empty when the target is to decide it.
	Deployment      capture.Deployment
	FailOn          rules.Severity
	MinScore        int
	Ignores         []audit.Ignore
	Baseline        string
	AllowIncomplete bool
	Stress          bool
}

// Output says where results go.
type Output struct {
	SARIFFile    string
	ReportFile   string
	MarkdownFile string
	CaptureFile  string
	Source       capture.Location
	Category     string

	UploadSARIF bool
	Comment     bool
	GitHubToken string
}

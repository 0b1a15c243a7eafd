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
	// Folder is the absolute path of where rampart was started: the runner's workspace, or the current folder.
	Folder string
	// Workspace is the absolute path of the server's files. It is Folder, unless a config file elsewhere describes the server.
	Workspace string
	// Checkouts holds the root of the Git checkout that is scanned, or each that it could be. It may be empty.
	Checkouts []string
	// InAction is set when rampart runs as the action, inside a container of its own.
	InAction bool
	// Workflow is the running workflow's file, relative to the repository. It is empty outside the action.
	Workflow string
	Config   Config
	// Notes say which keys of the config file were set aside, and why. They hold nobody's raw text.
	Notes []string

	Target    Target
	Access    Access
	Judgement Judgement
	Output    Output
}

// Config is the configuration file that was read. It is zero when there was none.
type Config struct {
	// Path is absolute, and Name is relative to the repository, where the file is inside it.
	Path, Name string
	// Baseline is the absolute path of the file's baseline, even if a flag overrides it.
	Baseline string
	// Settings are those of the file that took effect and that choose what is scanned. They are raw text.
	Settings []capture.Setting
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

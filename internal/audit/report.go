// Package audit turns a capture into a report: findings, score, grade and gate.
package audit

import (
	"time"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/rules"
)

// Format is the version of the JSON report.
const Format = 1

// A Report is the finished judgement that every output is rendered from.
// In its prose, whatever a server or a user wrote is inside backticks, which it cannot close.
type Report struct {
	Format int `json:"format"`
	// Score and Grade are nil when the audit is incomplete.
	Score  *int        `json:"score"`
	Grade  *Grade      `json:"grade"`
	Passed bool        `json:"passed"`
	Reach  rules.Reach `json:"reach"`
	// Findings are ordered by severity, each folded one straight after its cause.
	Findings []Finding `json:"findings"`
	// Ignored are the findings that an ignore took out of the score, the gate and the SARIF.
	Ignored []Finding            `json:"ignored,omitempty"`
	Rules   map[rules.ID]Outcome `json:"rules"`
	// Incomplete says why the audit is incomplete and what to do. It is empty when it is complete.
	Incomplete []string `json:"incomplete,omitempty"`
	Gate       Gate     `json:"gate"`
	Tested     Tested   `json:"tested"`
	// Listener has a row for each port and route. WholeListener is set when all that is known of was tried.
	Listener      []Route `json:"listener,omitempty"`
	WholeListener bool    `json:"whole_listener,omitempty"`
	// Notes are limits of the scan, and ignores that are stale or have expired.
	Notes []string `json:"notes,omitempty"`
}

// Grade is a letter, A to D or F.
type Grade string

// Outcome is how one rule ended.
type Outcome struct {
	Status rules.Status `json:"status"`
	Reason string       `json:"reason,omitempty"`
	// Needs names the option or the step that would let the rule run. A skip without it means "does not apply".
	Needs string `json:"needs,omitempty"`
}

// A Finding is a rule that fired.
type Finding struct {
	Rule     rules.ID       `json:"rule"`
	Severity rules.Severity `json:"severity"`
	Title    string         `json:"title"`
	Message  string         `json:"message"`
	// Location is zero when the capture was taken outside a repository.
	Location   capture.Location `json:"location,omitzero"`
	FoldedInto rules.ID         `json:"folded_into,omitempty"`
	Places     []capture.Place  `json:"places,omitempty"`
	// Ways let a later scan tell whether the finding has got worse.
	Ways  []Way        `json:"ways,omitempty"`
	Proof *rules.Proof `json:"proof,omitempty"`
	// Reproduce is a shell command line that shows the proof again.
	Reproduce string `json:"reproduce,omitempty"`
	// Explanation ties the evidence to how the source builds the transport.
	Explanation string `json:"explanation,omitempty"`
	Fix         Fix    `json:"fix"`
	// Baselined findings were in the baseline, and do not fail fail-on.
	Baselined bool `json:"baselined,omitempty"`
	// IgnoredFor is the reason that the ignore gave. It is the user's raw text.
	IgnoredFor string `json:"ignored_for,omitempty"`
}

// OpensAlert reports whether the finding belongs in code scanning.
func (f Finding) OpensAlert() bool { return f.FoldedInto == "" && f.Severity > rules.Info }

// A Fix says how to close a finding.
type Fix struct {
	Advice string `json:"advice"`
	// Code is a snippet for the server's own SDK, in Language.
	Code     string `json:"code,omitempty"`
	Language string `json:"language,omitempty"`
	// Automatic is set when `rampart fix` closes the finding.
	Automatic bool `json:"automatic,omitempty"`
}

// Gate is the policy that was in force, and how the report fared under it.
type Gate struct {
	FailOn          rules.Severity `json:"fail_on"`
	MinScore        int            `json:"min_score"`
	AllowIncomplete bool           `json:"allow_incomplete,omitempty"`
	Passthrough     bool           `json:"token_passthrough,omitempty"`
	Baseline        bool           `json:"baseline,omitempty"`
	Ignores         []Ignore       `json:"ignores,omitempty"`
	// Decided is false when the audit saw too little to pass: then there must be no SARIF.
	Decided bool `json:"decided"`
	// PassesAs lists the hosted deployments under which a local server that fails would not.
	PassesAs []capture.Deployment `json:"passes_as,omitempty"`
	// Failures say why the gate failed.
	Failures []string `json:"failures,omitempty"`
}

// An Ignore accepts a rule's finding.
type Ignore struct {
	Rule rules.ID `json:"rule"`
	// Reason is the user's raw text.
	Reason string `json:"reason"`
	// Until is the last day on which the ignore holds, in UTC; zero means for good.
	Until time.Time `json:"until,omitzero"`
}

// Tested says what the report is about. Its strings are raw text.
type Tested struct {
	Deployment capture.Deployment `json:"deployment"`
	Kind       capture.ServerKind `json:"kind"`
	Name       string             `json:"name"`
	Command    []string           `json:"command,omitempty"`
	Listeners  []string           `json:"listeners,omitempty"`
	Places     []capture.Place    `json:"places"`
	// Discovered are the settings that rampart worked out in order to start the server.
	Discovered []capture.Setting `json:"discovered,omitempty"`
	// Config is nil when no configuration file was read.
	Config *Config `json:"config,omitempty"`
	// SDK is the MCP SDK and its version, where the source shows them.
	SDK string `json:"sdk,omitempty"`
	// Log is the end of the server's output, kept when the server stopped or gave no control.
	Log []string `json:"log,omitempty"`
}

// Config says what the configuration file made rampart scan.
type Config struct {
	File     string            `json:"file"`
	Settings []capture.Setting `json:"settings,omitempty"`
}

// The exit codes.
const (
	ExitPassed = 0
	ExitError  = 1
	ExitFailed = 2
)

// ExitCode is the process's exit code for this report.
func (r *Report) ExitCode() int {
	switch {
	case len(r.Gate.Failures) > 0:
		return ExitFailed
	case r.Passed:
		return ExitPassed
	default:
		return ExitError
	}
}

// A Policy is what the user decided about the gate.
type Policy struct {
	FailOn          rules.Severity
	MinScore        int
	AllowIncomplete bool
	Ignores         []Ignore
	// Baseline is an earlier report whose findings do not fail FailOn.
	Baseline *Report
	// Today decides which ignores have expired.
	Today time.Time
}

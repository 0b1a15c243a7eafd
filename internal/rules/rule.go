// Package rules says what a rule is, and applies one to a capture so that it passes only on evidence.
// The rules themselves are declared in the packages under checks.
package rules

import (
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/sdk"
)

// ID names a rule, such as "RBND01".
type ID string

// A Rule is declared once, and becomes the catalog entry, the SARIF descriptor and a section of the docs.
// Its prose is plain text in which backticks mark code.
type Rule struct {
	ID       ID       `json:"id"`
	Severity Severity `json:"severity"`
	Title    string   `json:"title"`
	// Why says when the rule fires and what is at stake.
	Why string `json:"why"`
	// Fix is advice that holds for any server.
	Fix string `json:"fix"`
	CWE int    `json:"cwe,omitempty"`
	// Advisories are published defects of this kind.
	Advisories []string `json:"advisories,omitempty"`
	// FoldsInto lists the rules of which this one, when both fire, is only a consequence.
	FoldsInto []ID `json:"folds_into,omitempty"`
	// Topic selects the finding's line in the source, and the advice for its SDK.
	Topic sdk.Topic `json:"-"`
	// FixedByGuard is set when the guard that `rampart fix` adds closes the finding.
	FixedByGuard bool `json:"-"`

	// Needs are the probes without whose results the rule cannot pass. The first variant of the
	// first is the flaw's plainest form, which a baseline takes to include all others.
	Needs []*probe.Probe `json:"-"`
	// Reads are further probes that the rule sees. They can show a flaw, but their absence casts no doubt.
	Reads []*probe.Probe `json:"-"`
	// ReadsAll is for a rule about any reply at all.
	ReadsAll bool `json:"-"`
	// Requires says how far the scan must have come.
	Requires Requirement `json:"-"`
	// Unless skips the rule for how the scan was set up. The first that returns true wins.
	Unless []Exemption `json:"-"`
	// Judge is a pure function. Its capture holds only the control and the probes that the rule declares.
	Judge func(*capture.Capture) Verdict `json:"-"`
}

// A Requirement is what a rule takes of the server, besides its probes.
type Requirement int

// The requirements.
const (
	// ServedControl is that every endpoint served a normal request.
	ServedControl Requirement = iota
	// AnyAnswer is that something answered as MCP, if only to ask for a token.
	AnyAnswer
	// Nothing is for a rule about the source.
	Nothing
)

// An Exemption gives the verdict for a scan that a rule is not about.
type Exemption func(*capture.Capture) (Verdict, bool)

// The exemptions that several families use.
var (
	NotLocal Exemption = func(c *capture.Capture) (Verdict, bool) {
		return Untried("DNS rebinding is tried only on a local server", "deployment: local"), c.Deployment != capture.Local
	}
	Public Exemption = func(c *capture.Capture) (Verdict, bool) {
		return Skip("a public server is open on purpose"), c.Deployment == capture.Public
	}
)

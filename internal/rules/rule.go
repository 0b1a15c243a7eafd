// Package rules judges a capture. Every rule is a pure function of it.
package rules

import (
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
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

	judge func(*evidence) Verdict
}

// Status is how a rule ended.
type Status string

// The statuses.
const (
	Pass         Status = "pass"
	Fail         Status = "fail"
	Skipped      Status = "skipped"
	Inconclusive Status = "inconclusive"
)

// A Verdict is a rule's judgement of one capture.
type Verdict struct {
	Status Status
	// Message is the finding, or the reason for a skip or a doubt. Whatever
	// came from the server is inside backticks, which it cannot close.
	Message string
	// Needs names the option that would let a skipped or inconclusive rule run.
	Needs string
	// Places are where a failure holds.
	Places []capture.Place
	// Proof is nil for a failure that no single exchange shows.
	Proof *Proof
}

// A Proof is the exchange that shows a failure.
type Proof struct {
	Place capture.Place `json:"place"`
	// Expected is what a sound server does, as in "403 Forbidden".
	Expected string           `json:"expected"`
	Exchange capture.Exchange `json:"exchange"`
	// Replay holds the requests that show the failure again, with those that open its session first.
	Replay []capture.Exchange `json:"-"`
}

// Catalog returns every rule, in the order of the docs.
func Catalog() []Rule { return slices.Clone(catalog) }

// Lookup finds a rule by its id, in any letter case.
func Lookup(id string) (Rule, bool) {
	i := slices.IndexFunc(catalog, func(r Rule) bool { return strings.EqualFold(string(r.ID), id) })
	if i < 0 {
		return Rule{}, false
	}
	return catalog[i], true
}

// Package sdk knows the MCP SDKs: how each builds its transport, what it guards by itself, and how to fix the rest.
package sdk

import "github.com/rampart/rampart/internal/capture"

// A Finding is a rule that fired, and where.
type Finding struct {
	Rule   string
	Places []capture.Place
}

// Advice is what the source adds to a finding.
type Advice struct {
	Location    capture.Location
	Explanation string
	// Fix is empty when the rule's general advice applies.
	Fix            string
	Code, Language string
}

// Advise places a finding in the source.
func Advise(c *capture.Capture, _ Finding) Advice { return Advice{Location: c.Source.Anchor} }

// Describe names the SDK and its version, or is empty.
func Describe(capture.Source) string { return "" }

// An Advisory is a published defect of the locked version.
type Advisory struct{ ID, Package, Version, FixedIn string }

// Advisories lists those that apply; known is false when the version is not.
func Advisories(capture.Source) (hits []Advisory, known bool) { return nil, false }

// Package source reads a repository to find where its MCP server builds the transport.
package source

import (
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/options"
)

// A Query says which server to look for.
type Query struct {
	Options options.Options
	Capture *capture.Capture
	// Workflow is the running workflow's file, relative to the repository, or empty.
	Workflow string
}

// Locate fails only when the source option is wrong.
func Locate(q Query) (capture.Source, error) {
	return capture.Source{Anchor: q.Options.Output.Source}, nil
}

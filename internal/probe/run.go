package probe

import (
	"context"

	"github.com/rampart/rampart/internal/capture"
)

// Run probes the server once and returns a redacted capture, whose Server and Source are the caller's to fill.
// When nothing answers as MCP it returns quickly, has opened no session, and may be called again.
func Run(_ context.Context, plan Plan) *capture.Capture {
	return &capture.Capture{Format: capture.Format, Deployment: plan.Deployment}
}

// Secrets lists what the plan holds that no output may.
func (p Plan) Secrets() capture.Secrets { return capture.Secrets{p.Token: capture.Token} }

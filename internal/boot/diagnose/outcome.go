package diagnose

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/boot/await"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/discover"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/secret"
	"github.com/rampart/rampart/internal/strutil"
)

// Outcome describes a start, for the search for settings.
func Outcome(seen await.Observation, output string) discover.Outcome {
	outcome := discover.Outcome{Status: Status(seen), Output: output, Reply: seen.ErrorReplies()}
	switch outcome.Status {
	case discover.Stdio:
		outcome.Summary = "it speaks stdio"
	case discover.Silent:
		outcome.Summary = "it opens no port"
	case discover.Exited:
		outcome.Summary = fmt.Sprintf("it exits with code %d", seen.Exit.Code)
		if line := secret.Scrub(discover.Cause(outcome.Output)); line != "" {
			outcome.Summary += " (" + inert.Clip(line, 160) + ")"
		}
	case discover.Failing:
		outcome.Summary = "it listens, and does not answer as MCP"
		replies := seen.Replies()
		if at := slices.IndexFunc(replies, await.IsError); at >= 0 {
			outcome.Summary = "it answers " + describe(replies[at])
		}
	case discover.RequiresAuth:
		outcome.Summary = "it asks for a token"
	case discover.ServesSSE:
		outcome.Summary = "it serves HTTP+SSE"
	case discover.Serves:
		outcome.Summary = "it serves MCP over HTTP"
	}
	return outcome
}

// Status says how far a start got.
func Status(seen await.Observation) discover.Status {
	switch {
	case await.Ready(seen.Capture):
		return statusOf(seen.Capture)
	case seen.Stdio:
		return discover.Stdio
	case seen.Exit != nil:
		return discover.Exited
	case len(seen.View.Listeners) == 0:
		return discover.Silent
	default:
		return discover.Failing
	}
}

func statusOf(c *capture.Capture) discover.Status {
	status := discover.Failing
	for _, endpoint := range c.Endpoints {
		switch reply := endpoint.Control().Reply; {
		case endpoint.Served() && endpoint.Era != capture.SSE:
			return discover.Serves
		case endpoint.Served():
			status = discover.ServesSSE
		case reply.Status == http.StatusUnauthorized ||
			strutil.HasAny(strings.ToLower(reply.Body), "token", "authoriz", "authentic", "api key"):
			status = max(status, discover.RequiresAuth)
		}
	}
	return status
}

package boot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rampart/rampart/internal/boot/await"
	"github.com/rampart/rampart/internal/boot/cmdline"
	"github.com/rampart/rampart/internal/boot/diagnose"
	"github.com/rampart/rampart/internal/boot/engine"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/discover"
	"github.com/rampart/rampart/internal/inert"
)

const (
	// searchTime leaves a few seconds of the minute for removing containers.
	searchTime = 55 * time.Second
	// attemptTime is generous, since a wrong setting ends in an exit or an answer on stdio, and seldom in silence.
	attemptTime, helpTime = 40 * time.Second, 10 * time.Second
	attemptStallTime      = 2 * time.Second
)

// needsSettings reports whether other settings could get more out of the server than its first start did.
func (c *containers) needsSettings(first await.Observation) bool {
	switch status := diagnose.Status(first); status {
	case discover.RequiresAuth:
		return !c.hasCredentials()
	case discover.Exited:
		return !first.Exit.AtLimit && c.hints() == nil
	case discover.Failing:
		return !await.Ready(first.Capture) && first.ErrorReplies() != ""
	default:
		return status < discover.Failing && !first.Stalled
	}
}

// scanWithSearch scans a server whose first start has failed, with the settings that a search finds.
func (c *containers) scanWithSearch(ctx context.Context, first *startup, server capture.Server) (*capture.Capture, error) {
	offline, err := c.withoutNetwork(ctx)
	first.stop()
	if err != nil {
		return nil, err
	}
	outcome := first.outcome()
	c.step("Looking for settings, since %s", outcome.Summary)
	limited, cancel := context.WithTimeout(ctx, searchTime)
	defer cancel()
	attempts := &attempts{ctx: limited, user: c, offline: offline}
	found := discover.Search(c.query(outcome, c.image), attempts)
	if attempts.err != nil {
		return nil, attempts.err
	}
	if found.Best.Status < discover.RequiresAuth || len(found.Best.Settings) == 0 {
		first.search = &found
		return c.conclude(ctx, c, first, server, nil)
	}

	chosen := c.with(c.changesFor(found.Best.Settings, c.image))
	c.discovered = append(c.discovered, chosen.discovered...)
	server.Command, server.Notes = chosen.command(), append(server.Notes, notesOn(found)...)
	c.step("Starting %s with %s", server.Name, found.Best.Settings)
	result, err := chosen.scanStarted(ctx, chosen, server, nil)
	if err != nil {
		return nil, fmt.Errorf("%w\nrampart chose %s, which worked on an earlier try", err, inert.Quote(found.Best.Settings.String()))
	}
	return result, nil
}

// with returns the launcher of the same image with further settings.
func (c *containers) with(changes changes) *containers {
	return &containers{scanner: c.scanner.with(changes), session: c.session, image: c.image, hasWorkspace: c.hasWorkspace}
}

// withoutNetwork returns the launcher of the throw-away containers. For `run` they start
// from a copy of the first container, since they could not install anything themselves.
func (c *containers) withoutNetwork(ctx context.Context) (*containers, error) {
	offline := c.with(changes{network: "none"})
	if c.Target.Run == "" {
		return offline, nil
	}
	var err error
	if offline.image, err = c.latest.Load().server.Commit(ctx); err != nil {
		return nil, fmt.Errorf("keeping what `run` has installed: %w", err)
	}
	offline.Target.Run, offline.hasWorkspace = cmdline.WithoutInstall(c.Target.Run), true
	return offline, nil
}

// attempts starts the server for a search, in throw-away containers that have no network.
type attempts struct {
	ctx           context.Context
	user, offline *containers
	// err is a failure of the engine, which ends the search.
	err error
}

func (a *attempts) Start(settings discover.Settings) (discover.Outcome, bool) {
	outcome, ok := a.run(settings, attemptTime)
	if ok {
		a.user.step("  %s: %s", settings, outcome.Summary)
	}
	return outcome, ok
}

func (a *attempts) Help(settings discover.Settings) (string, bool) {
	outcome, ok := a.run(append(slices.Clone(settings), discover.Setting{Kind: discover.Flag, Name: "--help"}), helpTime)
	return outcome.Output, ok
}

func (a *attempts) run(settings discover.Settings, patience time.Duration) (discover.Outcome, bool) {
	host := a.offline.with(a.offline.changesFor(settings, a.offline.image))
	host.Plan.ControlOnly = true
	started, err := host.startUp(a.ctx, host, host.settings().WithToken(host.token))
	if err == nil {
		started.waiter.Patience, started.waiter.StallTime = min(started.waiter.Patience, patience), attemptStallTime
		started.waiter.Waiting = nil
		err = started.probe(a.ctx)
		started.stop()
		go func() { _ = host.latest.Load().sidecar.Remove() }() // A failure is reported on release.
	}
	switch {
	case a.ctx.Err() != nil:
		return discover.Outcome{}, false
	case errors.Is(err, diagnose.ErrNotStarted):
		return discover.Outcome{Status: discover.Exited, Summary: "it could not be started"}, true
	case err != nil:
		a.err = err
		return discover.Outcome{}, false
	}
	return started.outcome(), true
}

// outcome describes a start that has been stopped.
func (s *startup) outcome() discover.Outcome { return diagnose.Outcome(s.seen, s.output.Text()) }

// diagnoseStarted adds what a search tried. Where there was none, the repository may still give a lead.
func (s *scanner) diagnoseStarted(started *startup, server capture.Server, hints []string) error {
	if started.search == nil {
		started.search = new(discover.Search(s.query(started.outcome(), engine.Image{}), nil))
	}
	return s.advisor().NoAnswer(started.seen, server, hints, *started.search)
}

func notesOn(found discover.Result) []string {
	var notes []string
	if len(found.Best.Settings.Of(discover.Token)) > 0 {
		notes = append(notes, "The server accepted a token that rampart made up. "+
			"If it forwards tokens to a service that checks them, set `token-passthrough`.")
	}
	if found.TimedOut {
		notes = append(notes, "The search for settings ran out of time. Give the ones that it chose, and correct or add to them.")
	}
	return notes
}

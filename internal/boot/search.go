package boot

import (
	"context"
	"fmt"
	"time"

	"github.com/rampart/rampart/internal/boot/await"
	"github.com/rampart/rampart/internal/boot/cmdline"
	"github.com/rampart/rampart/internal/boot/diagnose"
	"github.com/rampart/rampart/internal/boot/engine"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/discover"
	"github.com/rampart/rampart/internal/inert"
)

// searchTime leaves a few seconds of the minute for removing containers.
const searchTime = 55 * time.Second

// concludeOrSearch returns the capture of the first start, unless other settings could do better.
func (c *containers) concludeOrSearch(
	ctx context.Context, first *startup, server capture.Server,
) (*capture.Capture, error) {
	if c.needsSettings(first.seen) {
		return c.scanWithSearch(ctx, first, server)
	}
	return c.conclude(ctx, c, first, server, c.hints())
}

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
func (c *containers) scanWithSearch(
	ctx context.Context, first *startup, server capture.Server,
) (*capture.Capture, error) {
	offline, err := c.withoutNetwork(ctx)
	// One that has answered on stdio runs on during the search, since it may yet open a port as well.
	runsOn := first.seen.Stdio && first.waiter.Stdio.WasAnswered()
	if !runsOn {
		first.stop()
	}
	if err != nil {
		return nil, err
	}
	found, err := c.search(ctx, first.outcome(), offline)
	if err != nil {
		return nil, err
	}
	if runsOn {
		if err := first.resume(ctx); err != nil {
			return nil, err
		}
		if await.Ready(first.seen.Capture) {
			return c.concludeOrSearch(ctx, first, server)
		}
	}
	hasChoice := found.Best.Status >= discover.RequiresAuth && len(found.Best.Settings) > 0
	if !hasChoice {
		first.search = &found
		return c.conclude(ctx, c, first, server, nil)
	}
	first.stop()

	chosen := c.with(c.changesFor(found.Best.Settings, c.image))
	chosen.searches = false
	if chosen.Target.Network == c.Target.Network {
		chosen.first.Store(c.unusedProber(first))
	}
	c.discovered = append(c.discovered, chosen.discovered...)
	server.Command, server.Notes = chosen.command(), append(server.Notes, notesOn(found)...)
	c.step("Starting %s with %s", server.Name, found.Best.Settings)
	result, err := chosen.scanStarted(ctx, chosen, server, nil)
	if err != nil {
		choice := inert.Quote(found.Best.Settings.String())
		return nil, fmt.Errorf("%w\nrampart chose %s, which worked on an earlier try", err, choice)
	}
	return result, nil
}

func (c *containers) search(ctx context.Context, first discover.Outcome, offline *containers) (discover.Result, error) {
	c.step("Looking for settings, since %s", first.Summary)
	ctx, cancel := context.WithTimeout(ctx, searchTime)
	defer cancel()
	server := &attempts{ctx: ctx, offline: offline}
	found := discover.Search(c.query(first, c.image), server)
	return found, server.err
}

// resume goes on waiting for a server that speaks stdio to open a port, for the rest of the full time.
func (s *startup) resume(ctx context.Context) error {
	waited := s.seen.Waited
	s.waiter.Stdio.Quick = false
	err := s.probe(ctx)
	s.seen.Waited += waited
	return err
}

// unusedProber returns the prober of the latest instance, which has been stopped, if that has left no trace in it.
func (c *containers) unusedProber(latest *startup) *startingProber {
	if _, hasIssuer := c.issuerConfig(); hasIssuer || latest.seen.Capture != nil {
		return nil
	}
	return c.latest.Load().sidecar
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

// with returns the launcher of the same image with further settings.
func (c *containers) with(changes changes) *containers {
	return &containers{scanner: c.scanner.with(changes), session: c.session, image: c.image, hasWorkspace: c.hasWorkspace}
}

// outcome describes how far a start got.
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
		notes = append(notes, "The search for settings ran out of time. "+
			"Give the ones that it chose, and correct or add to them.")
	}
	return notes
}

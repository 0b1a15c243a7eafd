package boot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rampart/rampart/internal/boot/await"
	"github.com/rampart/rampart/internal/boot/serverlog"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/secret"
	"github.com/rampart/rampart/internal/strutil"
)

// trialSlack is what a trial may take on top of a multiple of the server's first start-up.
const trialSlack = 3 * time.Second

// trials starts the server again with each bad token.
// The first instance is gone by now, so they cannot disturb its battery.
func (s *scanner) trials(ctx context.Context, host launcher, first await.Observation) ([]capture.Trial, error) {
	s.step("Starting the server with an empty and a one-character token")
	trials := []capture.Trial{{Token: capture.EmptyToken}, {Token: capture.ShortToken}}
	var group errgroup.Group
	if !host.apart() {
		group.SetLimit(1)
	}
	for i := range trials {
		group.Go(func() error { return s.try(ctx, host, first, &trials[i]) })
	}
	if err := group.Wait(); err != nil {
		return nil, fmt.Errorf("starting the server again, to try it with a bad token: %w", err)
	}
	return trials, nil
}

func (s *scanner) try(ctx context.Context, host launcher, first await.Observation, trial *capture.Trial) error {
	output := serverlog.NewWatcher(secret.Redactor{})
	running, err := host.start(ctx, s.settings().WithTrialToken(trial.Token), output)
	if errors.Is(err, errPortTaken) {
		return nil // Nothing can be learnt, which is what an empty trial says.
	}
	if err != nil {
		return err
	}
	wait := s.waiter(running, running.exits)
	wait.Plan.Token, wait.Plan.SecondToken, wait.Plan.ControlOnly = string(trial.Token), "", true
	wait.Plan.EmptyToken = trial.Token == capture.EmptyToken
	wait.Patience, wait.Waiting = min(wait.Patience, 3*first.Waited+trialSlack), nil
	named := wait.Wanted
	wait.Wanted = func(port uint16) bool { return named(port) && !first.HasNoMCP(port) }
	seen, err := wait.Run(ctx)
	if await.Ready(seen.Capture) {
		endpoints := seen.Capture.Endpoints
		served := slices.IndexFunc(endpoints, (*capture.Endpoint).Served)
		trial.Endpoint = endpoints[max(0, served)]
	}
	running.stop()
	// An exit is to the server's credit only if the token can have been the reason.
	lastLines := strings.ToLower(strings.Join(output.Log().Tail, "\n"))
	collided := strutil.HasAny(lastLines, "address already in use", "eaddrinuse")
	trial.Exited = seen.Exit != nil && !seen.Exit.AtLimit && !collided
	return err
}

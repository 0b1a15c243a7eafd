package boot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/discover"
	"github.com/rampart/rampart/internal/placeholder"
	"github.com/rampart/rampart/internal/secret"
)

// What a trial and a restart may take on top of a multiple of the server's first start-up.
const trialSlack, restartSlack = 3 * time.Second, 30 * time.Second

// A launcher starts the scan's server, as often as asked.
type launcher interface {
	start(ctx context.Context, l launch, output io.Writer) (*instance, error)
	// apart reports whether two instances can run at once without meeting.
	apart() bool
	// done says that no more instances will be started, and may end those that run.
	done()
}

// An instance is one start of the server.
type instance struct {
	prober
	exits *exitWatcher
	stdin io.WriteCloser
	// stop ends it, and returns when all its output has been delivered.
	stop func()
}

// A startup follows an instance from its start until it has been probed, or has failed to come up.
type startup struct {
	*instance
	waiter waiter
	log    *capture.LogWatcher
	output *transcript
	seen   observation
	// search is set when other settings were tried in vain.
	search *discover.Result

	// mu keeps a restart and the stop apart, since a cancelled probe does not wait for its restart.
	mu      sync.Mutex
	stopped bool
}

// startUp starts an instance, with a waiter that is ready to run.
func (s *scanner) startUp(ctx context.Context, host launcher, l launch) (*startup, error) {
	started := &startup{log: capture.NewLogWatcher(s.redactor), output: &transcript{redactor: s.redactor}}
	started.log.Excuse = s.echoesCommand
	stdio := &stdioCheck{believeLog: s.target.Port == 0, keepOpen: s.needsStdin}
	var err error
	if started.instance, err = host.start(ctx, l, io.MultiWriter(started.log, started.output, stdio)); err != nil {
		return nil, err
	}
	stdio.begin(started.stdin)
	started.waiter = s.waiter(started, started)
	started.waiter.stdio, started.waiter.log = stdio, started.output.text
	return started, nil
}

// await probes the instance as soon as it answers.
func (s *startup) await(ctx context.Context) (err error) {
	s.seen, err = s.waiter.run(ctx)
	return err
}

func (s *startup) ended(ctx context.Context, within time.Duration) *capture.Exit {
	return s.exits.ended(ctx, within)
}

// restart replaces the instance by one that has forgotten its failed logins. The log goes on.
func (s *startup) restart(ctx context.Context, host launcher, l launch) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped {
		return errNotRestarted
	}
	s.instance.stop()
	s.instance.stop = func() {}
	start := host.start
	if contained, ok := host.(*containers); ok {
		start = contained.startAgain
	}
	next, err := start(ctx, l, io.MultiWriter(s.log, s.output))
	if err == nil {
		s.instance = next
	}
	return err
}

// stop ends the instance, and takes in what its last output shows.
func (s *startup) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.instance.stop()
	s.stopped = true
	if !ready(s.seen.capture) && s.waiter.stdio.wasAnswered() {
		s.seen.stdio = true
	}
}

// probeStarted starts a server that is rampart's own and sends it every probe. It leaves the server running.
func (s *scanner) probeStarted(ctx context.Context, host launcher) (*startup, error) {
	s.Plan.Stress, s.Plan.Disposable = true, true
	l := s.token.launchWith(s.target)
	started, err := s.startUp(ctx, host, l)
	if err != nil {
		return nil, err
	}
	started.waiter.restart = func(ctx context.Context, why string) error {
		s.step("Restarting the server, %s", why)
		return started.restart(ctx, host, l)
	}
	if err := started.await(ctx); err != nil {
		host.done()
		started.stop()
		return nil, err
	}
	if !started.exitedWithItsInput() {
		return started, nil
	}
	started.stop()
	s.needsStdin = true
	return s.probeStarted(ctx, host)
}

// exitedWithItsInput recognises an HTTP server that was still starting when its input was closed.
// It may have answered some probes on its way out.
func (s *startup) exitedWithItsInput() bool {
	stdio, exit := s.waiter.stdio, s.seen.exit
	if exit == nil || exit.Code != 0 || !stdio.hungUp || stdio.wasAnswered() {
		return false
	}
	output := s.output.text()
	return strings.Contains(output, "stdin") || len(discover.Announcements(output)) > 0
}

// scanStarted is the scan of a server that is rampart's own, whether in a container or a process.
func (s *scanner) scanStarted(ctx context.Context, host launcher, server capture.Server, hints []string) (*capture.Capture, error) {
	started, err := s.probeStarted(ctx, host)
	if err != nil {
		return nil, err
	}
	return s.conclude(ctx, host, started, server, hints)
}

// conclude stops a server that has been probed, and returns its capture or says why there is none.
func (s *scanner) conclude(
	ctx context.Context, host launcher, started *startup, server capture.Server, hints []string,
) (*capture.Capture, error) {
	withTrials := s.token.made() && ready(started.seen.capture) && started.seen.capture.Served()
	if !withTrials {
		host.done()
	}
	started.stop()
	seen := started.seen
	server.Log, server.TokenInvented = started.log.Log(), s.token.made()
	if seen.exit != nil && server.Kind.Contained() && outOfProcesses(server.Log) {
		seen.exit.AtLimit = true
	}
	if !ready(seen.capture) {
		return nil, s.diagnoseStarted(started, server, hints)
	}
	c := seen.record(server)
	var err error
	if withTrials {
		c.Trials, err = s.trials(ctx, host, seen)
	}
	return c, err
}

// echoesCommand recognises npm, yarn or `sh -x` printing a command line that rampart put the token on.
func (s *scanner) echoesCommand(line string) bool {
	onCommandLine := strings.Contains(s.target.Run+strings.Join(s.target.Args, " "), placeholder.Token)
	marker, _, _ := strings.Cut(line, " ")
	return onCommandLine && slices.Contains([]string{">", "$", "+"}, marker) && !strings.Contains(line, ": "+string(secret.Token)) &&
		!strings.Contains(strings.ToLower(line), "bearer ")
}

// trials starts the server again with each bad token. The first instance is gone by now, so they cannot disturb its battery.
func (s *scanner) trials(ctx context.Context, host launcher, first observation) ([]capture.Trial, error) {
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

func (s *scanner) try(ctx context.Context, host launcher, first observation, trial *capture.Trial) error {
	output := capture.NewLogWatcher(secret.Redactor{})
	running, err := host.start(ctx, trialLaunch(s.target, trial.Token), output)
	if errors.Is(err, errPortTaken) {
		return nil // Nothing can be learnt, which is what an empty trial says.
	} else if err != nil {
		return err
	}
	wait := s.waiter(running, running.exits)
	wait.plan.Token, wait.plan.SecondToken, wait.plan.ControlOnly = string(trial.Token), "", true
	wait.plan.EmptyToken = trial.Token == capture.EmptyToken
	wait.patience, wait.waiting = min(wait.patience, 3*first.waited+trialSlack), nil
	named := wait.wanted
	wait.wanted = func(port uint16) bool { return named(port) && !first.hasNoMCP(port) }
	seen, err := wait.run(ctx)
	if ready(seen.capture) {
		trial.Endpoint = seen.capture.Endpoints[max(0, slices.IndexFunc(seen.capture.Endpoints, (*capture.Endpoint).Served))]
	}
	running.stop()
	// An exit is to the server's credit only if the token can have been the reason.
	collided := mentionsAny(strings.ToLower(strings.Join(output.Log().Tail, "\n")), "address already in use", "eaddrinuse")
	trial.Exited = seen.exit != nil && !seen.exit.AtLimit && !collided
	return err
}

// hasNoMCP reports whether a port was probed and served no MCP, as one for metrics.
func (seen observation) hasNoMCP(port uint16) bool {
	onPort := func(address string) bool { return strings.HasSuffix(address, fmt.Sprintf(":%d", port)) }
	return slices.ContainsFunc(texts(seen.probed), onPort) &&
		!slices.ContainsFunc(seen.capture.Endpoints, func(d *capture.Endpoint) bool { return d.Served() && onPort(d.Address) })
}

var errPortTaken = errors.New("stop what listens there, or give the server another `port`")

// checkPortFree keeps a stranger that has the server's port from being scanned in its place.
// The prober sees that port alone.
func checkPortFree(ctx context.Context, from prober) error {
	view, err := from.Look(ctx)
	if len(view.Listeners) > 0 {
		return fmt.Errorf("%s is already in use; %w", view.Listeners[0], errPortTaken)
	}
	return err
}

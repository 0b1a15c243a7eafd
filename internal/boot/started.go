package boot

import (
	"context"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rampart/rampart/internal/boot/await"
	"github.com/rampart/rampart/internal/boot/diagnose"
	"github.com/rampart/rampart/internal/boot/launch"
	"github.com/rampart/rampart/internal/boot/serverlog"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/discover"
	"github.com/rampart/rampart/internal/placeholder"
	"github.com/rampart/rampart/internal/secret"
)

// A launcher starts the scan's server, as often as asked.
type launcher interface {
	start(ctx context.Context, l launch.Settings, output io.Writer) (*instance, error)
	// startAgain replaces the latest instance, which has been stopped.
	startAgain(ctx context.Context, l launch.Settings, output io.Writer) (*instance, error)
	// apart reports whether two instances can run at once without meeting.
	apart() bool
	// done says that no more instances will be started, and may end those that run.
	done()
}

// An instance is one start of the server.
type instance struct {
	await.Prober
	exits *await.ExitWatcher
	stdin io.WriteCloser
	// stop ends it, and returns when all its output has been delivered.
	stop func()
}

// A startup follows an instance from its start until it has been probed, or has failed to come up.
type startup struct {
	*instance
	waiter await.Waiter
	log    *serverlog.Watcher
	output *serverlog.Transcript
	seen   await.Observation
	// search is set when other settings were tried in vain.
	search *discover.Result

	// mu keeps a restart and the stop apart, since a cancelled probe does not wait for its restart.
	mu      sync.Mutex
	stopped bool
}

// startUp starts an instance, with a waiter that is ready to run.
func (s *scanner) startUp(ctx context.Context, host launcher, l launch.Settings) (*startup, error) {
	started := &startup{log: serverlog.NewWatcher(s.redactor), output: &serverlog.Transcript{Redactor: s.redactor}}
	started.log.Excuse = s.echoesCommand
	stdio := &await.StdioCheck{BelieveLog: s.Target.Port == 0, KeepOpen: s.needsStdin, Quick: s.searches}
	var err error
	if started.instance, err = host.start(ctx, l, io.MultiWriter(started.log, started.output, stdio)); err != nil {
		return nil, err
	}
	stdio.Begin(started.stdin)
	started.waiter = s.waiter(started, started)
	started.waiter.Stdio, started.waiter.Log = stdio, started.output.Text
	return started, nil
}

// probe probes the instance as soon as it answers.
func (s *startup) probe(ctx context.Context) (err error) {
	s.seen, err = s.waiter.Run(ctx)
	return err
}

func (s *startup) Ended(ctx context.Context, within time.Duration) *capture.Exit {
	return s.exits.Ended(ctx, within)
}

// restart replaces the instance by one that has forgotten its failed logins. The log goes on.
func (s *startup) restart(ctx context.Context, host launcher, l launch.Settings) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped {
		return await.ErrNotRestarted
	}
	s.instance.stop()
	s.instance.stop = func() {}
	next, err := host.startAgain(ctx, l, io.MultiWriter(s.log, s.output))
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
	if !await.Ready(s.seen.Capture) && s.waiter.Stdio.WasAnswered() {
		s.seen.Stdio = true
	}
}

// probeStarted starts a server that is rampart's own and sends it every probe. It leaves the server running.
func (s *scanner) probeStarted(ctx context.Context, host launcher) (*startup, error) {
	s.Plan.Stress, s.Plan.Disposable = true, true
	l := s.settings().WithToken(s.token)
	started, err := s.startUp(ctx, host, l)
	if err != nil {
		return nil, err
	}
	restarts := 0
	started.waiter.Restart = func(ctx context.Context, why string) error {
		restarts++
		s.step("Restarting the server, %s (restart %d)", why, restarts)
		return started.restart(ctx, host, l)
	}
	if err := started.probe(ctx); err != nil {
		host.done()
		started.stop()
		return nil, err
	}
	if !started.waiter.Stdio.EndedServer(started.seen, started.output.Text()) {
		return started, nil
	}
	started.stop()
	s.needsStdin = true
	return s.probeStarted(ctx, host)
}

// scanStarted is the scan of a server that is rampart's own, whether in a container or a process.
func (s *scanner) scanStarted(
	ctx context.Context, host launcher, server capture.Server, hints []string,
) (*capture.Capture, error) {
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
	withTrials := s.token.Made() && await.Ready(started.seen.Capture) && started.seen.Capture.Served()
	if !withTrials {
		host.done()
	}
	started.stop()
	seen := started.seen
	server.Log, server.TokenInvented = started.log.Log(), s.token.Made()
	if seen.Exit != nil && server.Kind.Contained() && diagnose.OutOfProcesses(server.Log) {
		seen.Exit.AtLimit = true
	}
	if !await.Ready(seen.Capture) {
		return nil, s.diagnoseStarted(started, server, hints)
	}
	c := seen.Record(server)
	var err error
	if withTrials {
		c.Trials, err = s.trials(ctx, host, seen)
	}
	return c, err
}

// echoesCommand recognises npm, yarn or `sh -x` printing a command line that rampart put the token on.
func (s *scanner) echoesCommand(line string) bool {
	onCommandLine := strings.Contains(s.Target.Run+strings.Join(s.Target.Args, " "), placeholder.Token)
	marker, _, _ := strings.Cut(line, " ")
	isEcho := slices.Contains([]string{">", "$", "+"}, marker)
	isHeader := strings.Contains(line, ": "+string(secret.Token)) || strings.Contains(strings.ToLower(line), "bearer ")
	return onCommandLine && isEcho && !isHeader
}

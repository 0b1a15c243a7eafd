// Package boot starts or finds the server, and runs the probes from where an attacker arrives.
package boot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rampart/rampart/internal/boot/agent"
	"github.com/rampart/rampart/internal/boot/await"
	"github.com/rampart/rampart/internal/boot/diagnose"
	"github.com/rampart/rampart/internal/boot/engine"
	"github.com/rampart/rampart/internal/boot/launch"
	"github.com/rampart/rampart/internal/boot/serverlog"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/secret"
)

// A Job is one server to scan.
type Job struct {
	// Workspace is the absolute path of the repository, to which the target's paths are relative.
	Workspace string
	// InAction is set when rampart runs as the action, inside a container of its own.
	InAction bool
	Target   Target
	// Plan holds what it takes to be served. Where to probe is for [Scan] to find out.
	Plan probe.Plan
	// Routes reads those of the source, which takes a while in a large repository.
	Routes func() []probe.Route
	// TokenCommand prints the token, once the server is up.
	TokenCommand string
	// Audience and Scopes are for the test issuer's tokens.
	Audience string
	Scopes   []string
	Progress Progress
}

// Progress tells the user what is being waited for. What it is given is redacted, but not inert.
type Progress interface {
	Step(text string)
	Log(title string) io.WriteCloser
}

// Scan returns the redacted capture of the job's server, having removed whatever it started.
// An error is plain text of several lines, which says what to do next.
func Scan(ctx context.Context, job Job) (*capture.Capture, error) {
	s := newScanner(job)
	c, err := s.run(ctx)
	switch {
	case ctx.Err() != nil:
		return nil, fmt.Errorf("the scan was stopped: %w", context.Cause(ctx))
	case err != nil:
		return nil, errors.New(s.redactor.Text(err.Error()))
	}
	s.redact(c)
	// These come last, since a made-up token among them has to be shown.
	c.Server.Discovered = s.discovered
	return c, nil
}

// Agent is the prober inside a server's network namespace.
func Agent(ctx context.Context, stdin io.Reader, stdout io.Writer) error {
	return agent.Serve(ctx, stdin, stdout)
}

type scanner struct {
	Job
	// files are the target's, with their real paths, and templates the text of those that hold placeholders.
	files     []File
	templates map[string]string
	token     launch.Token
	redactor  secret.Redactor
	// latestShell runs `token-command` beside the instance that was started last.
	latestShell *atomic.Pointer[shell]
	// needsStdin is set once the server has exited because its input ended.
	needsStdin bool
	// searches is set while the verdict that the server speaks stdio only leads on to a search for settings.
	searches bool
	// exposed are the ports that the server's image announces.
	exposed []uint16
	// discovered are the settings that rampart has chosen, redacted.
	discovered []capture.Setting
}

func newScanner(job Job) *scanner {
	s := &scanner{Job: job, redactor: job.Secrets().Redactor()}
	s.Plan.OnSecrets, s.latestShell = s.redactor.Add, new(atomic.Pointer[shell])
	s.conceal(s.Target)
	return s
}

func (s *scanner) run(ctx context.Context) (*capture.Capture, error) {
	t := s.Target
	if t.URL == "" {
		s.Plan.Deployment = cmp.Or(s.Plan.Deployment, capture.Local)
	}
	if t.URL == "" && t.Container == "" && !t.runsLocally() {
		return s.scanContainer(ctx)
	}
	s.Plan.Routes = s.Routes()
	switch {
	case t.URL != "":
		return s.scanURL(ctx)
	case t.Container != "":
		return s.scanAttached(ctx)
	default:
		return s.scanProcess(ctx)
	}
}

func (s *scanner) advisor() diagnose.Advisor {
	t := s.Target
	return diagnose.Advisor{
		InAction: s.InAction, Attached: t.Container != "", Context: t.Context, Run: t.Run, Args: t.Args,
		Env: assignments(t.Env), Port: t.Port, StartupTimeout: t.StartupTimeout, Redactor: s.redactor,
	}
}

// waiter waits for the scan's own server.
func (s *scanner) waiter(from await.Prober, exits await.ExitReporter) await.Waiter {
	t := s.Target
	return await.Waiter{
		From: from, Exits: exits, Plan: s.Plan, Patience: t.StartupTimeout, Exposed: s.exposed,
		Log:        func() string { return "" },
		Settings:   fmt.Sprint(t.Env, t.Args, t.Run),
		OwnNetwork: !t.runsLocally() && t.Container == "" && !engine.Shared(t.Network),
		Wanted:     func(port uint16) bool { return t.Port == 0 || port == t.Port },
		Waiting: func(seen await.Observation) {
			waited := seen.Waited.Round(time.Second)
			s.step("Waiting for the server (%s of %s): %s", waited, t.StartupTimeout, diagnose.ListeningOn(seen.View))
		},
	}
}

func (s *scanner) step(format string, args ...any) {
	s.Progress.Step(s.redactor.Text(fmt.Sprintf(format, args...)))
}

// release ends a session. What it fails to remove is no reason to withhold the result.
func (s *scanner) release(session *engine.Session) {
	if err := session.Close(); err != nil {
		s.step("%v", err)
	}
}

// logged shows a task's output as it comes, redacted, and adds the end of it to the task's error.
func (s *scanner) logged(title string, task func(output io.Writer) error) error {
	shown := s.Progress.Log(s.redactor.Text(title))
	defer shown.Close()
	tail := serverlog.NewWatcher(secret.Redactor{})
	r, w := io.Pipe()
	var showing sync.WaitGroup
	showing.Go(func() { s.redactor.Copy(io.MultiWriter(tail, shown), r) })
	err := task(w)
	w.Close()
	showing.Wait()
	if err != nil {
		return fmt.Errorf("%w%s", err, diagnose.Quoted("The end of its output:", tail.Log().Tail))
	}
	return nil
}

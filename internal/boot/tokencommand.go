package boot

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/rampart/rampart/internal/boot/await"
	"github.com/rampart/rampart/internal/boot/diagnose"
	"github.com/rampart/rampart/internal/boot/engine"
	"github.com/rampart/rampart/internal/boot/process"
	"github.com/rampart/rampart/internal/boot/serverlog"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/secret"
)

// longestToken is more than any server takes in a header.
const longestToken = 16 << 10

// A shell runs a script where the server runs, and returns its exit code.
type shell func(ctx context.Context, script string, stdout, stderr io.Writer) (int, error)

func containerShell(session *engine.Session, id string) shell {
	return func(ctx context.Context, script string, stdout, stderr io.Writer) (int, error) {
		return session.Exec(ctx, id, append(slices.Clone(runShell), script), stdout, stderr)
	}
}

func localShell(dir string, env []string) shell {
	return func(ctx context.Context, script string, stdout, stderr io.Writer) (int, error) {
		return process.Run(ctx, process.Spec{Script: script, Dir: dir, Env: env, Output: stdout}, stderr)
	}
}

// withTokenCommand returns a prober that gets its token from `token-command`, if there is one.
func (s *scanner) withTokenCommand(from await.Prober, run shell) await.Prober {
	if s.TokenCommand == "" {
		return from
	}
	s.latestShell.Store(&run)
	return &commandProber{Prober: from, scanner: s}
}

// A commandProber runs `token-command` when the server first answers, and after each restart.
type commandProber struct {
	await.Prober
	scanner *scanner
	token   string
}

func (p *commandProber) Probe(ctx context.Context, plan probe.Plan) (*capture.Capture, error) {
	if plan.ControlOnly {
		return p.Prober.Probe(ctx, plan)
	}
	if p.token == "" {
		first := plan
		first.ControlOnly = true
		c, err := p.Prober.Probe(ctx, first)
		if err != nil || !await.Ready(c) {
			return c, err
		}
		if p.token, err = p.scanner.runTokenCommand(ctx); err != nil {
			return nil, fmt.Errorf("token-command: %w", err)
		}
	}
	plan.Hide = plan.Secrets()
	plan.Token, plan.RenewToken = p.token, p.scanner.runTokenCommand
	return p.Prober.Probe(ctx, plan)
}

func (s *scanner) runTokenCommand(ctx context.Context) (string, error) {
	s.step("Running token-command")
	ctx, cancel := context.WithTimeout(ctx, s.Target.StartupTimeout)
	defer cancel()
	stdout, stderr := &cappedBuffer{limit: longestToken}, serverlog.NewWatcher(s.redactor)
	run := *s.latestShell.Load()
	code, err := run(ctx, s.TokenCommand, stdout, stderr)
	// What it printed is never shown, since the token may be in it.
	token := strings.TrimSpace(stdout.text.String())
	switch {
	case ctx.Err() != nil:
		return "", fmt.Errorf("it did not end within `startup-timeout` (%s)", s.Target.StartupTimeout)
	case err != nil:
		return "", fmt.Errorf("it could not be run: %w", err)
	case strings.HasPrefix(token, "OCI runtime exec failed"):
		return "", errors.New("it needs /bin/sh, which could not be started in the server's container")
	case code != 0:
		return "", fmt.Errorf("it exited with code %d%s", code, diagnose.Quoted("Its error output:", stderr.Log().Tail))
	case token == "" && !stdout.overflowed:
		return "", fmt.Errorf("it printed nothing%s", diagnose.Quoted("Its error output:", stderr.Log().Tail))
	case stdout.overflowed || strings.ContainsFunc(token, unicode.IsControl):
		return "", errors.New("it printed more than a token. Have it print one line, as by adding `| tail -n 1`")
	}
	if s.Plan.TokenHeader == "" {
		token = strings.TrimPrefix(token, "Bearer ")
	}
	s.redactor.Add(secret.List{token: secret.Token})
	return token, nil
}

// A cappedBuffer drops what is written past its limit.
type cappedBuffer struct {
	limit      int
	text       strings.Builder
	overflowed bool
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	b.overflowed = b.overflowed || b.text.Len()+len(p) > b.limit
	if !b.overflowed {
		b.text.Write(p)
	}
	return len(p), nil
}

package boot

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/boot/await"
	"github.com/rampart/rampart/internal/boot/launch"
	"github.com/rampart/rampart/internal/boot/process"
	"github.com/rampart/rampart/internal/boot/sockets"
	"github.com/rampart/rampart/internal/capture"
)

// Here and not in main, so that any program that can start a server, a test included, can be its watchdog.
func init() { process.RunWatchdog() }

func (s *scanner) scanProcess(ctx context.Context) (*capture.Capture, error) {
	s.step("Starting %s", firstLine(s.Target.Run))
	s.makeToken()
	testIssuer, stopIssuer, err := s.startLocalIssuer()
	if err != nil {
		return nil, err
	}
	defer stopIssuer()
	server := capture.Server{Kind: capture.StartedProcess, Name: firstLine(s.Target.Run), Command: []string{s.Target.Run}}
	return s.scanStarted(ctx, processes{s, testIssuer}, server, nil)
}

// processes starts the server on this machine.
type processes struct {
	*scanner
	// issuer is nil unless the settings ask for one.
	issuer *launch.Issuer
}

func (processes) apart() bool { return false }

func (processes) done() {}

func (p processes) startAgain(ctx context.Context, l launch.Settings, output io.Writer) (*instance, error) {
	return p.start(ctx, l, output)
}

func (p processes) start(ctx context.Context, l launch.Settings, output io.Writer) (*instance, error) {
	l = l.WithIssuer(p.issuer)
	var tree *process.Tree
	from := await.LocalProber(func(ctx context.Context) (sockets.View, error) { return sockets.Around(tree.Listeners(ctx)) })
	if p.Target.Port != 0 {
		// A named port may be opened by another on the command's behalf, as by `docker compose up`.
		from = p.portOfMachine
		if err := checkPortFree(ctx, from); err != nil {
			return nil, err
		}
	}
	env := append(InheritedEnvironment(), l.Env...)
	tree, err := process.Start(process.Spec{Script: l.Run, Dir: p.Workspace, Env: env, Output: output})
	if err != nil {
		return nil, fmt.Errorf("starting the shell for `run`: %w", err)
	}
	exits := await.WatchExit(func() *capture.Exit { return &capture.Exit{Code: tree.Wait()} })
	return &instance{p.withTokenCommand(from, localShell(p.Workspace, env)), exits, tree.Stdin, tree.End}, nil
}

// InheritedEnvironment is rampart's own, less the credentials that were meant for rampart.
func InheritedEnvironment() []string {
	return slices.DeleteFunc(os.Environ(), func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		return name == "RAMPART_TOKEN" || name == "RAMPART_SECOND_TOKEN" || name == "GITHUB_TOKEN"
	})
}

func (p processes) portOfMachine(ctx context.Context) (sockets.View, error) {
	listeners, err := process.AllListeners(ctx)
	if err != nil {
		return sockets.View{}, err
	}
	view, err := sockets.Around(listeners)
	return view.On(p.isNamedPort), err
}

func firstLine(text string) string {
	if first, _, more := strings.Cut(text, "\n"); more {
		return first + " …"
	}
	return text
}

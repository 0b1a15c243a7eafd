package boot

import (
	"context"
	"fmt"

	"github.com/rampart/rampart/internal/boot/await"
	"github.com/rampart/rampart/internal/boot/engine"
	"github.com/rampart/rampart/internal/boot/serverlog"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/discover"
)

func (s *scanner) scanAttached(ctx context.Context) (*capture.Capture, error) {
	session, err := engine.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer s.release(session)
	found, err := session.Find(ctx, s.Target.Container)
	if err != nil {
		return nil, err
	}
	s.conceal(Target{Container: s.Target.Container, Args: found.Command, Env: parseEnvironment(found.Env)})

	server := capture.Server{Kind: capture.AttachedContainer, Name: s.Target.Container, Command: found.Command}
	output := serverlog.NewWatcher(s.redactor)
	fail := func(seen await.Observation) error {
		if session.LogTail(ctx, found, output) == nil {
			server.Log = shareable(output.Log(), seen.Exit)
		}
		return s.advisor().NoAnswer(seen, server, nil, discover.Result{})
	}
	switch {
	case !found.Running:
		return nil, fail(await.Observation{Exit: &capture.Exit{Code: found.ExitCode}})
	case engine.Shared(found.Network) && s.Target.Port == 0:
		return nil, s.advisor().NeedsPort(fmt.Sprintf("the network of %s (%s)", s.Target.Container, found.Network))
	}

	s.Plan.Attached = true
	s.step("Attaching to %s", s.Target.Container)
	sidecar, err := s.joinNamespace(ctx, session, engine.NetworkOf(found.ID))
	if err != nil {
		return nil, err
	}
	var from await.Prober = sidecar
	if engine.Shared(found.Network) {
		from = singlePortProber{sidecar, s.isNamedPort}
	}
	from = s.withTokenCommand(from, containerShell(session, found.ID))
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	seen, err := s.waiter(from, watchContainer(watching, session, found.ID, false)).Run(ctx)
	switch {
	case err != nil:
		return nil, err
	case !await.Ready(seen.Capture):
		return nil, fail(seen)
	}
	// A log that was read only in part would clear the server of leaking its token, so it counts as none.
	if session.LogSince(ctx, found, sidecar, output) == nil {
		server.Log = shareable(output.Log(), seen.Exit)
	}
	return seen.Record(server), nil
}

// shareable keeps of a live server's log only that the token was in it, since it may hold any client's session id.
func shareable(log *capture.Log, exit *capture.Exit) *capture.Log {
	if exit == nil {
		log.Tail = nil
	}
	return log
}

func (s *scanner) joinNamespace(ctx context.Context, session *engine.Session, network string) (*engine.Prober, error) {
	prober, err := session.Prober(ctx, network, s.logged)
	if err != nil {
		return nil, err
	}
	return prober, prober.Start(ctx)
}

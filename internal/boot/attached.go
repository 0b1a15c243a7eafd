package boot

import (
	"context"
	"fmt"

	"github.com/rampart/rampart/internal/boot/engine"
	"github.com/rampart/rampart/internal/capture"
)

func (s *scanner) scanAttached(ctx context.Context) (*capture.Capture, error) {
	session, err := engine.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer s.release(session)
	found, err := session.Find(ctx, s.target.Container)
	if err != nil {
		return nil, err
	}
	s.conceal(Target{Container: s.target.Container, Args: found.Command, Env: parseEnvironment(found.Env)})

	server := capture.Server{Kind: capture.AttachedContainer, Name: s.target.Container, Command: found.Command}
	output := capture.NewLogWatcher(s.redactor)
	fail := func(seen observation) error {
		if session.LogTail(ctx, found, output) == nil {
			server.Log = shareable(output.Log(), seen.exit)
		}
		return s.diagnose(seen, server, nil)
	}
	switch {
	case !found.Running:
		return nil, fail(observation{exit: &capture.Exit{Code: found.ExitCode}})
	case engine.Shared(found.Network) && s.target.Port == 0:
		return nil, s.needsPort(fmt.Sprintf("the network of %s (%s)", s.target.Container, found.Network))
	}

	s.Plan.Attached = true
	s.step("Attaching to %s", s.target.Container)
	sidecar, err := s.joinNamespace(ctx, session, engine.NetworkOf(found.ID))
	if err != nil {
		return nil, err
	}
	var from prober = sidecar
	if engine.Shared(found.Network) {
		from = singlePortProber{sidecar, s.isNamedPort}
	}
	from = s.withTokenCommand(from, containerShell(session, found.ID))
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	seen, err := s.waiter(from, watchContainer(watching, session, found.ID, false)).run(ctx)
	switch {
	case err != nil:
		return nil, err
	case !ready(seen.capture):
		return nil, fail(seen)
	}
	// A log that was read only in part would clear the server of leaking its token, so it counts as none.
	if session.LogSince(ctx, found, sidecar, output) == nil {
		server.Log = shareable(output.Log(), seen.exit)
	}
	return seen.record(server), nil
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

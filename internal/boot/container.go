package boot

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rampart/rampart/internal/boot/await"
	"github.com/rampart/rampart/internal/boot/cmdline"
	"github.com/rampart/rampart/internal/boot/engine"
	"github.com/rampart/rampart/internal/boot/launch"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe"
)

// workspaceCopy is where `run` finds the repository.
const workspaceCopy = "/workspace"

var runShell = []string{"/bin/sh", "-ec"}

// containers starts the server on the engine, each time in the namespace of a prober of its own.
type containers struct {
	*scanner
	session *engine.Session
	image   engine.Image
	// hasWorkspace is set when the image already holds the workspace and `files`.
	hasWorkspace bool
	// first is started while the image is being got, and taken by the first instance.
	first atomic.Pointer[startingProber]
	// latest is the instance that was started last.
	latest atomic.Pointer[containerInstance]
}

type containerInstance struct {
	sidecar *startingProber
	server  *engine.Container
	launch  launch.Settings
}

type startingProber struct {
	*engine.Prober
	// wait returns once the prober has started.
	wait func() error
}

func (s *scanner) scanContainer(ctx context.Context) (*capture.Capture, error) {
	if engine.Shared(s.Target.Network) && s.Target.Port == 0 {
		return nil, s.advisor().NeedsPort("`network: " + s.Target.Network + "`")
	}
	s.findDockerfile()
	if err := s.readFiles(); err != nil {
		return nil, err
	}
	s.makeToken()
	source, err := s.findBuildSource()
	if err != nil {
		return nil, err
	}
	// The source is read while the engine builds, pulls and starts.
	routes := make(chan []probe.Route, 1)
	go func() { routes <- s.Routes() }()
	session, err := engine.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer s.release(session)

	host := &containers{scanner: s, session: session}
	if err := host.getImage(ctx, source); err != nil {
		return nil, err
	}
	server := capture.Server{Kind: capture.StartedContainer, Name: s.Target.Image, Command: host.command()}
	if source != nil {
		server.Name, server.Notes = source.name, source.notes()
	}
	if len(server.Command) == 0 {
		return nil, s.advisor().NoCommand(server.Name)
	}
	s.step("Starting %s", server.Name)
	s.Plan.Routes = <-routes
	s.exposed, s.searches = host.image.Exposed, true
	started, err := s.probeStarted(ctx, host)
	if err != nil {
		return nil, err
	}
	return host.concludeOrSearch(ctx, started, server)
}

// getImage builds the source or, if that is nil, finds the target's image. The first prober starts meanwhile.
func (c *containers) getImage(ctx context.Context, source *buildSource) error {
	first, err := c.startProber(ctx)
	if err != nil {
		return err
	}
	c.first.Store(first)
	if source != nil {
		c.image, err = c.build(ctx, c.session, source)
	} else {
		c.image, err = c.pull(ctx)
	}
	if err != nil {
		return err
	}
	c.conceal(Target{Env: parseEnvironment(c.image.Env), Args: slices.Concat(c.image.Entrypoint, c.image.Cmd)})
	return nil
}

func (c *containers) pull(ctx context.Context) (engine.Image, error) {
	image, err := c.session.Image(ctx, c.Target.Image, c.logged)
	if err != nil {
		return image, c.advisor().NotPulled(err, c.Target.Image, c.session.Arch)
	}
	return image, nil
}

func (c *containers) command() []string {
	if c.Target.Run != "" {
		return append(slices.Clone(runShell), c.Target.Run)
	}
	return slices.Concat(c.image.Entrypoint, cmdline.WithArgs(c.image, c.Target.Args))
}

// hints is what to say about a server that fails to come up.
// Another architecture is no fault in itself, since some engines emulate it.
func (c *containers) hints() []string {
	if c.image.Arch == "" || c.image.Arch == c.session.Arch {
		return nil
	}
	const advice = "Use an image or a runner of the other's architecture, or install emulation first (docker/setup-qemu-action)."
	return []string{fmt.Sprintf("The image is for %s, and the engine runs %s. %s", c.image.Arch, c.session.Arch, advice)}
}

// apart is false on a named network too, where both instances would use the same database.
func (c *containers) apart() bool {
	return slices.Contains([]string{"", "bridge", "none"}, c.Target.Network)
}

// done removes the prober and the server side by side. A failure is reported on release.
func (c *containers) done() { _ = c.session.Close() }

func (c *containers) startProber(ctx context.Context) (*startingProber, error) {
	sidecar, err := c.session.Prober(ctx, c.Target.Network, c.logged)
	if err != nil {
		return nil, err
	}
	start := sync.OnceValue(func() error { return sidecar.Start(ctx) })
	go func() { _ = start() }() // Whoever waits for it gets the error.
	return &startingProber{sidecar, start}, nil
}

func (c *containers) start(ctx context.Context, l launch.Settings, output io.Writer) (_ *instance, err error) {
	sidecar := c.first.Swap(nil)
	if sidecar == nil {
		if sidecar, err = c.startProber(ctx); err != nil {
			return nil, err
		}
	}
	if l, err = c.startIssuer(ctx, sidecar, l); err != nil {
		return nil, err
	}
	return c.startBeside(ctx, sidecar, l, output)
}

// startAgain starts the server in the network of the latest instance, where the prober and the issuer already are.
func (c *containers) startAgain(ctx context.Context, _ launch.Settings, output io.Writer) (*instance, error) {
	latest := c.latest.Load()
	return c.startBeside(ctx, latest.sidecar, latest.launch, output)
}

func (c *containers) startBeside(
	ctx context.Context, sidecar *startingProber, l launch.Settings, output io.Writer,
) (*instance, error) {
	spec := engine.ServerSpec{Image: c.image, Cmd: cmdline.WithArgs(c.image, l.Args), Env: l.Env, Output: output}
	if l.Run != "" {
		spec.Entrypoint, spec.Cmd, spec.WorkingDir = runShell, []string{l.Run}, workspaceCopy
	}
	server, err := c.session.Server(ctx, sidecar.Prober, spec)
	if err == nil && !c.hasWorkspace {
		err = c.copyIn(ctx, server)
	}
	if err == nil {
		err = c.copyFilledFiles(ctx, server, l)
	}
	// A prober that did not start is the better explanation.
	err = cmp.Or(sidecar.wait(), err)
	if err != nil {
		return nil, err
	}

	c.latest.Store(&containerInstance{sidecar, server, l})
	var from await.Prober = sidecar
	if engine.Shared(c.Target.Network) {
		from = singlePortProber{sidecar, c.isNamedPort}
		if err := checkPortFree(ctx, from); err != nil {
			return nil, err
		}
	}
	if err := server.Start(ctx); err != nil {
		return nil, c.advisor().NotStarted(err, c.command(), c.hints())
	}
	from = c.withTokenCommand(from, containerShell(c.session, server.ID()))
	exits := watchContainer(ctx, c.session, server.ID(), true)
	stop := func() {
		remove := func() { _ = server.Remove() } // A failure is reported on release.
		if exits.Ended(ctx, 0) != nil {
			go remove() // Its output has ended and its ports are free, so nothing need wait.
		} else {
			remove()
		}
		server.Drain()
	}
	return &instance{from, exits, server.Stdin(), stop}, nil
}

func watchContainer(ctx context.Context, session *engine.Session, id string, limited bool) *await.ExitWatcher {
	return await.WatchExit(func() *capture.Exit {
		exit, err := session.Wait(ctx, id)
		if err != nil {
			return nil
		}
		return &capture.Exit{Code: exit.Code, AtLimit: limited && exit.OutOfMemory}
	})
}

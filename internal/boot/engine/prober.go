package engine

import (
	"context"
	"fmt"
	"io"
	"net/netip"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"

	"github.com/rampart/rampart/internal/boot/agent"
	"github.com/rampart/rampart/internal/boot/serverlog"
	"github.com/rampart/rampart/internal/secret"
)

const (
	proberRole = "prober"
	nobody     = "65534:65534"
	// A scan by another version of rampart may remove the image between its making and its use.
	imageAttempts = 4
	ipv6Switch    = "net.ipv6.conf.lo.disable_ipv6"
)

// offlineAddress is what a server with no network has besides loopback. It is reserved for documentation.
var offlineAddress = netip.AddrFrom4([4]byte{192, 0, 2, 2})

// NetworkOf names the network namespace of a container.
func NetworkOf(id string) string { return "container:" + id }

// Shared reports whether a network is a namespace in which others listen too.
func Shared(network string) bool {
	return network == "host" || container.NetworkMode(network).IsContainer()
}

// A Prober is rampart's agent in a container. A server joins the prober's namespace, and
// not the other way round, so the addresses stay when the server dies.
type Prober struct {
	*agent.Client
	container *Container
	network   string
}

// Prober creates a prober on a network: a name, "none", "host", [NetworkOf] a container, or "" for the default.
// Should it have to pull the released image, the output goes to log.
func (s *Session) Prober(ctx context.Context, network string, log Log) (*Prober, error) {
	image, err := s.proberImage(ctx)
	if err != nil {
		return nil, err
	}
	config, host := s.proberSettings(image.name, network)
	c, err := s.create(ctx, proberRole, config, host)
	for attempt := 0; errdefs.IsNotFound(err) && attempt < imageAttempts; attempt++ {
		if err := image.fetch(ctx, log); err != nil {
			return nil, err
		}
		if c, err = s.create(ctx, proberRole, config, host); err == nil {
			s.dropOtherProbers(ctx, image.name)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("creating rampart's prober: %w", err)
	}

	replies, stdout := io.Pipe()
	stderr := serverlog.NewWatcher(secret.Redactor{})
	if err := c.attach(ctx, stdout, stderr); err != nil {
		return nil, err
	}
	go func() {
		<-c.drained
		stdout.CloseWithError(fmt.Errorf("it ended early\n%s", strings.Join(stderr.Log().Tail, "\n")))
	}()
	return &Prober{agent.NewClient(c.Stdin(), replies), c, network}, nil
}

func (s *Session) proberSettings(image, network string) (container.Config, container.HostConfig) {
	config := container.Config{Image: image, Cmd: []string{"agent"}, User: nobody}
	host := container.HostConfig{
		NetworkMode:    container.NetworkMode(network),
		ReadonlyRootfs: true,
		CapDrop:        []string{"ALL"},
		IpcMode:        container.IPCModeNone,
	}
	switch {
	case network == "none":
		config.User, config.Hostname = "0", "server"
		host.CapAdd, host.ExtraHosts = []string{"NET_ADMIN"}, []string{"server:" + offlineAddress.String()}
	case network == "host" && s.remapsUsers:
		// The engine refuses its own network to any container that it remaps.
		host.UsernsMode = "host"
	}
	if !Shared(network) && s.hidesIPv6Loopback {
		host.Sysctls = map[string]string{ipv6Switch: "0"}
	}
	return config, host
}

// Start returns once the namespace is there to be joined.
func (p *Prober) Start(ctx context.Context) error {
	err := p.container.Start(ctx)
	switch {
	case errdefs.IsNotFound(err):
		return fmt.Errorf("there is no Docker network %q; `docker network ls` lists the ones that `network` can name", p.network)
	case err != nil:
		return fmt.Errorf("starting rampart's prober: %w", err)
	case p.network == "none":
		return p.Assign(ctx, offlineAddress)
	}
	return nil
}

// Remove ends the prober, and with it the addresses of its namespace. It may be called again.
func (p *Prober) Remove() error { return p.container.Remove() }

package engine

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
)

// StepNetwork names the namespace that "localhost" means to the other steps of the job
// whose action this process is. It returns "" when this process is in it already, as under act.
func (s *Session) StepNetwork(ctx context.Context) (string, error) {
	self, found, err := s.ownContainer(ctx)
	if !found {
		return "", err
	}
	network := self.HostConfig.NetworkMode
	if !network.IsUserDefined() {
		return "host", nil
	}
	// A job with `container:` has a network of its own, and its steps run where the runner mounts /__w.
	neighbours, err := s.running(ctx, "network", network.NetworkName())
	if err != nil {
		return "", err
	}
	for _, c := range neighbours {
		if slices.ContainsFunc(c.Mounts, func(m container.MountPoint) bool { return m.Destination == "/__w" }) {
			return NetworkOf(c.ID), nil
		}
	}
	return "host", nil
}

// ownContainer finds the container whose command this process is, if it has a network namespace of its own.
func (s *Session) ownContainer(ctx context.Context) (c container.InspectResponse, found bool, err error) {
	// A container's host name is the id of the one that owns its namespace, or else the machine's name.
	name, err := os.Hostname()
	if err != nil {
		return c, false, err
	}
	c, err = s.inspect(ctx, name)
	if errdefs.IsNotFound(err) {
		return c, false, nil
	}
	return c, err == nil && strings.HasPrefix(c.ID, name) && c.Path == os.Args[0], err
}

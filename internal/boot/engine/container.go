package engine

import (
	"context"
	"fmt"
	"io"
	"strconv"
	"sync"
	"time"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
)

// drainTime bounds the wait for the last output of a container that has ended.
const drainTime = 10 * time.Second

// A Container is one that the session made. Its output is streamed and never stored, so a flood costs no disk.
type Container struct {
	session *Session
	made    testcontainers.Container
	streams client.HijackedResponse
	drained chan struct{}
	remove  func() error
}

// create makes a container with its stdin open. It finishes even when cancelled,
// or the engine could make the container after the session had looked for it.
func (s *Session) create(
	ctx context.Context, role string, config container.Config, host container.HostConfig,
) (*Container, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	config.Labels = map[string]string{scanLabel: s.id, proberLabel: strconv.FormatBool(role == proberRole)}
	config.OpenStdin, config.StdinOnce = true, true
	config.AttachStdin, config.AttachStdout, config.AttachStderr = true, true, true
	config.Healthcheck = &container.HealthConfig{Test: []string{"NONE"}}
	host.LogConfig.Type = "none"
	host.SecurityOpt = append(host.SecurityOpt, "no-new-privileges")

	made, err := s.provider.CreateContainer(context.WithoutCancel(ctx), testcontainers.ContainerRequest{
		Name:               fmt.Sprintf("rampart-%s-%s-%d", s.id, role, s.serial.Add(1)),
		Image:              config.Image,
		ConfigModifier:     func(c *container.Config) { *c = config },
		HostConfigModifier: func(h *container.HostConfig) { *h = host },
	})
	if err != nil {
		return nil, err
	}
	c := &Container{session: s, made: made}
	c.remove = sync.OnceValue(func() error { return s.removeContainer(c.ID()) })
	s.mu.Lock()
	defer s.mu.Unlock()
	s.containers = append(s.containers, c)
	return c, nil
}

// ID is the engine's name for the container.
func (c *Container) ID() string { return c.made.GetContainerID() }

// attach connects the container's streams. Done before the start, it misses nothing.
func (c *Container) attach(ctx context.Context, stdout, stderr io.Writer) error {
	all := client.ContainerAttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true}
	attached, err := c.session.api.ContainerAttach(ctx, c.ID(), all)
	if err != nil {
		return err
	}
	c.streams, c.drained = attached.HijackedResponse, make(chan struct{})
	go func() {
		defer close(c.drained)
		defer c.streams.Close()
		_, _ = stdcopy.StdCopy(stdout, stderr, c.streams.Reader) // However it ends, there is no more to read.
	}()
	return nil
}

// Start starts the container. Like its creation, that is not cut short.
func (c *Container) Start(ctx context.Context) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	return c.made.Start(context.WithoutCancel(ctx))
}

// Stdin is the container's standard input.
func (c *Container) Stdin() io.WriteCloser { return halfCloser{c.streams.Conn, &c.streams} }

type halfCloser struct {
	io.Writer
	streams *client.HijackedResponse
}

func (h halfCloser) Close() error { return h.streams.CloseWrite() }

// Remove ends the container, and deletes it with its volumes. It may be called again.
func (c *Container) Remove() error { return c.remove() }

// Drain waits until all the output of a container that has ended has been delivered.
func (c *Container) Drain() {
	select {
	case <-c.drained:
	case <-time.After(drainTime):
		c.streams.Close()
	}
}

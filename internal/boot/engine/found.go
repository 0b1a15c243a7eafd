package engine

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/client"
)

const composeService = "com.docker.compose.service"

// A Found container is somebody else's. It is looked at, and left as it is.
type Found struct {
	ID           string
	Command, Env []string
	Network      string
	Running      bool
	ExitCode     int

	terminal bool
}

// Find takes a container's name or id, or the name of a Compose service that has one container running.
func (s *Session) Find(ctx context.Context, name string) (Found, error) {
	c, err := s.inspect(ctx, name)
	if errdefs.IsNotFound(err) {
		var id string
		if id, err = s.findService(ctx, name); err == nil {
			c, err = s.inspect(ctx, id)
		}
	}
	if err != nil {
		return Found{}, err
	}
	return Found{
		ID:       c.ID,
		Command:  append([]string{c.Path}, c.Args...),
		Env:      c.Config.Env,
		Network:  string(c.HostConfig.NetworkMode),
		Running:  c.State.Running && !c.State.Restarting,
		ExitCode: c.State.ExitCode,
		terminal: c.Config.Tty,
	}, nil
}

func (s *Session) findService(ctx context.Context, service string) (string, error) {
	found, err := s.running(ctx, "label", composeService+"="+service)
	if err != nil {
		return "", err
	}
	var names []string
	for _, c := range found {
		names = append(names, strings.TrimPrefix(c.Names[0], "/"))
	}
	slices.Sort(names)
	switch len(names) {
	case 0:
		return "", fmt.Errorf("there is no container or running Compose service %q.\n"+
			"`docker ps` lists the names. For one of a job's `services:`, use `container: ${{ job.services.NAME.id }}`", service)
	case 1:
		return names[0], nil
	default:
		return "", fmt.Errorf("the Compose service %q has several containers; set `container` to one of %s",
			service, strings.Join(names, ", "))
	}
}

// LogSince copies what a container has written since the prober was created, by the engine's clock.
func (s *Session) LogSince(ctx context.Context, c Found, p *Prober, output io.Writer) error {
	prober, err := s.inspect(ctx, p.container.ID())
	if err != nil {
		return err
	}
	return s.copyLog(ctx, c, client.ContainerLogsOptions{Since: prober.Created}, output)
}

// LogTail copies the last lines that a container has written.
func (s *Session) LogTail(ctx context.Context, c Found, output io.Writer) error {
	return s.copyLog(ctx, c, client.ContainerLogsOptions{Tail: "30"}, output)
}

func (s *Session) copyLog(ctx context.Context, c Found, which client.ContainerLogsOptions, output io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, drainTime)
	defer cancel()
	which.ShowStdout, which.ShowStderr = true, true
	log, err := s.api.ContainerLogs(ctx, c.ID, which)
	if err != nil {
		return err
	}
	defer log.Close()
	if c.terminal {
		_, err = io.Copy(output, log)
	} else {
		_, err = stdcopy.StdCopy(output, output, log)
	}
	return err
}

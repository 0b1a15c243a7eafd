package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
	"github.com/moby/sys/user"
)

// The limits of a server, which are there to stop a runaway.
const (
	MemoryLimit  = 4 << 30
	ProcessLimit = 4096
)

// A ServerSpec says what to run. What is left empty stays as the image has it.
type ServerSpec struct {
	Image           Image
	Entrypoint, Cmd []string
	Env             []string
	WorkingDir      string
	Output          io.Writer
}

// Server creates a container that shares the prober's network namespace and nothing else of it.
func (s *Session) Server(ctx context.Context, beside *Prober, spec ServerSpec) (*Container, error) {
	if beside.network == "host" && s.remapsUsers {
		// It would join the prober's user namespace too, and so be root on the host.
		return nil, errors.New("`network: host` is not possible on an engine that has userns-remap")
	}
	config := container.Config{
		Image: spec.Image.ID, Entrypoint: spec.Entrypoint, Cmd: spec.Cmd, Env: spec.Env, WorkingDir: spec.WorkingDir,
	}
	host := container.HostConfig{
		NetworkMode: container.NetworkMode(NetworkOf(beside.container.ID())),
		// Raw sockets would let it forge the traffic of its neighbours on the bridge.
		CapDrop: []string{"NET_RAW", "MKNOD"},
	}
	host.Memory, host.MemorySwap, host.PidsLimit = MemoryLimit, MemoryLimit, new(int64(ProcessLimit))
	c, err := s.create(ctx, "server", config, host)
	if err != nil {
		return nil, err
	}
	return c, c.attach(ctx, spec.Output, spec.Output)
}

// Unpack extracts a tar archive at the container's root. It needs no shell there.
func (c *Container) Unpack(ctx context.Context, archive io.Reader) error {
	options := client.CopyToContainerOptions{DestinationPath: "/", Content: archive}
	_, err := c.session.api.CopyToContainer(ctx, c.ID(), options)
	return err
}

// IsDir reports whether the container has a folder at that path.
func (c *Container) IsDir(ctx context.Context, path string) bool {
	found, err := c.session.api.ContainerStatPath(ctx, c.ID(), client.ContainerStatPathOptions{Path: path + "/."})
	return err == nil && found.Stat.Mode.IsDir()
}

// LookUp finds the ids behind an image's USER.
func (c *Container) LookUp(ctx context.Context, name string) (uid, gid int, err error) {
	if name == "" {
		return 0, 0, nil
	}
	found, err := user.GetExecUser(name, nil, c.smallFile(ctx, "/etc/passwd"), c.smallFile(ctx, "/etc/group"))
	if err != nil {
		return 0, 0, fmt.Errorf("the image's USER: %w", err)
	}
	return found.Uid, found.Gid, nil
}

// smallFile reads the beginning of a file. One that cannot be read is empty.
func (c *Container) smallFile(ctx context.Context, path string) io.Reader {
	var text bytes.Buffer
	if file, err := c.made.CopyFileFromContainer(ctx, path); err == nil {
		defer file.Close()
		_, _ = io.CopyN(&text, file, 1<<20)
	}
	return &text
}

// An Exit is how a container ended.
type Exit struct {
	Code        int
	OutOfMemory bool
}

// Wait returns when a container that was started no longer runs.
func (s *Session) Wait(ctx context.Context, id string) (Exit, error) {
	waiting := s.api.ContainerWait(ctx, id, client.ContainerWaitOptions{Condition: container.WaitConditionNotRunning})
	select {
	case err := <-waiting.Error:
		return Exit{}, err
	case result := <-waiting.Result:
		found, err := s.inspect(ctx, id)
		return Exit{Code: int(result.StatusCode), OutOfMemory: err == nil && found.State.OOMKilled}, nil
	}
}

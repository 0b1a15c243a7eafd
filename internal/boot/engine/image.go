package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
)

// stopTime is how long the docker CLI has to call off a build.
const stopTime = 2 * time.Second

// An Image is one that the engine has.
type Image struct {
	ID, Arch         string
	Entrypoint, Cmd  []string
	User, WorkingDir string
	Env              []string
	// Exposed are the TCP ports of EXPOSE, in order.
	Exposed []uint16
}

// A Log runs a task with somewhere to write its output, and adds the end of that to the task's error.
type Log func(title string, task func(output io.Writer) error) error

// Image finds an image, and pulls it if the engine does not have it.
func (s *Session) Image(ctx context.Context, name string, log Log) (Image, error) {
	image, err := s.localImage(ctx, name)
	if !errdefs.IsNotFound(err) {
		return image, err
	}
	if err := s.pull(ctx, name, log); err != nil {
		return Image{}, err
	}
	return s.localImage(ctx, name)
}

func (s *Session) localImage(ctx context.Context, name string) (Image, error) {
	found, err := s.api.ImageInspect(ctx, name)
	if err != nil {
		return Image{}, err
	}
	image := Image{ID: found.ID, Arch: found.Architecture}
	if c := found.Config; c != nil {
		image.Entrypoint, image.Cmd, image.User, image.WorkingDir = c.Entrypoint, c.Cmd, c.User, c.WorkingDir
		image.Env = c.Env
		for exposed := range c.ExposedPorts {
			if port, err := network.ParsePort(exposed); err == nil && port.Proto() == network.TCP {
				image.Exposed = append(image.Exposed, port.Num())
			}
		}
		slices.Sort(image.Exposed)
	}
	return image, nil
}

func (s *Session) pull(ctx context.Context, name string, log Log) error {
	return log("Pulling "+name, func(output io.Writer) error { return s.docker(ctx, output, "pull", "--", name) })
}

// A BuildSpec is a build's input.
type BuildSpec struct {
	// Context and Dockerfile are absolute paths.
	Context, Dockerfile string
	Args                []string
	Target              string
}

func builtImage(scan string) string { return "rampart-build:" + scan }

// Build makes the session's image, with BuildKit.
func (s *Session) Build(ctx context.Context, spec BuildSpec, output io.Writer) (Image, error) {
	s.built.Store(true)
	args := []string{
		"build", "--progress=plain", "--tag=" + builtImage(s.id), "--label=" + scanLabel + "=" + s.id,
		"--file=" + spec.Dockerfile, "--target=" + spec.Target,
	}
	for _, arg := range spec.Args {
		args = append(args, "--build-arg="+arg)
	}
	build := func(flags ...string) (Image, error) {
		if err := s.docker(ctx, output, slices.Concat(args, flags, []string{spec.Context})...); err != nil {
			return Image{}, err
		}
		return s.localImage(ctx, builtImage(s.id))
	}
	image, err := build()
	if errdefs.IsNotFound(err) {
		// On Podman, buildx keeps the image unless it gets this flag, which a docker without buildx refuses.
		return build("--load")
	}
	return image, err
}

// docker runs the CLI, since only it gives a build BuildKit's session and a pull the user's credential helpers.
func (s *Session) docker(ctx context.Context, output io.Writer, args ...string) error {
	command := exec.CommandContext(ctx, "docker", args...)
	command.Env = append(os.Environ(),
		"DOCKER_HOST="+s.api.DaemonHost(), "DOCKER_CONTEXT=", "DOCKER_BUILDKIT=1",
		// Any builder but the engine's own would keep the image to itself.
		"BUILDX_BUILDER=default",
		// The image is thrown away, so it needs no provenance, for which buildx would run git in the repository.
		"BUILDX_NO_DEFAULT_ATTESTATIONS=1", "BUILDX_GIT_INFO=0",
	)
	command.Stdout, command.Stderr = output, output
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	command.WaitDelay = stopTime
	err := command.Run()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("`docker %s` needs the docker command, which is not on the PATH", args[0])
	case err != nil:
		return fmt.Errorf("`docker %s` failed (%w)", args[0], err)
	}
	return nil
}

// Commit makes the session's image out of a container as it is now, in a session that has built none.
// It finishes even when cancelled, or the engine could make the image after the session had looked for it.
func (c *Container) Commit(ctx context.Context) (Image, error) {
	s := c.session
	s.built.Store(true)
	options := client.ContainerCommitOptions{Reference: builtImage(s.id)}
	if _, err := s.api.ContainerCommit(context.WithoutCancel(ctx), c.ID(), options); err != nil {
		return Image{}, err
	}
	return s.localImage(ctx, builtImage(s.id))
}

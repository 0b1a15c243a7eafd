package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"sync"

	"github.com/cpuguy83/dockercfg"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/log"
)

// ErrUnreachable is wrapped by the error of [Open] when no engine answers.
var ErrUnreachable = errors.New("no Docker engine answers")

// connect finds the engine that the docker command would use.
func connect(ctx context.Context) (*testcontainers.DockerProvider, error) {
	if err := configure(); err != nil {
		return nil, err
	}
	// testcontainers would pass over a DOCKER_HOST that is down, and use another engine.
	if os.Getenv(client.EnvOverrideHost) != "" {
		named, err := client.New(client.FromEnv)
		if err != nil {
			return nil, err
		}
		defer named.Close()
		if _, err := named.Ping(ctx, client.PingOptions{}); err != nil {
			return nil, err
		}
	}
	return testcontainers.NewDockerProvider()
}

// configure sets testcontainers' process-wide state, which scans that run side by side must not write again.
var configure = sync.OnceValue(func() error {
	log.SetDefault(log.NewNoopLogger())
	// Ryuk would be pulled from Docker Hub on every fresh runner. The socket's path is only
	// for Ryuk to mount, and finding it takes one more slow call to the engine.
	return errors.Join(
		os.Setenv("TESTCONTAINERS_RYUK_DISABLED", "true"),
		os.Setenv("TESTCONTAINERS_DOCKER_SOCKET_OVERRIDE", "/var/run/docker.sock"),
		followDockerContext(),
	)
})

// followDockerContext names the current context's engine in DOCKER_HOST, since testcontainers knows of no contexts.
func followDockerContext() error {
	config, _ := dockercfg.LoadDefaultConfig() // Without the file, the context is the default.
	name := cmp.Or(os.Getenv("DOCKER_CONTEXT"), config.CurrentContext, "default")
	if name == "default" || os.Getenv(client.EnvOverrideHost) != "" {
		return nil
	}
	printed, err := exec.Command("docker", "context", "inspect", "--format={{.Endpoints.docker.Host}}", "--", name).Output()
	host := strings.TrimSpace(string(printed))
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return nil
	case err != nil:
		return fmt.Errorf("`docker context inspect` does not find the current context, %q", name)
	case strings.HasPrefix(host, "ssh://"):
		return fmt.Errorf("the Docker context %q is reached over SSH, which rampart cannot use", name)
	}
	return os.Setenv(client.EnvOverrideHost, host)
}

func unreachable(err error) error {
	advice := "Start Docker, or set DOCKER_HOST to its socket."
	if errors.Is(err, fs.ErrPermission) || strings.Contains(err.Error(), "permission denied") {
		advice = "Add your user to the docker group, or use a rootless engine."
	}
	const without = "Without Docker, use `rampart scan --run 'COMMAND'`, or `rampart probe URL` for a server that is running"
	return fmt.Errorf("%w: %w\n%s\n%s", ErrUnreachable, err, advice, without)
}

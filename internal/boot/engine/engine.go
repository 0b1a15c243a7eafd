// Package engine runs a scan's containers on a Docker engine, and sees to it that none outlives the scan.
package engine

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	dockerspec "github.com/moby/docker-image-spec/specs-go/v1"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
	"github.com/moby/moby/client/pkg/versions"
	"github.com/testcontainers/testcontainers-go"
)

// A Session is one scan's use of the engine. Its first container must be a [Session.Prober]
// that stays until [Session.Close]: that is how other scans tell that this one is alive.
type Session struct {
	// Arch is the engine's architecture, as images and Go name it.
	Arch string

	id       string
	provider *testcontainers.DockerProvider
	api      client.APIClient
	sweeping sync.WaitGroup
	serial   atomic.Int32
	// built is set while the session may have an image to remove.
	built atomic.Bool
	// Before Docker 26, a container has no ::1 unless it asks.
	hidesIPv6Loopback bool
	// remapsUsers is the engine's userns-remap.
	remapsUsers bool

	mu         sync.Mutex
	containers []*Container
}

// Open connects to the engine, and meanwhile sweeps up after scans that were killed.
func Open(ctx context.Context) (*Session, error) {
	provider, err := connect(ctx)
	if err != nil {
		return nil, unreachable(err)
	}
	s := &Session{id: strings.ToLower(rand.Text()[:12]), provider: provider, api: provider.Client()}
	info, err := s.api.Info(ctx, client.InfoOptions{})
	if err != nil {
		return nil, unreachable(err)
	}
	if info.Info.OSType != "linux" {
		return nil, fmt.Errorf("the Docker engine runs %s containers; switch it to Linux containers", info.Info.OSType)
	}
	s.Arch = strings.NewReplacer("x86_64", "amd64", "aarch64", "arm64").Replace(info.Info.Architecture)
	s.hidesIPv6Loopback = kernelHasIPv6() && versions.LessThan(info.Info.ServerVersion, "26")
	s.remapsUsers = slices.Contains(info.Info.SecurityOptions, "name=userns")
	provider.SetClient(imagesResolved{s.api})
	s.sweeping.Go(func() { s.sweep(ctx) })
	return s, nil
}

func (s *Session) inspect(ctx context.Context, name string) (container.InspectResponse, error) {
	found, err := s.api.ContainerInspect(ctx, name, client.ContainerInspectOptions{})
	return found.Container, err
}

// running lists the running containers that pass one of the filters of `docker ps`.
func (s *Session) running(ctx context.Context, filter, value string) ([]container.Summary, error) {
	found, err := s.api.ContainerList(ctx, client.ContainerListOptions{Filters: client.Filters{}.Add(filter, value)})
	return found.Items, err
}

func kernelHasIPv6() bool {
	_, err := os.Stat("/proc/sys/net/ipv6")
	return err == nil
}

// imagesResolved hides images from testcontainers, which would otherwise retry a
// failed pull for a quarter of an hour and publish every port that an image exposes.
type imagesResolved struct{ client.APIClient }

func (imagesResolved) ImageInspect(
	context.Context, string, ...client.ImageInspectOption,
) (client.ImageInspectResult, error) {
	var blank client.ImageInspectResult
	blank.Config = new(dockerspec.DockerOCIImageConfig)
	return blank, nil
}

// Close keeps the connections, which testcontainers drops after every call.
func (imagesResolved) Close() error { return nil }

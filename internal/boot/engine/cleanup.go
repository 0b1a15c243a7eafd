package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
)

const (
	// scanLabel holds the id of the scan that made a container or an image.
	scanLabel = "rampart.scan"
	// proberLabel marks a prober. It ends with its stdin, and so with its scan, however that ends.
	proberLabel = "rampart.prober"

	// removalTime is for a busy disk. The engine finishes a removal even if rampart is killed meanwhile.
	removalTime = 30 * time.Second
	// startingTime is how long a prober may be created but not started, and its scan count as alive.
	startingTime = 2 * time.Minute
)

// Close removes all that the session made. It may be called again.
func (s *Session) Close() error {
	s.mu.Lock()
	containers := slices.Clone(s.containers)
	s.mu.Unlock()

	errs := make([]error, len(containers))
	var removals sync.WaitGroup
	for i, c := range containers {
		removals.Go(func() { errs[i] = c.Remove() })
	}
	removals.Wait()
	err := errors.Join(errs...)
	if s.built.Swap(false) {
		err = errors.Join(err, s.removeImage(builtImage(s.id)))
	}
	s.sweeping.Wait()
	if err != nil {
		return fmt.Errorf("could not clean up, which the next scan will do: %w", err)
	}
	return nil
}

func (s *Session) removeContainer(name string) error {
	return remove(func(ctx context.Context) error {
		_, err := s.api.ContainerRemove(ctx, name, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
		if errdefs.IsConflict(err) { // Another scan's sweep was first.
			gone := s.api.ContainerWait(ctx, name, client.ContainerWaitOptions{Condition: container.WaitConditionRemoved})
			select {
			case <-gone.Result:
				return nil
			case err = <-gone.Error:
			}
		}
		return err
	})
}

func (s *Session) removeImage(name string) error {
	return remove(func(ctx context.Context) error {
		_, err := s.api.ImageRemove(ctx, name, client.ImageRemoveOptions{PruneChildren: true})
		return err
	})
}

// remove goes ahead when the scan was cancelled, and is content to find nothing.
func remove(call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), removalTime)
	defer cancel()
	if err := call(ctx); !errdefs.IsNotFound(err) {
		return err
	}
	return nil
}

// sweep removes what belongs to scans that have no live prober. What it cannot remove is left to the next.
func (s *Session) sweep(ctx context.Context) {
	// Images are listed first: the prober of a live scan is older than its image, so the second list has it.
	labelled := client.Filters{}.Add("label", scanLabel)
	images, err := s.api.ImageList(ctx, client.ImageListOptions{Filters: labelled})
	if err != nil {
		return
	}
	containers, err := s.api.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: labelled})
	if err != nil {
		return
	}
	alive := map[string]bool{s.id: true}
	for _, c := range containers.Items {
		if isLiveProber(c) {
			alive[c.Labels[scanLabel]] = true
		}
	}
	var removals sync.WaitGroup
	for _, c := range containers.Items {
		if !alive[c.Labels[scanLabel]] {
			removals.Go(func() { _ = s.removeContainer(c.ID) })
		}
	}
	removals.Wait()
	for _, image := range images.Items {
		if scan := image.Labels[scanLabel]; !alive[scan] {
			_ = s.removeImage(builtImage(scan))
		}
	}
}

func isLiveProber(c container.Summary) bool {
	starting := c.State == container.StateCreated && time.Since(time.Unix(c.Created, 0)) < startingTime
	running := c.State == container.StateRunning || c.State == container.StatePaused
	return c.Labels[proberLabel] == "true" && (starting || running)
}

package engine

import (
	"context"

	"github.com/moby/moby/client"
)

// Commit makes the session's image out of a container as it is now, in a session that has built none.
// It finishes even when cancelled, or the engine could make the image after the session had looked for it.
func (c *Container) Commit(ctx context.Context) (Image, error) {
	s := c.session
	s.mu.Lock()
	s.built = true
	s.mu.Unlock()
	_, err := s.api.ContainerCommit(context.WithoutCancel(ctx), c.ID(), client.ContainerCommitOptions{Reference: builtImage(s.id)})
	if err != nil {
		return Image{}, err
	}
	return s.localImage(ctx, builtImage(s.id))
}

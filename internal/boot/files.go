package boot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/boot/bundle"
	"github.com/rampart/rampart/internal/boot/engine"
	"github.com/rampart/rampart/internal/boot/launch"
	"github.com/rampart/rampart/internal/workspace"
)

// readFiles checks `files` before anything is built, and reads those that hold placeholders.
func (s *scanner) readFiles() (err error) {
	s.files = slices.Clone(s.Target.Files)
	for i, file := range s.files {
		s.files[i].Source, err = workspace.Resolve(s.Workspace, file.Source)
		if errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("files: there is no %s in %s", file.Source, s.Workspace)
		}
		if err != nil {
			return fmt.Errorf("files: %w", err)
		}
	}
	s.templates, err = launch.ReadTemplates(sources(s.files))
	if err != nil {
		return fmt.Errorf("files: %w", err)
	}
	return nil
}

// copyIn gives the container its own copies of the workspace and of `files`, which belong to its user.
func (c *containers) copyIn(ctx context.Context, server *engine.Container) error {
	copies, err := c.copies(ctx, server)
	if err != nil || len(copies) == 0 {
		return err
	}
	uid, gid, err := server.LookUp(ctx, c.image.User)
	if err != nil {
		return err
	}
	archive := bundle.Archive(copies, bundle.Owner{UID: uid, GID: gid})
	err = server.Unpack(ctx, archive)
	if err = cmp.Or(archive.Close(), err); err != nil {
		return fmt.Errorf("copying files into the container: %w", err)
	}
	return nil
}

func (c *containers) copies(ctx context.Context, server *engine.Container) ([]bundle.Copy, error) {
	var copies []bundle.Copy
	if c.Target.Run != "" {
		root, err := workspace.Real(c.Workspace)
		if err != nil {
			return nil, err
		}
		copies = append(copies, bundle.Copy{Source: root, Destination: workspaceCopy})
	}
	for i, destination := range c.destinations(ctx, server) {
		copies = append(copies, bundle.Copy{Source: c.files[i].Source, Destination: destination})
	}
	return copies, nil
}

// destinations are where `files` go. As with cp, a file that is aimed at a folder goes inside it.
func (c *containers) destinations(ctx context.Context, server *engine.Container) []string {
	var all []string
	for i, file := range c.files {
		destination := path.Clean(file.Destination)
		if !isDir(file.Source) && (strings.HasSuffix(file.Destination, "/") || server.IsDir(ctx, destination)) {
			destination = path.Join(destination, filepath.Base(c.Target.Files[i].Source))
		}
		all = append(all, destination)
	}
	return all
}

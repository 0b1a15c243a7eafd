package boot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/boot/bundle"
	"github.com/rampart/rampart/internal/boot/engine"
)

// resolveFiles checks `files` before anything is built.
func (s *scanner) resolveFiles() ([]File, error) {
	files := slices.Clone(s.target.Files)
	for i, file := range files {
		source, err := bundle.Resolve(s.Workspace, file.Source)
		if errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("files: there is no %s in %s", file.Source, s.Workspace)
		} else if err != nil {
			return nil, fmt.Errorf("files: %w", err)
		}
		files[i].Source = source
	}
	return files, nil
}

// copyIn gives the container its own copies of the workspace and of `files`, which belong to its user.
func (c *containers) copyIn(ctx context.Context, server *engine.Container) error {
	if c.target.Run == "" && len(c.files) == 0 {
		return nil
	}
	uid, gid, err := server.LookUp(ctx, c.image.User)
	if err != nil {
		return err
	}
	destinations := c.destinations(ctx, server)
	archive := bundle.Stream(func(w *bundle.Writer) error {
		w.UID, w.GID, w.Readable = uid, gid, true
		if c.target.Run != "" {
			workspace, err := filepath.EvalSymlinks(c.Workspace)
			if err == nil {
				err = w.Add(workspace, workspaceCopy[1:], bundle.WithoutGit)
			}
			if err != nil {
				return err
			}
		}
		for i, file := range c.files {
			if err := w.Add(file.Source, strings.TrimPrefix(destinations[i], "/"), bundle.WithoutGit); err != nil {
				return err
			}
		}
		return nil
	})
	err = server.Unpack(ctx, archive)
	if err = cmp.Or(archive.Close(), err); err != nil {
		return fmt.Errorf("copying files into the container: %w", err)
	}
	return nil
}

// destinations are where `files` go. As with cp, a file that is aimed at a folder goes inside it.
func (c *containers) destinations(ctx context.Context, server *engine.Container) []string {
	var all []string
	for i, file := range c.files {
		destination := path.Clean(file.Destination)
		if info, err := os.Stat(file.Source); err == nil && !info.IsDir() && (strings.HasSuffix(file.Destination, "/") || server.IsDir(ctx, destination)) {
			destination = path.Join(destination, filepath.Base(c.target.Files[i].Source))
		}
		all = append(all, destination)
	}
	return all
}

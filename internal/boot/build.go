package boot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/rampart/rampart/internal/boot/bundle"
	"github.com/rampart/rampart/internal/boot/engine"
	"github.com/rampart/rampart/internal/dockerfile"
	"github.com/rampart/rampart/internal/workspace"
)

// A buildSource is a Dockerfile and its context.
type buildSource struct {
	bundle.Build
	// name is the Dockerfile's, as messages give it.
	name          string
	copiesNothing bool
}

// findBuildSource returns nil for a target that is an image already.
func (s *scanner) findBuildSource() (*buildSource, error) {
	if s.Target.Image != "" {
		return nil, nil
	}
	contextName := cmp.Or(s.Target.Context, ".")
	dir, err := workspace.Resolve(s.Workspace, contextName)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !isDir(dir) {
		return nil, fmt.Errorf("context: there is no folder %s in %s", contextName, s.Workspace)
	} else if err != nil {
		return nil, fmt.Errorf("context: %w", err)
	}

	name := s.dockerfileName(contextName)
	path, err := workspace.Resolve(s.Workspace, name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && isDir(path) {
		return nil, s.advisor().NoDockerfile(s.Workspace, name)
	} else if err != nil {
		return nil, fmt.Errorf("dockerfile: %w", err)
	}
	if relative, err := filepath.Rel(s.Workspace, name); err == nil && filepath.IsLocal(relative) {
		name = relative
	}
	source := &buildSource{
		Build: bundle.Build{Workspace: s.Workspace, Context: dir, Dockerfile: path},
		name:  filepath.ToSlash(filepath.Clean(name)),
	}
	if err := source.read(s.Target); err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w", source.name, err)
	}
	return source, nil
}

// dockerfileName defaults to the context's own Dockerfile, as `docker build DIR` does, and then to the root's.
func (s *scanner) dockerfileName(contextName string) string {
	exists := func(name string) bool {
		_, err := os.Lstat(workspace.Abs(s.Workspace, name))
		return err == nil
	}
	name := cmp.Or(s.Target.Dockerfile, filepath.Join(contextName, "Dockerfile"))
	if s.Target.Dockerfile == "" && !exists(name) && exists("Dockerfile") {
		return "Dockerfile"
	}
	return name
}

func isDir(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

func (b *buildSource) read(target Target) error {
	file, err := os.Open(b.Dockerfile)
	if err != nil {
		return err
	}
	defer file.Close()
	if b.Text, err = io.ReadAll(io.LimitReader(file, dockerfile.MaxSize+1)); err != nil {
		return err
	}
	parsed, err := dockerfile.Parse(b.Text)
	if errors.Is(err, dockerfile.ErrTooLarge) {
		return err
	}
	if err != nil {
		// Another frontend may understand it. If not, the build says what is wrong.
		b.Copies = func(string) bool { return true }
		return nil
	}
	build := parsed.Build(target.BuildTarget)
	replacesFrontend := slices.ContainsFunc(target.BuildArgs, func(v Variable) bool { return v.Name == "BUILDKIT_SYNTAX" })
	b.Copies, b.copiesNothing = build.Copies, len(build.Sources) == 0
	b.ObeysIgnoreFile = parsed.StandardFrontend && !replacesFrontend
	return nil
}

func (b *buildSource) notes() []string {
	if !b.copiesNothing {
		return nil
	}
	return []string{"The Dockerfile copies nothing from the repository, so what was scanned is not this commit. To scan the commit, use `image` with `run`."}
}

func (s *scanner) build(ctx context.Context, session *engine.Session, source *buildSource) (engine.Image, error) {
	prepared, err := bundle.Prepare(ctx, source.Build)
	if err != nil {
		return engine.Image{}, fmt.Errorf("reading the context of %s: %w", source.name, err)
	}
	defer func() { _ = prepared.Remove() }() // It is in the system's temporary folder.

	spec := engine.BuildSpec{Context: prepared.Context, Dockerfile: prepared.Dockerfile, Target: s.Target.BuildTarget}
	spec.Args = assignments(s.Target.BuildArgs)
	var image engine.Image
	err = s.logged("Building "+source.name, func(output io.Writer) (err error) {
		image, err = session.Build(ctx, spec, output)
		return err
	})
	if err != nil {
		return image, s.advisor().NotBuilt(err, source.name, session.Arch)
	}
	return image, nil
}

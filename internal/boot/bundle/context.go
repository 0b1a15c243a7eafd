package bundle

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// A Build is what the user would give `docker build`. Its paths are real ones.
type Build struct {
	Workspace, Context, Dockerfile string
	// Text is the Dockerfile's.
	Text []byte
	// Copies reports whether the Dockerfile takes a file, named from the context's root with forward slashes.
	Copies func(name string) bool
	// ObeysIgnoreFile is false if the frontend is one that could read whatever is in the context.
	ObeysIgnoreFile bool
}

// A Prepared build has what to give `docker build` instead, so that it reads no credential.
type Prepared struct {
	Context, Dockerfile string

	temporary string
}

// Prepare leaves the context where it is if it can, so that BuildKit reads only what is copied and has changed.
// A copy of the Dockerfile then has an ignore file that names the credentials too. The context is copied
// if ignoring is not enough: when the frontend need not obey, or the build takes a git config that must be edited.
func Prepare(ctx context.Context, b Build) (_ Prepared, err error) {
	ignore, err := readIgnoreFile(b.Workspace, b.Dockerfile+ignoreSuffix, filepath.Join(b.Context, ignoreSuffix))
	if err != nil {
		return Prepared{}, err
	}
	temporary, err := os.MkdirTemp("", "rampart-build-")
	if err != nil {
		return Prepared{}, err
	}
	defer func() {
		if err != nil {
			_ = os.RemoveAll(temporary)
		}
	}()
	p := Prepared{b.Context, filepath.Join(temporary, "dockerfile", filepath.Base(b.Dockerfile)), temporary}

	found := search{root: b.Context, ignore: ignore}
	found.inFolder(ctx, ".")
	withheld := slices.Concat(found.withheld, found.configs)
	taken := func(config string) bool { return b.Copies(filepath.ToSlash(config)) && !ignore.hides(config) }
	mayReadIgnored := !b.ObeysIgnoreFile && len(withheld) > 0
	if mayReadIgnored || slices.ContainsFunc(found.configs, taken) {
		// BuildKit knows a context by its folder's name, and keeps one copy for each.
		p.Context, withheld = filepath.Join(temporary, "context", filepath.Base(b.Context)), nil
		if err := copyFolder(ctx, b.Context, p.Context, ignore.keep); err != nil {
			return Prepared{}, err
		}
	}
	return p, errors.Join(
		context.Cause(ctx),
		os.Mkdir(filepath.Dir(p.Dockerfile), 0o700),
		os.WriteFile(p.Dockerfile, b.Text, 0o600),
		os.WriteFile(p.Dockerfile+ignoreSuffix, ignore.extended(withheld), 0o600),
	)
}

// Remove deletes what [Prepare] wrote.
func (p Prepared) Remove() error { return os.RemoveAll(p.temporary) }

// A search finds what a build must not read. It looks at names alone, so it is quick in a large repository.
type search struct {
	root   string
	ignore ignoreFile
	// withheld are the credentials and the folders that were not searched.
	withheld []string
	// configs are git's configuration files that have more than harmless keys.
	configs []string
}

func (s *search) inFolder(ctx context.Context, relative string) {
	dir := filepath.Join(s.root, relative)
	entries, err := os.ReadDir(dir)
	if err != nil || ctx.Err() != nil {
		s.withheld = append(s.withheld, relative)
		return
	}
	for _, entry := range entries {
		name := entry.Name()
		switch {
		case holdsCredentials(dir, entry), entry.IsDir() && s.ignore.hidesAllOf(filepath.Join(relative, name)):
			s.withheld = append(s.withheld, filepath.Join(relative, name))
		case entry.IsDir():
			s.inFolder(ctx, filepath.Join(relative, name))
		case entry.Type().IsRegular() && isGitConfig(dir, name):
			s.inConfig(filepath.Join(relative, name))
		}
	}
}

func (s *search) inConfig(relative string) {
	config, err := os.ReadFile(filepath.Join(s.root, relative))
	if err != nil || !bytes.Equal(config, harmlessConfig(config)) {
		s.configs = append(s.configs, relative)
	}
}

func copyFolder(ctx context.Context, from, to string, keep filter) error {
	return walk(from, keep, func(f file) error {
		path := filepath.Join(to, f.relative)
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case f.IsDir():
			// It must stay writable, to be filled and removed.
			return errors.Join(os.MkdirAll(path, 0o700), os.Chmod(path, f.Mode().Perm()|0o700))
		case f.isLink():
			target, err := os.Readlink(f.path)
			if err != nil {
				return err
			}
			return os.Symlink(target, path)
		default:
			return copyFile(f, path)
		}
	})
}

// copyFile keeps the mode and the time, by which BuildKit tells that it has the file already.
func copyFile(f file, path string) error {
	content, _, err := f.open()
	if err != nil {
		return err
	}
	defer content.Close()
	copied, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied, content)
	return errors.Join(err, copied.Chmod(f.Mode().Perm()), copied.Close(), os.Chtimes(path, time.Time{}, f.ModTime()))
}

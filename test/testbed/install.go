package testbed

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"
)

func installable() []Fixture {
	return slices.Concat(All(), OAuth(), []Fixture{client(), TypeChecked(), Published()})
}

// Install downloads and builds whatever the cache lacks. Several may run at once.
func Install(ctx context.Context) error {
	// One lane for each runtime, since each package manager locks its own cache.
	lanes := map[Runtime][]Fixture{}
	for _, f := range installable() {
		lanes[f.Runtime()] = append(lanes[f.Runtime()], f)
	}
	var group errgroup.Group
	for _, lane := range lanes {
		group.Go(func() error {
			for _, f := range lane {
				if err := f.cache(ctx); err != nil {
					return fmt.Errorf("installing %s: %w", f.Name, err)
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// cache installs into a folder of its own and then links the entry to it: a reader
// never sees half an install, and a Python environment, which cannot be moved, is not.
func (f Fixture) cache(ctx context.Context) error {
	if _, err := f.Built(); !errors.Is(err, ErrNotInstalled) {
		return err
	}
	entry, err := f.cacheEntry()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(entry), 0o750); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(filepath.Dir(entry), filepath.Base(entry)+".")
	if err != nil {
		return err
	}
	err = f.WriteSource(dir)
	if err == nil {
		err = f.install(ctx, dir)
	}
	if err == nil {
		err = os.Symlink(dir, entry)
	}
	if err != nil {
		_ = os.RemoveAll(dir)
	}
	if errors.Is(err, fs.ErrExist) {
		return nil // another install finished first
	}
	return err
}

// installCommands run in a folder that holds a fixture's source.
var installCommands = map[Runtime][]string{
	Go:     {"go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", "server", "."},
	Node:   {"npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"},
	Python: {"micromamba", "create", "--yes", "--quiet", "--prefix", "./env", "--file", "environment.yml"},
}

func (f Fixture) install(ctx context.Context, dir string, env ...string) error {
	command := installCommands[f.Runtime()]
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir = dir
	cmd.Env = append(append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off", "GOFLAGS="), env...)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}

// cacheEntry is named after all that goes into it, so fixtures on one SDK share its packages.
func (f Fixture) cacheEntry() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrNotInstalled, err)
	}
	inputs, err := filepath.Glob(inServers("sdks", f.SDK, "*"))
	if err != nil {
		return "", err
	}
	if f.Runtime() == Go {
		inputs = append(inputs, inServers("programs", f.Program, string(Go)))
	}
	hash := sha256.New()
	for _, input := range inputs {
		data, err := os.ReadFile(input)
		if err != nil {
			return "", err
		}
		hash.Write(data)
	}
	return filepath.Join(cache, "rampart", "testbed", fmt.Sprintf("%s-%.6x", f.SDK, hash.Sum(nil))), nil
}

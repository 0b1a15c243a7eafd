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
	"testing"

	"golang.org/x/sync/errgroup"
)

// ErrNotInstalled is returned for a fixture that [Install] has not prepared.
var ErrNotInstalled = errors.New("the real SDK servers are not installed: run `go run ./test/testbed/install`")

// A Build is a fixture that is ready to run. What it names in the cache is shared, so only read it.
type Build struct {
	Fixture
	// Installed is the static binary, the node_modules folder or the Python environment.
	Installed string
	// Command starts the server, when run in Dir with [Build.Env].
	Dir     string
	Command []string
}

// Built finds what [Install] made of the fixture.
func (f Fixture) Built() (Build, error) {
	entry, err := f.cacheEntry()
	if err != nil {
		return Build{}, err
	}
	if entry, err = filepath.EvalSymlinks(entry); err != nil {
		return Build{}, ErrNotInstalled
	}
	return f.buildAt(entry, inServers("programs", f.Program)), nil
}

// Require is [Fixture.Built] for a test, which it ends through [Missing].
func (f Fixture) Require(t testing.TB) Build {
	t.Helper()
	b, err := f.Built()
	if err != nil {
		Missing(t, err.Error())
	}
	return b
}

// Edited returns a private build of the fixture with other text in its source file.
func (b Build) Edited(t testing.TB, source string) Build {
	t.Helper()
	dir := t.TempDir()
	check(t, b.WriteSource(dir))
	check(t, os.WriteFile(filepath.Join(dir, string(b.Runtime())), []byte(source), 0o600))
	if b.Runtime() == Go {
		check(t, b.install(t.Context(), dir, "GOPROXY=off"))
		return b.buildAt(dir, dir)
	}
	return b.buildAt(filepath.Dir(b.Installed), dir)
}

func (f Fixture) buildAt(entry, source string) Build {
	switch f.Runtime() {
	case Node:
		// Node looks for modules beside the program; one given as text counts as being in the working folder.
		const program = `exec node --input-type=module < "$0"`
		return Build{f, filepath.Join(entry, "node_modules"), entry, []string{"sh", "-c", program, filepath.Join(source, string(Node))}}
	case Python:
		env := filepath.Join(entry, "env")
		return Build{f, env, source, []string{filepath.Join(env, "bin", "python"), string(Python)}}
	default:
		binary := filepath.Join(entry, "server")
		return Build{f, binary, source, []string{binary}}
	}
}

// Install downloads and builds whatever the cache lacks. Several may run at once.
func Install(ctx context.Context) error {
	// One lane for each runtime, since each package manager locks its own cache.
	lanes := map[Runtime][]Fixture{}
	for _, f := range append(slices.Concat(All(), OAuth()), client()) {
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
	if err = f.WriteSource(dir); err == nil {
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

func (f Fixture) install(ctx context.Context, dir string, env ...string) error {
	cmd := map[Runtime]*exec.Cmd{
		Go:     exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", "server", "."),
		Node:   exec.CommandContext(ctx, "npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"),
		Python: exec.CommandContext(ctx, "micromamba", "create", "--yes", "--quiet", "--prefix", "./env", "--file", "environment.yml"),
	}[f.Runtime()]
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

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

package testbed

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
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
	entry, err = filepath.EvalSymlinks(entry)
	if err != nil {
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
	b := Build{Fixture: f, Dir: source}
	switch f.Runtime() {
	case Node:
		// Node looks for modules beside the program; one given as text counts as being in the working folder.
		b.Installed, b.Dir = filepath.Join(entry, "node_modules"), entry
		b.Command = []string{"sh", "-c", `exec node --input-type=module < "$0"`, filepath.Join(source, string(Node))}
	case Python:
		b.Installed = filepath.Join(entry, "env")
		b.Command = []string{filepath.Join(b.Installed, "bin", "python"), string(Python)}
	default:
		b.Installed = filepath.Join(entry, "server")
		b.Command = []string{b.Installed}
	}
	return b
}

// Env is what the server needs in its environment to listen on port and contact nobody.
func (Build) Env(port uint16) []string {
	return []string{fmt.Sprint("PORT=", port), "FASTMCP_CHECK_FOR_UPDATES=off", "OTEL_SDK_DISABLED=true"}
}

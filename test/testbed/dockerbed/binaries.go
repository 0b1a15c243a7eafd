package dockerbed

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"

	"github.com/rampart/rampart/test/testbed"
)

// staticBuild is the environment of the action's build. Programs that are built alike share their compiled packages.
var staticBuild = []string{"CGO_ENABLED=0", "GOFLAGS=-trimpath -buildvcs=false"}

var binaries sync.Map

// Binary builds rampart as a plain `go build` does, once in a run.
func Binary(t testing.TB) string {
	t.Helper()
	return must[string](t)(goBuild("./cmd/rampart"))
}

// Program builds one of the checkout's main packages, such as "./cmd/rampart", as a static binary, once in a run.
func Program(t testing.TB, pkg string) string {
	t.Helper()
	return must[string](t)(goBuild(pkg, staticBuild...))
}

func goBuild(pkg string, env ...string) (string, error) {
	key := fmt.Sprintf("%.6x", sha256.Sum256(fmt.Append(nil, testbed.Root(), pkg, env)))
	build, _ := binaries.LoadOrStore(key, sync.OnceValues(func() (string, error) {
		dir, unlock, err := lock(key)
		if err != nil {
			return "", err
		}
		defer unlock()
		binary := filepath.Join(dir, filepath.Base(pkg))
		command := exec.Command("go", "build", "-o", binary, pkg)
		command.Dir, command.Env = testbed.Root(), append(os.Environ(), env...)
		_, err = output(command)
		return binary, err
	}))
	return build.(func() (string, error))()
}

// lock keeps the test processes of several packages from making one thing twice. It returns a folder that lasts.
func lock(name string) (dir string, unlock func(), err error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", nil, err
	}
	dir = filepath.Join(cache, "rampart", "dockerbed", strings.NewReplacer("/", "-", ":", "-").Replace(name))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", nil, err
	}
	file := flock.New(dir + ".lock")
	return dir, func() { _ = file.Close() }, file.Lock()
}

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

// Root is the top of rampart's checkout.
func Root() string { return testbed.Root() }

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
		return exclusively(key, func(dir string) (string, error) {
			binary := filepath.Join(dir, filepath.Base(pkg))
			command := exec.Command("go", "build", "-o", binary, pkg)
			command.Dir, command.Env = testbed.Root(), append(os.Environ(), env...)
			_, err := output(command)
			return binary, err
		})
	}))
	return build.(func() (string, error))()
}

// exclusively keeps the test processes of several packages from making one thing twice. The job gets a folder that lasts.
func exclusively(name string, job func(dir string) (string, error)) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "rampart", "dockerbed", strings.NewReplacer("/", "-", ":", "-").Replace(name))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	return job(dir)
}

// Package dockerbed supports tests that need a Docker engine. They need nothing but its
// socket: fakes run as containers, and images that no registry serves are made from what is installed.
package dockerbed

import (
	"bufio"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"

	"github.com/rampart/rampart/test/testbed"
)

var engineDown = sync.OnceValue(func() error {
	_, err := output(exec.Command("docker", "version"))
	return err
})

// Require ends the test through [testbed.Missing] unless there is an engine, the test bed's servers and the named programs.
func Require(t testing.TB, programs ...string) {
	t.Helper()
	if runtime.GOOS != "linux" {
		testbed.Missing(t, "the test images are made of Linux programs")
	}
	if err := engineDown(); err != nil {
		testbed.Missing(t, "no Docker engine: "+err.Error())
	}
	testbed.Named("go-sdk-1.3.1").Require(t)
	for _, program := range append(programs, "busybox") {
		if _, err := exec.LookPath(program); err != nil {
			testbed.Missing(t, program+" is not installed")
		}
	}
}

// Docker runs the docker command, and returns what it printed.
func Docker(t testing.TB, args ...string) string {
	t.Helper()
	return must[string](t)(docker(args...))
}

// Start is `docker run --detach`. It returns the container's id, and removes it when the test ends.
func Start(t testing.TB, args ...string) string {
	t.Helper()
	id := Docker(t, append([]string{"run", "--detach"}, args...)...)
	t.Cleanup(func() { Docker(t, "rm", "--force", "--volumes", id) })
	return id
}

// AwaitLog returns once a container has printed a line with the phrase.
func AwaitLog(t testing.TB, container, phrase string) {
	t.Helper()
	follow := exec.Command("docker", "logs", "--follow", container)
	log := must[io.ReadCloser](t)(follow.StdoutPipe())
	follow.Stderr = follow.Stdout
	check(t, follow.Start())
	defer func() { _, _ = follow.Process.Kill(), follow.Wait() }()
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if strings.Contains(lines.Text(), phrase) {
			return
		}
	}
	t.Fatalf("the container ended without printing %q", phrase)
}

// Network makes a bridge network for the length of the test.
func Network(t testing.TB) string {
	t.Helper()
	Require(t)
	name := Name()
	Docker(t, "network", "create", name)
	t.Cleanup(func() { Docker(t, "network", "rm", name) })
	return name
}

// Build makes an image of a folder with a Dockerfile, for the length of the test.
func Build(t testing.TB, dir string) string {
	t.Helper()
	name := Name()
	// The label keeps equal builds of tests that run side by side from being one image.
	Docker(t, "build", "--quiet", "--label", "test="+name, "--tag", name, dir)
	t.Cleanup(func() { Docker(t, "rmi", "--force", name) })
	return name
}

// Name returns a name that nothing on the engine has.
func Name() string { return "testbed-" + strings.ToLower(rand.Text()[:10]) }

// Write puts files, by their slash-separated paths, in a folder.
func Write(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		name = filepath.Join(dir, filepath.FromSlash(name))
		check(t, os.MkdirAll(filepath.Dir(name), 0o755))
		check(t, os.WriteFile(name, []byte(text), 0o644))
	}
}

// Repository returns a folder with a Go fixture's source, and a Dockerfile that starts it on port 8000.
// The Dockerfile copies the fixture's binary, so that a test does not wait for a compiler.
func Repository(t testing.TB, fixture string) string {
	t.Helper()
	Require(t)
	built, dir := testbed.Named(fixture).Require(t), t.TempDir()
	check(t, built.WriteSource(dir))
	Copy(t, built.Installed, filepath.Join(dir, "server"))
	Write(t, dir, map[string]string{"Dockerfile": "FROM scratch\nCOPY server /server\nENV PORT=8000\nCMD [\"/server\"]\n"})
	return dir
}

// Copy copies a file or a folder, with its modes and links.
func Copy(t testing.TB, from, to string) {
	t.Helper()
	check(t, copyTree(from, to))
}

// Root is the top of rampart's checkout.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", "..")
}

var binaries sync.Map

// Binary builds rampart as a plain `go build` does, once in a run.
func Binary(t testing.TB) string {
	t.Helper()
	return must[string](t)(goBuild("./cmd/rampart"))
}

// Program builds one of the checkout's main packages, such as "./internal/x/testdata/fake", as a static binary, once in a run.
func Program(t testing.TB, pkg string) string {
	t.Helper()
	return must[string](t)(goBuild(pkg, "CGO_ENABLED=0", "GOFLAGS=-trimpath -buildvcs=false"))
}

func goBuild(pkg string, env ...string) (string, error) {
	key := fmt.Sprintf("%.6x", sha256.Sum256(fmt.Append(nil, Root(), pkg, env)))
	build, _ := binaries.LoadOrStore(key, sync.OnceValues(func() (string, error) {
		return exclusively(key, func(dir string) (string, error) {
			binary := filepath.Join(dir, filepath.Base(pkg))
			command := exec.Command("go", "build", "-o", binary, pkg)
			command.Dir, command.Env = Root(), append(os.Environ(), env...)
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

func docker(args ...string) (string, error) {
	return output(exec.Command("docker", args...))
}

func output(command *exec.Cmd) (string, error) {
	var stderr strings.Builder
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", command, err, stdout, &stderr)
	}
	return strings.TrimSpace(string(stdout)), nil
}

func copyTree(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	_, err := output(exec.Command("cp", "-RHp", from, to))
	return err
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](t testing.TB) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		check(t, err)
		return value
	}
}

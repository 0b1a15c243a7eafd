// Package dockerbed supports tests that need a Docker engine. They need nothing but its
// socket: fakes run as containers, and images that no registry serves are made from what is installed.
package dockerbed

import (
	"bufio"
	"crypto/rand"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"testing"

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

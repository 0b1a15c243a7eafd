package dockerbed

import (
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/rampart/rampart/test/testbed"
)

const actionImage = "rampart-testbed-action"

// ActionImage builds the project's Dockerfile as act does, with the classic builder, once in a run.
func ActionImage(t testing.TB) string {
	t.Helper()
	Require(t)
	requirePlugin(t, "buildx")
	for _, base := range []string{Shell, Golang, DockerCLI} {
		Image(t, base)
	}
	check(t, buildAction())
	return actionImage
}

var buildAction = sync.OnceValue(func() error {
	_, unlock, err := lock(actionImage)
	if err != nil {
		return err
	}
	defer unlock()
	dir, err := os.MkdirTemp("", "action")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := exportAction(dir); err != nil {
		return err
	}
	// act's context has no entries for folders. With them the layers would differ, and act would compile again.
	const script = `find * -type f | tar -c -T - | docker build --quiet --tag "$0" -`
	command := exec.Command("sh", "-ec", script, actionImage)
	command.Dir = dir
	command.Env = append(os.Environ(), "DOCKER_BUILDKIT=0")
	_, err = output(command)
	return err
})

// exportAction copies the files that make up the action. Tests stay behind, so that editing one rebuilds nothing.
func exportAction(dir string) error {
	const script = `tar -c --exclude='*_test.go' --exclude=testdata \
		action.yml Dockerfile go.mod go.sum cmd internal sarif | tar -x -C "$0"`
	command := exec.Command("sh", "-ec", script, dir)
	command.Dir = testbed.Root()
	_, err := output(command)
	return err
}

package dockerbed

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/rampart/rampart/test/testbed"
)

// The images that [Image] can provide.
const (
	// Shell has busybox.
	Shell     = "alpine:3"
	Golang    = "golang:1.26-alpine"
	DockerCLI = "docker:29-cli"
	// Node can `npm ci` the fixture [NodeFixture], and Python can `pip install` [PythonFixture].
	Node     = "node:22"
	Python   = "python:3.13"
	Registry = "registry:2"
)

// The fixtures whose packages the stand-ins for [Node] and [Python] have.
const (
	NodeFixture   = "ts-1.32-cors"
	PythonFixture = "py-mcp-1.28"
)

const (
	standInLabel = "rampart.stand-in"
	actionImage  = "rampart-testbed-action"
	// jobImage is act's: a shell, docker and Compose. No registry has it.
	jobImage = "rampart-testbed-job"
)

var images sync.Map

// Image makes sure that the engine has a public image, and returns its name. Where it cannot
// be pulled, a stand-in is made under that name from this machine's programs.
func Image(t testing.TB, name string) string {
	t.Helper()
	Require(t, standIns[name].needs...)
	check(t, provide(name))
	return name
}

// ActionImage builds the project's Dockerfile as act does, with the classic builder, once in a run.
func ActionImage(t testing.TB) string {
	t.Helper()
	Require(t)
	requirePlugin(t, "buildx")
	for _, base := range []string{Shell, Golang, DockerCLI} {
		Image(t, base)
	}
	return must[string](t)(buildAction())
}

func requirePlugin(t testing.TB, name string) {
	t.Helper()
	if _, err := plugin(name); err != nil {
		testbed.Missing(t, err.Error())
	}
}

// Prepare makes all the images ahead of the tests.
func Prepare() error {
	var group errgroup.Group
	for name := range standIns {
		group.Go(func() error { return provide(name) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	_, err := buildAction()
	return err
}

var buildAction = sync.OnceValues(func() (string, error) {
	return exclusively(actionImage, func(string) (string, error) {
		dir, err := os.MkdirTemp("", "action")
		if err != nil {
			return "", err
		}
		defer os.RemoveAll(dir)
		if err := exportAction(dir); err != nil {
			return "", err
		}
		command := exec.Command("docker", "build", "--quiet", "--tag", actionImage, dir)
		command.Env = append(os.Environ(), "DOCKER_BUILDKIT=0")
		_, err = output(command)
		return actionImage, err
	})
})

// exportAction copies the files that make up the action. Tests stay behind, so that editing one rebuilds nothing.
func exportAction(dir string) error {
	const script = `tar -c --exclude='*_test.go' --exclude=testdata --exclude=test/e2e --exclude=test/testbed \
		action.yml Dockerfile go.mod go.sum cmd internal sarif | tar -x -C "$0"`
	command := exec.Command("sh", "-ec", script, dir)
	command.Dir = Root()
	_, err := output(command)
	return err
}

func provide(name string) error {
	once, _ := images.LoadOrStore(name, sync.OnceValue(func() error {
		_, err := exclusively(name, func(string) (string, error) { return "", pullOrMake(name) })
		return err
	}))
	return once.(func() error)()
}

func pullOrMake(name string) error {
	// Only Go's stand-in goes stale: it holds the modules of go.sum.
	edition := "1"
	if name == Node {
		edition = "2"
	}
	if name == Golang {
		sums, err := os.ReadFile(filepath.Join(Root(), "go.sum"))
		if err != nil {
			return err
		}
		edition = fmt.Sprintf("%.6x", sha256.Sum256(sums))
	}
	has, absent := docker("image", "inspect", "--format", `{{with .Config.Labels}}{{index . "`+standInLabel+`"}}{{end}}`, name)
	if absent == nil && (has == "" || has == edition) {
		return nil
	}
	var unserved error
	if name != jobImage {
		if _, unserved = docker("pull", "--quiet", name); unserved == nil {
			return nil
		}
	}

	if err := checkDockerCLI(name); err != nil {
		return errors.Join(unserved, err)
	}
	dir, err := os.MkdirTemp("", "stand-in")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	root := &rootfs{dir: dir, changes: []string{"ENV PATH=" + standardPath, "LABEL " + standInLabel + "=" + edition}}
	root.addShell()
	standIns[name].fill(root)
	if err := root.importAs(name); err != nil {
		return errors.Join(unserved, err)
	}
	return nil
}

// checkDockerCLI keeps another major version of the docker command from standing in for the one that the action ships.
func checkDockerCLI(name string) error {
	if name != DockerCLI {
		return nil
	}
	version, err := docker("version", "--format", "{{.Client.Version}}")
	if major, _, _ := strings.Cut(version, "."); err == nil && name != "docker:"+major+"-cli" {
		return fmt.Errorf("the docker command on the PATH is %s, which cannot stand in for %s; .ci/run installs one that can", version, name)
	}
	return err
}

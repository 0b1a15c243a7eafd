package dockerbed

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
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
	return buildAction()
}

func provide(name string) error {
	once, _ := images.LoadOrStore(name, sync.OnceValue(func() error {
		_, unlock, err := lock(name)
		if err != nil {
			return err
		}
		defer unlock()
		return pullOrMake(name)
	}))
	return once.(func() error)()
}

func pullOrMake(name string) error {
	edition, err := editionOf(name)
	if err != nil {
		return err
	}
	const label = `{{with .Config.Labels}}{{index . "` + standInLabel + `"}}{{end}}`
	present, err := docker("image", "inspect", "--format", label, name)
	isReal := present == ""
	if err == nil && (isReal || present == edition) {
		return nil
	}
	var pullErr error
	if name != jobImage {
		_, pullErr = docker("pull", "--quiet", name)
		if pullErr == nil {
			return nil
		}
	}
	if err := makeStandIn(name, edition); err != nil {
		return errors.Join(pullErr, err)
	}
	return nil
}

// editionOf labels a stand-in, which is made again when its edition changes.
func editionOf(name string) (string, error) {
	switch name {
	case Golang: // It holds the modules of go.sum.
		sums, err := os.ReadFile(filepath.Join(testbed.Root(), "go.sum"))
		return fmt.Sprintf("%.6x", sha256.Sum256(sums)), err
	case Node:
		return "2", nil
	default:
		return "1", nil
	}
}

func makeStandIn(name, edition string) error {
	if err := checkDockerCLI(name); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "stand-in")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	root := &rootfs{dir: dir, changes: []string{"ENV PATH=" + standardPath, "LABEL " + standInLabel + "=" + edition}}
	root.addShell()
	standIns[name].fill(root)
	return root.importAs(name)
}

// checkDockerCLI keeps another major version of the docker command from standing in for the one that the action ships.
func checkDockerCLI(name string) error {
	if name != DockerCLI {
		return nil
	}
	version, err := docker("version", "--format", "{{.Client.Version}}")
	major, _, _ := strings.Cut(version, ".")
	if err == nil && name != "docker:"+major+"-cli" {
		return fmt.Errorf("the docker command on the PATH is %s, which cannot stand in for %s; .ci/run installs one that can",
			version, name)
	}
	return err
}

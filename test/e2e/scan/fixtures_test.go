//go:build linux

package scan

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/rampart/rampart/test/testbed"
	"github.com/rampart/rampart/test/testbed/dockerbed"
)

// fakeServer is the program in testdata/server.
func fakeServer(t *testing.T) string {
	t.Helper()
	return dockerbed.Program(t, "./test/e2e/scan/testdata/server")
}

// repository holds the fake server and the given files.
func repository(t *testing.T, files map[string]string) string {
	t.Helper()
	dockerbed.Image(t, dockerbed.Shell)
	dir := t.TempDir()
	dockerbed.Copy(t, fakeServer(t), filepath.Join(dir, "server"))
	dockerbed.Write(t, dir, files)
	return dir
}

const bareDockerfile = "FROM scratch\nCOPY server /server\nUSER 1000\nENTRYPOINT [\"/server\"]\n"

// fakeImage has the fake server and nothing else: no shell, no EXPOSE, and no root.
func fakeImage(t *testing.T) string {
	t.Helper()
	return sharedImage(t, bareDockerfile)
}

var sharedImages sync.Map

// sharedImage builds a Dockerfile around the fake server, once in a run.
func sharedImage(t *testing.T, dockerfile string) string {
	t.Helper()
	dockerbed.Require(t)
	// Named after its source, so that the tests of another checkout do not replace it.
	source := dockerfile + read(t, "testdata", "server/main.go")
	name := fmt.Sprintf("rampart-testbed-server:%.6x", sha256.Sum256([]byte(source)))
	once, _ := sharedImages.LoadOrStore(name, new(sync.Once))
	once.(*sync.Once).Do(func() {
		dockerbed.Docker(t, "build", "--quiet", "--tag", name, repository(t, map[string]string{"Dockerfile": dockerfile}))
	})
	return name
}

// scripted is a repository whose server is a shell script around the fake one.
func scripted(t *testing.T, script string, more map[string]string) string {
	t.Helper()
	base := sharedImage(t, "FROM "+dockerbed.Shell+"\nCOPY server /server\nCMD [\"sh\", \"/start.sh\"]\n")
	dir := t.TempDir()
	dockerbed.Write(t, dir, map[string]string{"start.sh": script, "Dockerfile": "FROM " + base + "\nCOPY start.sh /\n"})
	dockerbed.Write(t, dir, more)
	return dir
}

// fixtureSource is a repository with a real SDK's server, and nothing installed.
func fixtureSource(t *testing.T, name string) string {
	t.Helper()
	dir := t.TempDir()
	check(t, testbed.Named(name).WriteSource(dir))
	return dir
}

func writeDockerfile(t *testing.T, text string) string {
	t.Helper()
	dir := t.TempDir()
	dockerbed.Write(t, dir, map[string]string{"Dockerfile": text})
	return filepath.Join(dir, "Dockerfile")
}

func read(t *testing.T, dir, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, name))
	check(t, err)
	return string(text)
}

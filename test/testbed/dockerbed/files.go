package dockerbed

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rampart/rampart/test/testbed"
)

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

func copyTree(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	_, err := output(exec.Command("cp", "-RHp", from, to))
	return err
}

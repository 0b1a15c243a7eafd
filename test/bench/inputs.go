package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rampart/rampart/test/testbed"
	"github.com/rampart/rampart/test/testbed/dockerbed"
)

const (
	goFixture   = "go-sdk-1.9.1"
	nodeFixture = "ts-1.23-express"
	// copyAll is a Dockerfile for a Go fixture's repository that takes the source as well.
	copyAll = "FROM scratch\nCOPY . /app\nENV PORT=8000\nENTRYPOINT [\"/app/server\"]\n"
)

// edited returns a fixture's source with some text put before the first place where it has marker.
func edited(t *testing.T, name, marker, text string) string {
	fixture, dir := testbed.Named(name), t.TempDir()
	check(t, fixture.WriteSource(dir))
	source, err := os.ReadFile(filepath.Join(dir, string(fixture.Runtime())))
	check(t, err)
	before, after, found := strings.Cut(string(source), marker)
	if !found {
		t.Fatalf("%s has no %q", name, marker)
	}
	return before + text + marker + after
}

// goVariant is the Go SDK's server with further imports, and statements that run before it listens.
func goVariant(t *testing.T, statements string, imports ...string) (build testbed.Build, source string) {
	source = edited(t, goFixture, "\tget :=", statements+"\n")
	for _, name := range imports {
		source = strings.Replace(source, "import (", fmt.Sprintf("import (\n\t%q", name), 1)
	}
	return testbed.Named(goFixture).Require(t).Edited(t, source), source
}

// goRepository holds a [goVariant]'s source and binary, and a Dockerfile.
func goRepository(t *testing.T, statements string, imports ...string) string {
	dir := dockerbed.Repository(t, goFixture)
	dockerbed.Write(t, dir, map[string]string{"Dockerfile": copyAll})
	if statements != "" {
		build, source := goVariant(t, statements, imports...)
		dockerbed.Write(t, dir, map[string]string{string(testbed.Go): source})
		dockerbed.Copy(t, build.Installed, filepath.Join(dir, "server"))
	}
	return dir
}

// nodeRepository holds the Express server, with further statements, and the flags that run it as a process.
func nodeRepository(t *testing.T, statements string) (dir string, flags []string) {
	build, dir := testbed.Named(nodeFixture).Require(t), t.TempDir()
	check(t, build.WriteSource(dir))
	check(t, os.Symlink(build.Installed, filepath.Join(dir, "node_modules")))
	dockerbed.Write(t, dir, map[string]string{string(testbed.Node): edited(t, nodeFixture, "app.listen(", statements)})
	return dir, []string{"--run", "node " + string(testbed.Node), "--env", "PORT=0"}
}

// addFiles adds files of 2 kB to a repository, a hundred in each folder.
func addFiles(t *testing.T, dir string, count int, extension string) string {
	files, text := map[string]string{}, strings.Repeat("// filler\n", 200)
	for n := range count {
		files[fmt.Sprintf("other/%d/%d/%d%s", n/2000, n/100, n, extension)] = text
	}
	dockerbed.Write(t, dir, files)
	return dir
}

// addCheckoutToken leaves a token where actions/checkout does up to v5.
func addCheckoutToken(t *testing.T, dir string) string {
	shell(dir, `git init -q && git config http.extraheader "AUTHORIZATION: basic dG9rZW4="`).run(t)
	return dir
}

// repeated formats a line once for each number below count.
func repeated(count int, format string) string {
	var text strings.Builder
	for n := range count {
		fmt.Fprintf(&text, format+"\n", n)
	}
	return text.String()
}

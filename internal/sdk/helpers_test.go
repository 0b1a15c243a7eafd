package sdk_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/modfile"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/sdk"
	"github.com/rampart/rampart/internal/source"
	"github.com/rampart/rampart/test/testbed"
)

func locate(t *testing.T, settings source.Settings, c *capture.Capture) capture.Source {
	t.Helper()
	project, err := source.Open(settings)
	must(t, err)
	return project.Locate(c)
}

// checkout writes the fixture as a repository, with edits to its source file, whose text it also returns.
func checkout(t *testing.T, f testbed.Fixture, edits []edit) (dir, text string) {
	t.Helper()
	dir = t.TempDir()
	must(t, f.WriteSource(dir))
	name := filepath.Join(dir, string(f.Runtime()))
	data, err := os.ReadFile(name)
	must(t, err)
	text = edited(t, string(data), edits, "")
	must(t, os.WriteFile(name, []byte(text), 0o600))
	return dir, text
}

func edited(t *testing.T, text string, edits []edit, snippet string) string {
	t.Helper()
	for _, e := range edits {
		if strings.Count(text, e.from) != 1 {
			t.Fatalf("%q is not there exactly once in:\n%s", e.from, text)
		}
		indent := e.to[:len(e.to)-len(strings.TrimLeft(e.to, " "))]
		indented := strings.ReplaceAll(snippet, "\n", "\n"+indent)
		text = strings.Replace(text, e.from, strings.Replace(e.to, code, indented, 1), 1)
	}
	return text
}

func snippetNamed(name string) sdk.Snippet {
	snippets := sdk.Snippets()
	return snippets[slices.IndexFunc(snippets, func(s sdk.Snippet) bool { return s.Name == name })]
}

// applied builds the server with the fix that a report printed, going by that text alone.
func (p proof) applied(t *testing.T, build testbed.Build, text, advice, printed string) testbed.Build {
	t.Helper()
	want, files, imported := snippetNamed(p.snippet), map[string]string{}, ""
	steps := regexp.MustCompile("save the code as `(.+?)`, add `(.+?)`, and .*?: `(.+?)`").FindStringSubmatch(advice)
	if steps != nil {
		files[steps[1]], imported, printed = printed, steps[2], steps[3]
	}
	if printed != want.Code+want.Line {
		t.Fatalf("the report shows another fix: %s\n%s", advice, printed)
	}
	first, rest, _ := strings.Cut(printed, "\n\n")
	if build.Runtime() == testbed.Go && strings.HasPrefix(first, "import ") {
		imported, printed = first, rest
	}
	text = edited(t, text, p.apply, printed)

	build.Dir = t.TempDir()
	must(t, build.WriteSource(build.Dir))
	main := string(build.Runtime())
	files[main] = imported + "\n" + text
	if build.Runtime() == testbed.Go {
		files[main] = withGoImport(t, build.Dir, text, imported)
	}
	for name, content := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(build.Dir, name)), 0o750))
		must(t, os.WriteFile(filepath.Join(build.Dir, name), []byte(content), 0o600))
	}
	switch build.Runtime() {
	case testbed.Go:
		run(t, build.Dir, "go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", "server", ".")
		build.Command = []string{filepath.Join(build.Dir, "server")}
	case testbed.Node:
		must(t, os.Symlink(build.Installed, filepath.Join(build.Dir, "node_modules")))
		build.Command = []string{"node", main}
	}
	return build
}

// withGoImport adds an import that is not there yet, with the module's own path in it.
func withGoImport(t *testing.T, dir, text, imported string) string {
	t.Helper()
	manifest, err := os.ReadFile(filepath.Join(dir, "go.mod"))
	must(t, err)
	if strings.Contains(text, strings.TrimPrefix(imported, "import ")) {
		return text
	}
	imported = strings.Replace(imported, "your/module", modfile.ModulePath(manifest), 1)
	return strings.Replace(text, "package main\n", "package main\n"+imported+"\n", 1)
}

func run(t *testing.T, dir, program string, arguments ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, arguments...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0", "GOWORK=off", "GOFLAGS=", "GOPROXY=off")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

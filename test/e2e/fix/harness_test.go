package fix

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rampart/rampart/internal/cli"
	"github.com/rampart/rampart/test/testbed"
)

// installed returns the path of something that ./install has put in the cache.
func installed(t *testing.T, name string) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	must(t, err)
	path := filepath.Join(cache, "rampart", "fix", name)
	if _, err := os.Stat(path); err != nil {
		testbed.Missing(t, name+" is not installed: run test/e2e/fix/install")
	}
	return path
}

// A project is a repository in a temporary folder.
type project struct {
	t   *testing.T
	dir string
}

func newProject(t *testing.T) project { return project{t, t.TempDir()} }

// sample copies a folder of testdata.
func sample(t *testing.T, name string) project {
	modules := installed(t, "node_modules")
	p := newProject(t)
	must(t, os.CopyFS(p.dir, os.DirFS(filepath.Join("testdata", name))))
	if name == "node" {
		must(t, os.Symlink(modules, p.path("node_modules")))
	}
	return p
}

// fixture copies a server of the test bed, and returns the interpreter that runs it, if it needs one.
func fixture(t *testing.T, name string) (p project, interpreter string) {
	build := testbed.Named(name).Require(t)
	p = newProject(t)
	must(t, build.WriteSource(p.dir))
	switch build.Runtime() {
	case testbed.Node:
		must(t, os.Symlink(build.Installed, p.path("node_modules")))
		return p, "node"
	case testbed.Python:
		return p, build.Command[0] + " -B"
	default:
		return p, ""
	}
}

func (p project) path(name string) string { return filepath.Join(p.dir, name) }

func (p project) read(name string) string {
	data, err := os.ReadFile(p.path(name))
	must(p.t, err)
	return string(data)
}

func (p project) write(name, content string) {
	must(p.t, os.MkdirAll(filepath.Dir(p.path(name)), 0o750))
	must(p.t, os.WriteFile(p.path(name), []byte(content), 0o600))
}

// editServer changes the source of a Node fixture.
func (p project) editServer(old, replacement string) {
	p.t.Helper()
	const name = "server.mjs"
	if !strings.Contains(p.read(name), old) {
		p.t.Fatalf("%s lacks %q", name, old)
	}
	p.write(name, strings.Replace(p.read(name), old, replacement, 1))
}

func (p project) execute(program string, arguments ...string) {
	p.t.Helper()
	cmd := exec.CommandContext(p.t.Context(), program, arguments...)
	cmd.Dir = p.dir
	if out, err := cmd.CombinedOutput(); err != nil {
		p.t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
}

// files maps every name in the project to its content.
func (p project) files() map[string]string {
	all := map[string]string{}
	must(p.t, fs.WalkDir(os.DirFS(p.dir), ".", func(name string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(p.path(name)) // A folder has none.
		all[name] = string(content)
		return err
	}))
	return all
}

func (p project) isStill(files map[string]string) {
	p.t.Helper()
	if diff := cmp.Diff(files, p.files()); diff != "" {
		p.t.Errorf("files have changed (-before +after):\n%s", diff)
	}
}

// A run is one of `rampart fix`.
type run struct {
	t *testing.T
	// onStep is told of each line of progress.
	onStep func(line string)
	code   int
	stdout bytes.Buffer

	mu     sync.Mutex
	stderr bytes.Buffer
}

// Write takes standard error.
func (r *run) Write(line []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.onStep != nil {
		r.onStep(string(line))
	}
	return r.stderr.Write(line)
}

func (p project) fix(arguments ...string) *run { return p.watchedFix(nil, arguments...) }

func (p project) watchedFix(onStep func(string), arguments ...string) *run {
	r := &run{t: p.t, onStep: onStep}
	system := cli.System{Getenv: func(string) string { return "" }, Stdout: &r.stdout, Stderr: r, Folder: p.dir}
	r.code = cli.Run(p.t.Context(), p.commandLine(arguments), system)
	return r
}

// commandLine gives the server a free port, and time to start on a busy machine.
func (p project) commandLine(arguments []string) []string {
	address, err := testbed.FreeAddress(p.t.Context())
	must(p.t, err)
	line := []string{"fix", "--startup-timeout", "5m"}
	for _, variable := range (testbed.Build{}).Env(address.Port()) {
		line = append(line, "--env", variable)
	}
	return append(line, arguments...)
}

// ends checks the exit code, and phrases of the output, wherever its lines are wrapped.
func (r *run) ends(code int, phrases ...string) *run {
	r.t.Helper()
	output := fmt.Sprint(&r.stderr, &r.stdout)
	if r.code != code {
		r.t.Fatalf("the exit code is %d, not %d:\n%s", r.code, code, output)
	}
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(output), " "), phrase) {
			r.t.Errorf("%q is not in the output:\n%s", phrase, output)
		}
	}
	return r
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

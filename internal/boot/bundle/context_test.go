package bundle

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rampart/rampart/test/testbed/dockerbed"
)

const copyAll = "FROM scratch\nCOPY . /\n"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sh(t *testing.T, dir, script string) string {
	t.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir = dir
	command.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_ALLOW_PROTOCOL=file",
		"GIT_AUTHOR_NAME=t", "GIT_COMMITTER_NAME=t", "EMAIL=t@example.invalid")
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return string(out)
}

// copyEverything is a build whose Dockerfile is known to take the whole context.
func copyEverything(dir string) Build {
	return Build{
		Workspace: dir, Context: dir, Dockerfile: filepath.Join(dir, "Dockerfile"), Text: []byte(copyAll),
		Copies: func(string) bool { return true }, ObeysIgnoreFile: true,
	}
}

func prepare(t *testing.T, b Build) Prepared {
	t.Helper()
	p, err := Prepare(t.Context(), b)
	check(t, err)
	t.Cleanup(func() { check(t, p.Remove()) })
	return p
}

// built returns a folder with what BuildKit copied.
func built(t *testing.T, p Prepared) string {
	t.Helper()
	dockerbed.Require(t)
	out := t.TempDir()
	dockerbed.Docker(t, "build", "--output", out, "--file", p.Dockerfile, p.Context)
	return out
}

func filesIn(t *testing.T, dir string) string {
	t.Helper()
	return strings.Join(strings.Fields(sh(t, dir, "find . -type f | cut -c3- | LC_ALL=C sort")), " ")
}

func TestIgnoreFiles(t *testing.T) {
	for name, c := range map[string]struct{ file, patterns, want string }{
		"none":                  {"notes", "", "a/b/c.js a/b/d.md e.md notes"},
		"as Notepad saves it":   {".dockerignore", "\ufeff.*\r\n# why\r\n\r\n a/ ", "e.md"},
		"an exception below it": {".dockerignore", ".*\na\n!a/b/c.js", "a/b/c.js e.md"},
		"a wild exception":      {".dockerignore", "*\n!**/*.md", "a/b/d.md e.md"},
		"the Dockerfile's own":  {"Dockerfile.dockerignore", "*.*\n**/*.js", "a/b/d.md"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			dockerbed.Write(t, dir, map[string]string{"a/b/c.js": "", "a/b/d.md": "", "e.md": "", ".secrets": "", c.file: c.patterns})
			b := copyEverything(dir)
			if got := filesIn(t, built(t, prepare(t, b))); got != c.want {
				t.Errorf("the build got %s, want %s", got, c.want)
			}
			b.ObeysIgnoreFile = false
			if got := filesIn(t, prepare(t, b).Context); got != c.want {
				t.Errorf("a frontend that reads all it can gets %s, want %s", got, c.want)
			}
		})
	}
}

func TestNoPatternBringsACredentialBack(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	dockerbed.Write(t, dir, map[string]string{
		".dockerignore": ".dockerignore\n.git\n!.git/hooks/*\n!.git/config\nother\n!other\\/.secrets\n!**/.secrets",
		".git/config":   "[http]\n", ".git/hooks/pre-push": "", "other/.secrets": "", "gha-creds-1.json": "",
		"[a] (b)+/.secrets": "", "#c\n/.git-credentials": "", " 日本/.secrets": "", "ui/kept": "",
	})
	b := copyEverything(dir)
	// As when an ONBUILD of the base image does the copying.
	b.Copies = func(string) bool { return false }
	p := prepare(t, b)
	if got := filesIn(t, built(t, p)); got != "ui/kept" || p.Context != dir {
		t.Errorf("the build got %s from %s", got, p.Context)
	}
}

func TestAHarmlessCheckoutIsBuiltWhereItIs(t *testing.T) {
	t.Parallel()
	dockerbed.Require(t, "git")
	dir := t.TempDir()
	sh(t, dir, `git init -q && git config gc.auto 0 && git remote add origin https://github.example/a/b
		git config includeIf.gitdir:/github/workspace/.git.path /github/runner_temp/git-credentials-1.config`)
	p := prepare(t, copyEverything(dir))
	if got := sh(t, built(t, p), "git config remote.origin.url"); got != "https://github.example/a/b\n" || p.Context != dir {
		t.Errorf("the build got %q from %s", got, p.Context)
	}
}

func TestGitStillKnowsItsVersionButNoCredential(t *testing.T) {
	t.Parallel()
	dockerbed.Require(t, "git")
	dir := t.TempDir()
	sh(t, dir, `
		git init -q library && git -C library commit -q --allow-empty -m one
		git init -q -b config repo && cd repo && touch Dockerfile && ln -s Dockerfile link && git submodule -q add ../library
		git add . && git commit -qm one && git tag v1.2.3
		git init -q .git/other-checkout
		for where in . library .git/other-checkout; do
			git -C $where config http.https://github.example/.extraheader "AUTHORIZATION: basic SECRET"
			git -C $where config remote.origin.url "https://x-access-token:SECRET@github.example/a/b?token=SECRET"
			git -C $where config url.https://SECRET@github.example/.insteadOf https://github.example/
			git -C $where config credential.helper '!echo password=SECRET'
			git -C $where config core.sshCommand 'ssh -i SECRET'
		done
		echo SECRET | tee .git/FETCH_HEAD .git/hooks/pre-push .git/git-credentials-1.config .git/logs/HEAD`)

	out := built(t, prepare(t, copyEverything(filepath.Join(dir, "repo"))))
	if leaks := sh(t, out, "grep -r SECRET . || true"); leaks != "" {
		t.Errorf("the build got:\n%s", leaks)
	}
	got := sh(t, out, "git describe --tags --dirty; git remote get-url origin; git -C library log --format=%s")
	if want := "v1.2.3\nhttps://github.example/a/b\none\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

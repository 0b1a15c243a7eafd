package bundle

import (
	"archive/tar"
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rampart/rampart/test/testbed"
	"github.com/rampart/rampart/test/testbed/dockerbed"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func pack(t *testing.T, dir string) (name string, archive []byte) {
	t.Helper()
	dir, err := filepath.EvalSymlinks(dir)
	check(t, err)
	context, err := NewBuildContext(dir, dir, filepath.Join(dir, "Dockerfile"))
	check(t, err)
	stream := Stream(context.Fill)
	archive, err = io.ReadAll(stream)
	check(t, err)
	check(t, stream.Close())
	return context.Dockerfile, archive
}

func TestIgnoreFiles(t *testing.T) {
	for name, c := range map[string]struct{ file, patterns, want string }{
		"none":                  {"notes", "", "Dockerfile a/b/c.js a/b/d.md e.md notes"},
		"a folder":              {".dockerignore", ".*\na", "Dockerfile e.md"},
		"as Notepad saves it":   {".dockerignore", "\ufeff.*\r\n# why\r\n\r\n a/ \r\n", "Dockerfile e.md"},
		"an exception below it": {".dockerignore", ".*\na\n!a/b/c.js", "Dockerfile a/b/c.js e.md"},
		"a wild exception":      {".dockerignore", "*\n!**/*.md", ".rampart.Dockerfile a/b/d.md e.md"},
		"the Dockerfile's own":  {"Dockerfile.dockerignore", "*.*\n**/*.js", "Dockerfile a/b/d.md"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			dockerbed.Write(t, dir, map[string]string{"Dockerfile": "", "a/b/c.js": "", "a/b/d.md": "", "e.md": "", c.file: c.patterns})
			dockerfile, archive := pack(t, dir)
			var files []string
			for r := tar.NewReader(bytes.NewReader(archive)); ; {
				header, err := r.Next()
				if err != nil {
					break
				}
				if header.Typeflag == tar.TypeReg {
					files = append(files, header.Name)
				}
			}
			if got := strings.Join(files, " "); got != c.want || !slices.Contains(files, dockerfile) {
				t.Errorf("got %s with the Dockerfile at %s, want %s", got, dockerfile, c.want)
			}
		})
	}
}

func TestGitStillKnowsItsVersionButNoCredential(t *testing.T) {
	for _, program := range []string{"git", "sh", "tar"} {
		if _, err := exec.LookPath(program); err != nil {
			testbed.Missing(t, program+" is not installed")
		}
	}
	sh := func(dir, script string, stdin []byte) string {
		command := exec.Command("sh", "-ec", script)
		command.Dir, command.Stdin = dir, bytes.NewReader(stdin)
		command.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_ALLOW_PROTOCOL=file", "GIT_AUTHOR_NAME=t", "GIT_COMMITTER_NAME=t", "EMAIL=t@example.invalid")
		out, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return string(out)
	}
	dir := t.TempDir()
	sh(dir, `
		git init -q library && git -C library commit -q --allow-empty -m one
		git init -q -b config repo && cd repo && touch Dockerfile && git submodule -q add ../library && git add . && git commit -qm one && git tag v1.2.3
		git init -q .git/other-checkout
		for where in . library .git/other-checkout; do
			git -C $where config http.https://github.example/.extraheader "AUTHORIZATION: basic SECRET"
			git -C $where config remote.origin.url "https://x-access-token:SECRET@github.example/a/b?token=SECRET"
			git -C $where config url.https://SECRET@github.example/.insteadOf https://github.example/
			git -C $where config credential.helper '!echo password=SECRET'
			git -C $where config core.sshCommand 'ssh -i SECRET'
		done
		echo SECRET | tee .git/FETCH_HEAD .git/hooks/pre-push .git/git-credentials-1.config .git/info/../logs/HEAD`, nil)

	_, archive := pack(t, filepath.Join(dir, "repo"))
	if before, _, found := bytes.Cut(archive, []byte("SECRET")); found {
		t.Errorf("a credential follows %q", before[len(before)-600:])
	}
	got := sh(t.TempDir(), "tar -x; git describe --tags --dirty; git remote get-url origin; git -C library log --format=%s", archive)
	if want := "v1.2.3\nhttps://github.example/a/b\none\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

package patch_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rampart/rampart/internal/fix/patch"
)

const (
	// before has a byte order mark, Windows line endings, a byte that is not UTF-8, and no final line break.
	before = "\ufeffimport a\r\n# caf\xe9\r\none\r\ntwo\r\nserve(app)\r\nlast"
	after  = "\ufeffimport a\r\nimport guard\r\n# caf\xe9\r\none\r\ntwo\r\nserve(guard(app))\r\nlast"
)

var change = patch.Patch{{Path: "new/folder/guard", After: "guard\r\n"}, {Path: "server", Before: before, After: after}}

func TestApplyAndUndo(t *testing.T) {
	root := repository(t)
	original := snapshot(t, root)
	applied, err := change.Apply(root)
	must(t, err)
	must(t, applied.Check())
	if got := snapshot(t, root)["server"]; got != strings.Replace(original["server"], before, after, 1) {
		t.Errorf("the content or the mode is wrong: %q", got)
	}
	must(t, applied.Undo())
	same(t, original, snapshot(t, root))
}

func TestGitTakesTheDiff(t *testing.T) {
	root := repository(t)
	git := exec.CommandContext(t.Context(), "git", "apply")
	git.Dir, git.Stdin = root, strings.NewReader(change.Diff())
	if out, err := git.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for _, f := range change {
		content, err := os.ReadFile(filepath.Join(root, f.Path))
		must(t, err)
		same(t, f.After, string(content))
	}
}

func TestUndoKeepsWhatOthersWrote(t *testing.T) {
	for name, test := range map[string]struct{ meanwhile, want string }{
		"another line": {strings.Replace(after, "one", "1", 1), strings.Replace(before, "one", "1", 1)},
		"saved from an open editor": {
			strings.Replace(before, "app", "mine", 1), strings.Replace(before, "app", "mine", 1),
		},
		"undone already": {before, before},
	} {
		t.Run(name, func(t *testing.T) {
			root := repository(t)
			applied, err := change.Apply(root)
			must(t, err)
			write(t, root, "server", test.meanwhile)
			if applied.Check() == nil {
				t.Error("Check missed the edit")
			}
			must(t, applied.Undo())

			want := repository(t)
			write(t, want, "server", test.want)
			same(t, snapshot(t, want), snapshot(t, root))
		})
	}
}

func TestUndoLeavesEverythingAtAConflict(t *testing.T) {
	for file, content := range map[string]string{
		"server":           strings.Replace(after, "guard(app)", "guard(mine)", 1),
		"new/folder/guard": "my guard",
	} {
		root := repository(t)
		applied, err := change.Apply(root)
		must(t, err)
		write(t, root, file, content)
		edited := snapshot(t, root)
		err = applied.Undo()
		if err == nil || !strings.Contains(err.Error(), file) {
			t.Errorf("got %v, which should name %s", err, file)
		}
		same(t, edited, snapshot(t, root))
	}
}

func TestApplyWritesAllOrNothing(t *testing.T) {
	for name, prepare := range map[string]func(root string){
		"a file has changed":   func(root string) { write(t, root, "server", "mine") },
		"a link leads outside": func(root string) { must(t, os.Symlink(t.TempDir(), filepath.Join(root, "new"))) },
		"a file is in the way": func(root string) { write(t, root, "new", "mine") },
	} {
		root := repository(t)
		prepare(root)
		original := snapshot(t, root)
		if _, err := change.Apply(root); err == nil {
			t.Errorf("%s, and yet there was no error", name)
		}
		same(t, original, snapshot(t, root))
	}
}

func TestThen(t *testing.T) {
	next := patch.Patch{{Path: "server", Before: after, After: "third"}, {Path: "other", Before: "a", After: "b"}}
	same(t, patch.Patch{change[0], {Path: "server", Before: before, After: "third"}, next[1]}, change.Then(next))
}

func repository(t *testing.T) string {
	root := t.TempDir()
	write(t, root, "server", before)
	return root
}

func write(t *testing.T, root, name, content string) {
	must(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o750))
}

// snapshot maps everything below root to its mode and content.
func snapshot(t *testing.T, root string) map[string]string {
	all := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		must(t, err)
		info, err := entry.Info()
		must(t, err)
		content, _ := os.ReadFile(filepath.Join(root, name))
		all[name] = info.Mode().String() + string(content)
		return nil
	}))
	return all
}

func same[T any](t *testing.T, want, got T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

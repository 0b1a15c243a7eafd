package workspace

import (
	"os"
	"path/filepath"
	"testing"
)

// linked returns a workspace that is itself reached through a link, and a folder outside it.
func linked(t *testing.T) (root, outside string) {
	t.Helper()
	realRoot, outside := t.TempDir(), t.TempDir()
	root = filepath.Join(t.TempDir(), "link")
	for _, dir := range []string{filepath.Join(realRoot, ".git"), filepath.Join(realRoot, "src"), filepath.Join(outside, "x")} {
		if err := os.Mkdir(dir, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for name, to := range map[string]string{
		root:                                realRoot,
		filepath.Join(realRoot, "out"):      outside,
		filepath.Join(realRoot, "alias"):    "src",
		filepath.Join(realRoot, "repo"):     ".git",
		filepath.Join(realRoot, "dangling"): filepath.Join(outside, "new"),
		filepath.Join(outside, "in"):        realRoot,
	} {
		if err := os.Symlink(to, name); err != nil {
			t.Skip("no symbolic links:", err)
		}
	}
	return root, outside
}

func TestLinksAreFollowed(t *testing.T) {
	root, outside := linked(t)
	for _, c := range []struct {
		name, relative    string
		escapes, confined bool
	}{
		{".", ".", false, true},
		{"src/new/file", "src/new/file", false, true},
		{"alias/file", "src/file", false, true},
		{filepath.Join(outside, "in", "src"), "src", false, true},
		{"repo/config", ".git/config", false, false},
		{"../x", "", false, false},
		{filepath.Join(outside, "x"), "", false, false},
		{"out/x", "", true, false},
		{filepath.Join(outside, "in", "out", "x"), "", true, false},
		{"dangling", "", true, false},
	} {
		if relative, inside := Rel(root, c.name); relative != c.relative || inside != (c.relative != "") {
			t.Errorf("Rel(%s) = %q, %t", c.name, relative, inside)
		}
		if got := Escapes(root, c.name); got != c.escapes {
			t.Errorf("Escapes(%s) = %t", c.name, got)
		}
		if _, err := Confine(root, c.name); (err == nil) != c.confined {
			t.Errorf("Confine(%s): %v", c.name, err)
		}
	}
}

func TestResolveTakesOutsideFilesOnlyByTheirOwnName(t *testing.T) {
	root, outside := linked(t)
	for name, allowed := range map[string]bool{"alias": true, filepath.Join(outside, "x"): true, "out/x": false, "missing": false} {
		if _, err := Resolve(root, name); (err == nil) != allowed {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestCheckoutIsFoundFromASubfolder(t *testing.T) {
	root, _ := linked(t)
	if got, found := Checkout(filepath.Join(root, "src")); !found || got != root {
		t.Errorf("got %q, %t", got, found)
	}
}

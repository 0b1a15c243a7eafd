package bundle

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rampart/rampart/test/testbed/dockerbed"
)

func TestArchive(t *testing.T) {
	dir := t.TempDir()
	dockerbed.Write(t, dir, map[string]string{".git/HEAD": "", ".secrets": "", "src/main.js": "code"})
	check(t, os.Chmod(filepath.Join(dir, "src", "main.js"), 0o600))
	archive := Archive([]Copy{{dir, "/workspace"}, {filepath.Join(dir, "src"), "/"}}, Owner{UID: 7})
	var names []string
	for entries := tar.NewReader(archive); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		check(t, err)
		names = append(names, header.Name)
		if header.Uid != 7 || header.Mode&0o004 == 0 {
			t.Errorf("%s belongs to %d, with mode %o", header.Name, header.Uid, header.Mode)
		}
	}
	check(t, archive.Close())
	if want := []string{"workspace", "workspace/src", "workspace/src/main.js", "main.js"}; !slices.Equal(names, want) {
		t.Errorf("got %q, want %q", names, want)
	}
}

func TestClosingAnArchiveTellsWhatCutItShort(t *testing.T) {
	archive := Archive([]Copy{{filepath.Join(t.TempDir(), "gone"), "/x"}}, Owner{})
	_, _ = io.Copy(io.Discard, archive)
	if err := archive.Close(); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

// Package workspace says where a path really is and whether that is inside a folder, and writes files there.
// A pull request can replace any file by a symbolic link, so links are always followed.
package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/inert"
)

// Abs returns the absolute path of a name that is absolute or relative to root. It follows no link.
func Abs(root, name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(root, name)
}

// Real is [filepath.EvalSymlinks] for a path whose end need not exist yet.
func Real(path string) (string, error) {
	_, err := os.Lstat(path)
	if !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path {
		return filepath.EvalSymlinks(path)
	}
	parent, err := Real(filepath.Dir(path))
	return filepath.Join(parent, filepath.Base(path)), err
}

// Rel returns where name really is, relative to root and with forward slashes, and whether that is inside root.
// The name need not exist. A broken link is not inside.
func Rel(root, name string) (relative string, inside bool) {
	realRoot, rootErr := Real(root)
	realPath, pathErr := Real(Abs(root, name))
	if rootErr != nil || pathErr != nil {
		return "", false
	}
	return below(realRoot, realPath)
}

func below(root, path string) (relative string, inside bool) {
	relative, err := filepath.Rel(root, path)
	if err != nil || !filepath.IsLocal(relative) {
		return "", false
	}
	return filepath.ToSlash(relative), true
}

// Escapes reports whether name is spelled as a path inside root, but a link takes it elsewhere.
func Escapes(root, name string) bool {
	if _, inside := Rel(root, name); inside {
		return false
	}
	for dir := range Upwards(filepath.Dir(Abs(root, name))) {
		if _, inside := Rel(root, dir); inside {
			return true
		}
	}
	return false
}

// Resolve returns the real path of an existing file that a user named. The user may name
// a file anywhere, but a name inside root must also lead inside it.
func Resolve(root, name string) (string, error) {
	path, err := filepath.EvalSymlinks(Abs(root, name))
	if err != nil {
		return "", err
	}
	if Escapes(root, name) {
		return "", fmt.Errorf("%s is a link that leads out of the workspace; name the file that it stands for", name)
	}
	return path, nil
}

// Confine is [Rel] for a name that a stranger may have chosen. It refuses one that is
// outside root, or in .git, where a checkout keeps its token and hooks.
func Confine(root, name string) (string, error) {
	if _, err := Real(Abs(root, name)); err != nil {
		return "", fmt.Errorf("%s leads through a broken link or something that is not a folder", inert.Quote(name))
	}
	relative, inside := Rel(root, name)
	if !inside {
		return "", fmt.Errorf("%s is outside the repository", inert.Quote(name))
	}
	if slices.Contains(strings.Split(strings.ToLower(relative), "/"), ".git") {
		return "", fmt.Errorf("%s is inside .git", inert.Quote(name))
	}
	return relative, nil
}

// Same reports whether two absolute paths are one file, or would be once it is written.
func Same(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil && infoA.Mode().IsRegular() {
		return os.SameFile(infoA, infoB)
	}
	// Only the folders are resolved, since /dev/stdout and /dev/stderr may lead to one terminal.
	dirA, errA := Real(filepath.Dir(a))
	dirB, errB := Real(filepath.Dir(b))
	return errA == nil && errB == nil && dirA == dirB && filepath.Base(a) == filepath.Base(b)
}

// Upwards yields dir and each folder above it.
func Upwards(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := dir; yield(at) && filepath.Dir(at) != at; {
			at = filepath.Dir(at)
		}
	}
}

// IsCheckout reports whether dir is the root of a Git checkout.
func IsCheckout(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

// Checkout returns the root of the checkout that holds dir.
func Checkout(dir string) (root string, found bool) {
	for above := range Upwards(dir) {
		if IsCheckout(above) {
			return above, true
		}
	}
	return "", false
}

// Package patch changes a repository's files in a way that can be undone, even if someone edits them meanwhile.
package patch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/workspace"
)

// A File is one file's content before and after. Before is empty for a new file.
type File struct {
	// Path is relative to the repository's root, with forward slashes.
	Path          string
	Before, After string
}

// IsNew reports whether the patch creates the file.
func (f File) IsNew() bool { return f.Before == "" }

// A Patch lists files in the order in which they are written: each before those that import it.
type Patch []File

// Then returns the patch that does p, and next on top of it.
func (p Patch) Then(next Patch) Patch {
	both := slices.Clone(p)
	for _, file := range next {
		at := slices.IndexFunc(both, func(f File) bool { return f.Path == file.Path })
		if at < 0 {
			both = append(both, file)
		} else {
			both[at].After = file.After
		}
	}
	return both
}

// Diff is the patch as `git apply` takes it.
func (p Patch) Diff() string {
	var diff strings.Builder
	for _, f := range p {
		from := "a/" + f.Path
		if f.IsNew() {
			from = "/dev/null"
		}
		diff.WriteString(udiff.Unified(from, "b/"+f.Path, f.Before, f.After))
	}
	return diff.String()
}

// Applied is a patch that has been written. Its zero value is the empty patch.
type Applied struct {
	Patch
	root string
	// folders are those that it made, the deepest first.
	folders []string
}

// Apply writes all of the files, or none.
func (p Patch) Apply(root string) (Applied, error) {
	applied := Applied{root: root}
	for _, f := range p {
		if err := applied.write(f); err != nil {
			return Applied{}, errors.Join(err, applied.Undo())
		}
	}
	return applied, nil
}

func (a *Applied) write(f File) error {
	now, err := a.read(f.Path)
	if err != nil {
		return err
	}
	if now != f.Before {
		return changed(f)
	}
	for dir := path.Dir(f.Path); !a.exists(dir); dir = path.Dir(dir) {
		a.folders = append(a.folders, dir)
	}
	if err := workspace.WriteFile(a.root, a.path(f.Path), []byte(f.After)); err != nil {
		return err
	}
	a.Patch = append(a.Patch, f)
	return nil
}

// Check returns an error if a file is no longer as the patch left it.
func (a Applied) Check() error {
	for _, f := range a.Patch {
		now, err := a.read(f.Path)
		if err != nil {
			return err
		}
		if now != f.After {
			return changed(f)
		}
	}
	return nil
}

func changed(f File) error {
	return fmt.Errorf("%s was changed by something else meanwhile", inert.Quote(f.Path))
}

// Undo takes the patch out, and keeps what others have changed since. Where their change
// touches the patch's own lines it leaves every file alone, since half a patch would not build.
func (a Applied) Undo() error {
	var restored Patch
	for _, f := range slices.Backward(a.Patch) {
		now, err := a.read(f.Path)
		if err != nil {
			return a.stuck(err)
		}
		original, ok := without(f, now)
		if !ok {
			return a.stuck(changed(f))
		}
		restored = append(restored, File{Path: f.Path, Before: now, After: original})
	}
	for _, f := range restored {
		if err := a.restore(f); err != nil {
			return a.stuck(err)
		}
	}
	for _, dir := range a.folders {
		_ = os.Remove(a.path(dir)) // It stays if someone has put a file there.
	}
	return nil
}

// without returns a file's present content less the patch's edits.
func without(f File, now string) (string, bool) {
	switch {
	case now == f.After:
		return f.Before, true
	case now == f.Before || now == "":
		return now, true
	case f.IsNew():
		return "", false
	}
	// An editor that had the file open may have saved it from the content before.
	isThere := func(line string) bool { return strings.Contains(now, line) }
	if !slices.ContainsFunc(addedLines(f), isThere) {
		return now, true
	}
	edits, ok := udiff.Merge(udiff.Lines(f.After, f.Before), udiff.Lines(f.After, now))
	if !ok {
		return "", false
	}
	merged, err := udiff.Apply(f.After, edits)
	return merged, err == nil
}

// addedLines are those that only the content after has, without their indentation.
func addedLines(f File) []string {
	var added []string
	for _, edit := range udiff.Lines(f.Before, f.After) {
		for line := range strings.Lines(edit.New) {
			line = strings.TrimSpace(line)
			if !strings.Contains(f.Before, line) {
				added = append(added, line)
			}
		}
	}
	return added
}

func (a Applied) restore(f File) error {
	switch f.After {
	case f.Before:
		return nil
	case "":
		return os.Remove(a.path(f.Path))
	default:
		return workspace.WriteFile(a.root, a.path(f.Path), []byte(f.After))
	}
}

func (a Applied) stuck(cause error) error {
	var names []string
	for _, f := range a.Patch {
		names = append(names, inert.Quote(f.Path))
	}
	return fmt.Errorf("could not undo the change: %w\nIt is not proven. Review %s", cause, strings.Join(names, ", "))
}

// read returns nothing for a file that does not exist, and refuses one behind a link.
func (a Applied) read(name string) (string, error) {
	actual, err := workspace.Confine(a.root, name)
	if err != nil {
		return "", err
	}
	if actual != name {
		return "", fmt.Errorf("%s is behind a symbolic link", inert.Quote(name))
	}
	data, err := os.ReadFile(a.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(data), err
}

func (a Applied) exists(name string) bool {
	_, err := os.Lstat(a.path(name))
	return !errors.Is(err, fs.ErrNotExist)
}

func (a Applied) path(name string) string { return filepath.Join(a.root, filepath.FromSlash(name)) }

package source

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/source/manifest"
	"github.com/rampart/rampart/internal/source/syntax"
	"github.com/rampart/rampart/internal/workspace"
)

// Larger files are not read: they are bundles or data.
const (
	maxSourceSize   = 1 << 20
	maxLockfileSize = 32 << 20
	maxIgnoreSize   = 64 << 10
)

// A repository is the real path of a checkout's root. Names within it are relative, with forward slashes.
type repository string

// repositoryOf finds the root above the workspace, or else the one between it and the
// server's folder, as when a job checks out into a subfolder. With no .git, it is the workspace.
func repositoryOf(workDir, serverDir string) repository {
	if root, found := workspace.Checkout(workDir); found {
		return repository(root)
	}
	if root, found := workspace.Checkout(serverDir); found {
		if _, inside := workspace.Rel(workDir, root); inside {
			return repository(root)
		}
	}
	return repository(workDir)
}

// resolve follows the links of a path that is absolute or relative to base.
func resolve(base, name string) string {
	absolute := workspace.Abs(base, name)
	if resolved, err := workspace.Real(absolute); err == nil {
		return resolved
	}
	return absolute
}

func (r repository) name(absolute string) (name string, inside bool) {
	return workspace.Rel(string(r), absolute)
}

func (r repository) path(name string) string { return filepath.Join(string(r), name) }

var errNotRead = errors.New("not a plain file of a readable size")

// text reads a file, unless it is a link, in whichever Unicode form it was saved.
func (r repository) text(name string, limit int64) ([]byte, error) {
	info, err := os.Lstat(r.path(name))
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > limit {
		return nil, errNotRead
	}
	data, err := os.ReadFile(r.path(name))
	if err != nil {
		return nil, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return data, err
}

// holds names a resolved path, if it is a plain file that is neither ignored nor in another repository.
func (r repository) holds(absolute string) (string, bool) {
	name, inside := r.name(absolute)
	info, err := os.Lstat(absolute)
	if !inside || err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	rules, ok := r.descend(path.Dir(name))
	return name, ok && !rules.match(name, false)
}

// within reports whether name is dir or is below it.
func within(name, dir string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}

// content is empty for a file that cannot be read, or is too large to be source.
func (r repository) content(name string) []byte {
	data, _ := r.text(name, maxSourceSize)
	return data
}

// line checks that the repository has such a line.
func (r repository) line(absolute string, line int) (capture.Location, error) {
	name, held := r.holds(absolute)
	if !held {
		return capture.Location{}, errors.New("is not in a file of the repository: " +
			"it is missing, ignored by git, or in another checkout")
	}
	data, err := r.text(name, maxLockfileSize)
	if err != nil {
		return capture.Location{}, fmt.Errorf("cannot be read: %w", err)
	}
	last := syntax.LineAt(data, len(bytes.TrimSuffix(data, []byte("\n"))))
	if line < 1 || line > last {
		return capture.Location{}, fmt.Errorf("is not a line of the file, which ends at line %d", last)
	}
	return capture.Location{Path: name, Line: line}, nil
}

// folder names a folder of the repository; for any other, that is the root.
func (r repository) folder(absolute string) string {
	if name, inside := r.name(absolute); inside {
		return name
	}
	return "."
}

func (r repository) isProject() bool {
	entries, _ := os.ReadDir(string(r))
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == ".git" || manifest.Is(e.Name()) })
}

func (r repository) packageJSON(dir string) manifest.PackageJSON {
	return manifest.ParsePackageJSON(r.content(path.Join(dir, "package.json")))
}

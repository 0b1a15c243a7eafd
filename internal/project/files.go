// Package project finds the MCP servers in a repository, and how each is built and started.
package project

import (
	"io/fs"
	"iter"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// mostEntries ends a walk early in a folder as large as a home.
	mostEntries     = 50_000
	largestManifest = 1 << 20
)

var skippedFolders = []string{
	"node_modules", "vendor", "venv", "site-packages", "__pycache__", "target", "third_party",
	"test", "tests", "__tests__", "testdata", "e2e", "fixtures", "example", "examples",
}

// Files yields the plain files below dir, the shallowest first. It leaves out
// dependencies, tests, hidden folders, and what was compiled from a src folder.
func Files(repository fs.FS, dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for queue, visited := []string{dir}, 0; len(queue) > 0 && visited < mostEntries; queue = queue[1:] {
			entries, _ := fs.ReadDir(repository, queue[0]) // What cannot be read is no evidence.
			visited += len(entries)
			for _, entry := range entries {
				name := path.Join(queue[0], entry.Name())
				if entry.IsDir() && !isSkipped(repository, name) {
					queue = append(queue, name)
				} else if entry.Type().IsRegular() && !yield(name) {
					return
				}
			}
		}
	}
}

func isSkipped(repository fs.FS, dir string) bool {
	base := path.Base(dir)
	if base == "dist" || base == "build" {
		return exists(repository, path.Dir(dir), "src")
	}
	return strings.HasPrefix(base, ".") || slices.Contains(skippedFolders, base)
}

// Text returns a plain file's text. It is empty for a link, and for a file that is absent or larger than limit.
func Text(repository fs.FS, name string, limit int64) string {
	info, err := fs.Lstat(repository, name)
	if err != nil || !info.Mode().IsRegular() || info.Size() > limit {
		return ""
	}
	data, _ := fs.ReadFile(repository, name)
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return string(data)
}

func textIn(repository fs.FS, dir, name string) string {
	return Text(repository, path.Join(dir, name), largestManifest)
}

func exists(repository fs.FS, dir, name string) bool {
	_, err := fs.Lstat(repository, path.Join(dir, name))
	return err == nil
}

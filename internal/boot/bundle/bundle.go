// Package bundle hands files of the workspace to a build or a container, without the checkout's credentials.
package bundle

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// A filter is asked about each path below a folder. It may return [fs.SkipDir].
type filter func(relative string, entry fs.DirEntry) (keep bool, err error)

func withoutGit(_ string, entry fs.DirEntry) (bool, error) {
	if entry.Name() == ".git" {
		return false, skip(entry)
	}
	return true, nil
}

// skip is what a walk's function returns to leave an entry out.
func skip(entry fs.DirEntry) error {
	if entry.IsDir() {
		return fs.SkipDir
	}
	return nil
}

// A file is one that may be handed on: a regular file, a folder or a link.
type file struct {
	fs.FileInfo
	path, relative string
}

// walk visits source and what the filter keeps below it, credentials aside. Links are never followed.
func walk(source string, keep filter, visit func(file) error) error {
	return filepath.WalkDir(source, func(path string, entry fs.DirEntry, unreadable error) error {
		if unreadable != nil {
			return unreadable
		}
		relative, err := filepath.Rel(source, path)
		if err != nil {
			return err
		}
		if relative != "." {
			if kept, err := keep(relative, entry); !kept {
				return err
			}
			if holdsCredentials(filepath.Dir(path), entry) {
				return skip(entry)
			}
		}
		if entry.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 {
			return nil // A socket, a pipe or a device.
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return visit(file{info, path, relative})
	})
}

func (f file) isLink() bool { return f.Mode()&fs.ModeSymlink != 0 }

// open returns what may be handed on of a regular file.
func (f file) open() (content io.ReadCloser, size int64, err error) {
	if !isGitConfig(filepath.Dir(f.path), f.Name()) {
		content, err = os.Open(f.path)
		return content, f.Size(), err
	}
	config, err := os.ReadFile(f.path)
	config = harmlessConfig(config)
	return io.NopCloser(bytes.NewReader(config)), int64(len(config)), err
}

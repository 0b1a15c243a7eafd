package workspace

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"
)

// WriteFile replaces the file whole or not at all. Inside the workspace, it belongs to the workspace's owner.
func WriteFile(root, path string, content []byte) error {
	if IsDevice(root, path) {
		device, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err == nil {
			_, err = device.Write(content)
			err = errors.Join(err, device.Close())
		}
		return err
	}
	if err := MakeFolder(root, filepath.Dir(path)); err != nil {
		return err
	}
	_, statErr := os.Lstat(path)
	if err := atomic.WriteFile(path, bytes.NewReader(content)); err != nil {
		return err
	}
	// A new file starts out private, and later steps may run as another user.
	if statErr != nil {
		if err := os.Chmod(path, 0o644); err != nil {
			return err
		}
	}
	giveToOwner(root, path)
	return nil
}

// IsDevice reports whether path is the likes of /dev/stdout or a pipe, which can be written to but not replaced.
// Inside the workspace nothing is: a link there may be a stranger's.
func IsDevice(root, path string) bool {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return false
	case strings.HasPrefix(path, "/dev/std"), strings.HasPrefix(path, "/dev/fd/"):
		return true
	case info.Mode().IsRegular(), info.IsDir():
		return false
	}
	_, inside := Rel(root, filepath.Dir(path))
	return filepath.Dir(path) == "/dev" || !inside && !Escapes(root, path)
}

// MakeFolder makes a folder and those above it. Inside the workspace, they belong to its owner.
func MakeFolder(root, folder string) error {
	info, err := os.Stat(folder)
	if err == nil && info.IsDir() || folder == filepath.Dir(folder) {
		return nil
	}
	if err := MakeFolder(root, filepath.Dir(folder)); err != nil {
		return err
	}
	// Not Mkdir, which would fail if a scan beside this one has just made it.
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	giveToOwner(root, folder)
	return nil
}

package scan

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"

	"github.com/rampart/rampart/internal/options"
	"github.com/rampart/rampart/internal/report"
	"github.com/rampart/rampart/internal/workspace"
)

// content is nil when there is to be no such file.
func (r *Result) content(kind options.FileKind) ([]byte, error) {
	switch kind {
	case options.CaptureFile:
		return r.Capture.Encode()
	case options.ReportFile:
		return report.JSON(r.Report)
	case options.MarkdownFile:
		return []byte(report.Markdown(r.Report)), nil
	default:
		return r.SARIF, nil
	}
}

// prepareFiles finds out before the scan whether its results can be kept.
func prepareFiles(o options.Options) error {
	for _, file := range o.OutputFiles() {
		if isDevice(rootOf(o), file.Path) {
			continue
		}
		if info, err := os.Lstat(file.Path); err == nil && info.IsDir() {
			return fmt.Errorf("%s: %s is a folder; name a file", file.Kind, file.Name)
		}
		if err := makeFolder(rootOf(o), filepath.Dir(file.Path)); err != nil {
			return fmt.Errorf("%s: %w", file.Kind, err)
		}
	}
	return RemoveOldResults(o)
}

// RemoveOldResults keeps an earlier run's files from being taken for the results of a run that gives none.
// It removes what rampart wrote, and any .sarif in the place of ours, which a later step might upload.
func RemoveOldResults(o options.Options) error {
	for _, file := range o.OutputFiles() {
		isBaseline := o.Judgement.Baseline != "" && workspace.Same(file.Path, o.Path(o.Judgement.Baseline))
		isSARIF := file.Kind == options.SARIFFile && strings.HasSuffix(file.Name, ".sarif")
		if isBaseline || isDevice(rootOf(o), file.Path) || !isSARIF && !file.Kind.Wrote(file.Path) {
			continue
		}
		if err := os.Remove(file.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s: %w", file.Kind, err)
		}
	}
	return nil
}

// rootOf is the outermost folder that is the user's: the runner's workspace, if the server's is inside it.
func rootOf(o options.Options) string {
	if _, inside := workspace.Rel(o.Folder, o.Workspace); inside && o.Folder != "" {
		return o.Folder
	}
	return o.Workspace
}

// refuseOverwriting protects the capture that is being read.
func refuseOverwriting(o options.Options, input string) error {
	for _, file := range o.OutputFiles() {
		if workspace.Same(file.Path, o.Path(input)) {
			return fmt.Errorf("%s would overwrite the capture %s; name another file", file.Kind, input)
		}
	}
	return nil
}

func writeFiles(o options.Options, result *Result) error {
	var failures []error
	for _, file := range o.OutputFiles() {
		content, err := result.content(file.Kind)
		if err == nil && content != nil {
			err = WriteFile(rootOf(o), file.Path, content)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", file.Kind, err))
		}
	}
	return errors.Join(failures...)
}

// WriteFile replaces the file whole or not at all. Inside the workspace, it belongs to the workspace's owner.
func WriteFile(root, path string, content []byte) error {
	if isDevice(root, path) {
		device, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err == nil {
			_, err = device.Write(content)
			err = errors.Join(err, device.Close())
		}
		return err
	}
	if err := makeFolder(root, filepath.Dir(path)); err != nil {
		return err
	}
	_, absent := os.Lstat(path)
	if err := atomic.WriteFile(path, bytes.NewReader(content)); err != nil {
		return err
	}
	// A new file starts out private, and later steps may run as another user.
	if absent != nil {
		if err := os.Chmod(path, 0o644); err != nil {
			return err
		}
	}
	giveToOwner(root, path)
	return nil
}

// isDevice reports whether path is the likes of /dev/stdout or a pipe, which can be written to but not replaced.
// Inside the workspace nothing is: a link there may be a stranger's.
func isDevice(root, path string) bool {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return false
	case strings.HasPrefix(path, "/dev/std"), strings.HasPrefix(path, "/dev/fd/"):
		return true
	case info.Mode().IsRegular(), info.IsDir():
		return false
	}
	_, inside := workspace.Rel(root, filepath.Dir(path))
	return filepath.Dir(path) == "/dev" || !inside && !workspace.Escapes(root, path)
}

func makeFolder(root, folder string) error {
	if info, err := os.Stat(folder); err == nil && info.IsDir() || folder == filepath.Dir(folder) {
		return nil
	}
	if err := makeFolder(root, filepath.Dir(folder)); err != nil {
		return err
	}
	// Not Mkdir, which would fail if a scan beside this one has just made it.
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	giveToOwner(root, folder)
	return nil
}

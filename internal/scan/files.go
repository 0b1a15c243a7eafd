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
)

// An output is a file that an option asks for. Its content is nil when there is to be none.
type output struct {
	option, name string
	content      func(*Result) ([]byte, error)
}

func outputs(o options.Options) []output {
	var asked []output
	for _, file := range []output{
		{"capture-file", o.Output.CaptureFile, func(r *Result) ([]byte, error) { return r.Capture.Encode() }},
		{"report-file", o.Output.ReportFile, func(r *Result) ([]byte, error) { return report.JSON(r.Report) }},
		{"markdown-file", o.Output.MarkdownFile, func(r *Result) ([]byte, error) { return []byte(report.Markdown(r.Report)), nil }},
		{"sarif-file", o.Output.SARIFFile, func(r *Result) ([]byte, error) { return r.SARIF, nil }},
	} {
		if file.name != "" {
			asked = append(asked, file)
		}
	}
	return asked
}

// prepareFiles finds out before the scan whether its results can be kept.
// It removes the old SARIF file, which must not be uploaded if the scan gives no new one.
func prepareFiles(o options.Options) error {
	for _, file := range outputs(o) {
		path := o.Path(file.name)
		if isDevice(o.Workspace, path) {
			continue
		}
		if info, err := os.Lstat(path); err == nil && info.IsDir() {
			return fmt.Errorf("%s: %s is a folder; name a file", file.option, file.name)
		}
		if err := makeFolder(o.Workspace, filepath.Dir(path)); err != nil {
			return fmt.Errorf("%s: %w", file.option, err)
		}
	}
	if path := o.Path(o.Output.SARIFFile); o.Output.SARIFFile != "" && !isDevice(o.Workspace, path) {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("sarif-file: %w", err)
		}
	}
	return nil
}

// refuseOverwriting protects the capture that is being read.
func refuseOverwriting(o options.Options, input string) error {
	for _, file := range outputs(o) {
		if o.Path(file.name) == o.Path(input) {
			return fmt.Errorf("%s would overwrite the capture %s; name another file", file.option, input)
		}
	}
	return nil
}

func writeFiles(o options.Options, result *Result) error {
	var failures []error
	for _, file := range outputs(o) {
		content, err := file.content(result)
		if err == nil && content != nil {
			err = WriteFile(o.Workspace, o.Path(file.name), content)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", file.option, err))
		}
	}
	return errors.Join(failures...)
}

// WriteFile replaces the file whole or not at all. Inside the workspace, it belongs to the workspace's owner.
func WriteFile(workspace, path string, content []byte) error {
	if isDevice(workspace, path) {
		device, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err == nil {
			_, err = device.Write(content)
			err = errors.Join(err, device.Close())
		}
		return err
	}
	if err := makeFolder(workspace, filepath.Dir(path)); err != nil {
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
	giveToOwner(workspace, path)
	return nil
}

// isDevice reports whether path is the likes of /dev/stdout or a pipe, which can be written to but not replaced.
// Inside the workspace nothing is: a link there may be a stranger's.
func isDevice(workspace, path string) bool {
	info, err := os.Stat(path)
	return err == nil && (strings.HasPrefix(path, "/dev/std") || strings.HasPrefix(path, "/dev/fd/") ||
		!info.Mode().IsRegular() && !info.IsDir() && (!inside(workspace, path) || filepath.Dir(path) == "/dev"))
}

func inside(workspace, path string) bool {
	relative, err := filepath.Rel(workspace, path)
	return err == nil && filepath.IsLocal(relative)
}

func makeFolder(workspace, folder string) error {
	if info, err := os.Stat(folder); err == nil && info.IsDir() || folder == filepath.Dir(folder) {
		return nil
	}
	if err := makeFolder(workspace, filepath.Dir(folder)); err != nil {
		return err
	}
	// Not Mkdir, which would fail if a scan beside this one has just made it.
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	giveToOwner(workspace, folder)
	return nil
}

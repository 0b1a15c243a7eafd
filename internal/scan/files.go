package scan

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
		if workspace.IsDevice(rootOf(o), file.Path) {
			continue
		}
		if info, err := os.Lstat(file.Path); err == nil && info.IsDir() {
			return fmt.Errorf("%s: %s is a folder; name a file", file.Kind, file.Name)
		}
		if err := workspace.MakeFolder(rootOf(o), filepath.Dir(file.Path)); err != nil {
			return fmt.Errorf("%s: %w", file.Kind, err)
		}
	}
	return RemoveOldResults(o)
}

// RemoveOldResults keeps an earlier run's files from being taken for the results of a run that gives none.
// It never removes a baseline, nor a file that spared names.
func RemoveOldResults(o options.Options, spared ...string) error {
	for _, file := range o.OutputFiles() {
		isFile := func(name string) bool { return name != "" && workspace.Same(file.Path, o.Path(name)) }
		// Only a report can be a baseline. Else a pull request could keep SARIF of its own in the place of ours.
		isBaseline := file.Kind == options.ReportFile && (isFile(o.Judgement.Baseline) || isFile(o.Config.Baseline))
		if isBaseline || slices.ContainsFunc(spared, isFile) || !isOldResult(o, file) {
			continue
		}
		if err := os.Remove(file.Path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%s: %w", file.Kind, err)
		}
	}
	return nil
}

// isOldResult holds for what rampart wrote, and for any .sarif in the place of ours, which a later step might upload.
func isOldResult(o options.Options, file options.OutputFile) bool {
	if o.LeadsOutOfWorkspace(file) || workspace.IsDevice(rootOf(o), file.Path) {
		return false
	}
	return file.Kind == options.SARIFFile && strings.HasSuffix(file.Name, ".sarif") || file.Kind.Wrote(file.Path)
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
			err = workspace.WriteFile(rootOf(o), file.Path, content)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", file.Kind, err))
		}
	}
	return errors.Join(failures...)
}

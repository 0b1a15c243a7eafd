package options

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/workspace"
)

// A FileKind is one of the files that a run can write, named as its option is.
type FileKind string

// The kinds of file.
const (
	CaptureFile  FileKind = "capture-file"
	ReportFile   FileKind = "report-file"
	MarkdownFile FileKind = "markdown-file"
	SARIFFile    FileKind = "sarif-file"
)

// An OutputFile is a file that an option asks for.
type OutputFile struct {
	Kind FileKind
	// Name is as the option gave it, and Path is absolute.
	Name, Path string
}

// OutputFiles lists the files that the run is to write.
func (o Options) OutputFiles() []OutputFile {
	files := []OutputFile{
		{Kind: CaptureFile, Name: o.Output.CaptureFile},
		{Kind: ReportFile, Name: o.Output.ReportFile},
		{Kind: MarkdownFile, Name: o.Output.MarkdownFile},
		{Kind: SARIFFile, Name: o.Output.SARIFFile},
	}
	for i, file := range files {
		files[i].Path = o.Path(file.Name)
	}
	return slices.DeleteFunc(files, func(file OutputFile) bool { return file.Name == "" })
}

// WithoutOutputFiles returns options for a run that writes nothing.
func (o Options) WithoutOutputFiles() Options {
	out := &o.Output
	out.CaptureFile, out.ReportFile, out.MarkdownFile, out.SARIFFile = "", "", "", ""
	return o
}

// Wrote reports whether path is a file of this kind that rampart wrote, by reading it.
func (k FileKind) Wrote(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	switch k {
	case CaptureFile:
		_, err := capture.Read(file)
		return err == nil
	case ReportFile:
		_, err := audit.ReadReport(file)
		return err == nil
	case MarkdownFile:
		return isOurMarkdown(file)
	default:
		return isOurSARIF(file)
	}
}

// isOurMarkdown wants both our heading and our last line, since a page of the user's may quote a report.
func isOurMarkdown(file io.Reader) bool {
	text, err := capture.ReadText(file, audit.MaxReportSize)
	heading, rest, _ := strings.Cut(string(text), "\n")
	hasHeading := strings.HasPrefix(heading, "## ") &&
		strings.Contains(heading, " rampart") && strings.Contains(heading, " · ")
	return err == nil && hasHeading && strings.HasSuffix(strings.TrimSpace(rest), "</sub>")
}

func isOurSARIF(file io.Reader) bool {
	var log struct {
		Runs []struct {
			Tool struct{ Driver struct{ Name string } }
		}
	}
	err := json.NewDecoder(io.LimitReader(file, audit.MaxReportSize)).Decode(&log)
	return err == nil && len(log.Runs) == 1 && log.Runs[0].Tool.Driver.Name == "rampart"
}

// parseOutput is [parsePath] for a file that is replaced. The config file may
// be a stranger's, so what it names must be new, or a file that rampart wrote.
func parseOutput(kind FileKind) parser[string] {
	return func(it item) (string, error) {
		name, err := parsePath(it)
		if err != nil || !it.fromFile() {
			return name, err
		}
		path := workspace.Abs(it.in.workspace, name)
		if _, err := os.Lstat(path); err == nil && !kind.Wrote(path) {
			return "", fmt.Errorf("%s is not a file that rampart wrote; remove it, or name another", quote(it.text))
		}
		return name, nil
	}
}

// LeadsOutOfWorkspace reports whether the action must leave a file alone.
// It runs as root, and a pull request can turn the file's folder into a link.
func (o Options) LeadsOutOfWorkspace(file OutputFile) bool {
	return o.InAction && workspace.Escapes(o.Folder, filepath.Dir(file.Path))
}

// checkOutputFiles keeps one result from replacing another, or a file that the scan reads.
func checkOutputFiles(o *Options) error {
	type use struct{ option, name string }
	uses := []use{
		{"baseline", o.Judgement.Baseline}, {"dockerfile", o.Target.Dockerfile},
		{"ca-file", o.Access.CAFile}, {"config", o.Config.Path},
	}
	for _, file := range o.OutputFiles() {
		if o.LeadsOutOfWorkspace(file) {
			return fmt.Errorf("%s: %s leads out of the workspace through a link", file.Kind, quote(file.Name))
		}
		for _, other := range uses {
			if other.name != "" && workspace.Same(file.Path, o.Path(other.name)) {
				return fmt.Errorf("`%s` would overwrite %s, which `%s` also names; change one of them",
					file.Kind, quote(file.Name), other.option)
			}
		}
		uses = append(uses, use{string(file.Kind), file.Name})
	}
	return nil
}

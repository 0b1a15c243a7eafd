package options

import (
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/workspace"
)

// parsePath takes any path from a flag or an input, and only one inside the workspace from the config file.
func parsePath(it item, root string) (string, error) {
	if strings.ContainsFunc(it.text, unicode.IsControl) {
		return "", fmt.Errorf("%s holds a line break or a control character", quote(it.text))
	}
	if !it.fromFile() {
		return it.text, nil
	}
	// The file is shared between systems, whichever slash its author typed.
	name := filepath.Clean(strings.ReplaceAll(it.text, `\`, "/"))
	_, err := workspace.Confine(root, name)
	return name, err
}

// parseOutput is [parsePath] for a file that is replaced. The config file may be a stranger's,
// so what it names must be new, or begin as that kind of rampart's output does.
func parseOutput(signature string) func(item, string) (string, error) {
	return func(it item, root string) (string, error) {
		name, err := parsePath(it, root)
		if err != nil || !it.fromFile() {
			return name, err
		}
		file, err := os.Open(workspace.Abs(root, name))
		if err != nil {
			return name, nil // there is nothing to lose
		}
		defer file.Close()
		if start, _ := io.ReadAll(io.LimitReader(file, 512)); len(start) > 0 && !strings.Contains(string(start), signature) {
			return "", fmt.Errorf("%s is not a file that rampart wrote; remove it, or name another", quote(name))
		}
		return name, nil
	}
}

// cutLast cuts at the last colon, since a Windows path has one of its own.
func cutLast(text string) (before, after string) {
	at := strings.LastIndex(text, ":")
	if at < 0 {
		return text, ""
	}
	return strings.TrimSpace(text[:at]), strings.TrimSpace(text[at+1:])
}

func parseFile(it item, root string) (File, error) {
	source, destination := cutLast(it.text)
	if source == "" || !path.IsAbs(destination) {
		return File{}, fmt.Errorf("%s is not source:destination with an absolute destination, such as config.json:/app/config.json", quote(it.text))
	}
	it.text = source
	source, err := parsePath(it, root)
	return File{Source: source, Destination: destination}, err
}

func setSource(o *Options, it item) error {
	name, number := cutLast(it.text)
	line, err := strconv.Atoi(number)
	if err != nil {
		name, line = it.text, 1
	}
	inside, err := workspace.Confine(o.Workspace, strings.ReplaceAll(name, `\`, "/"))
	if err != nil {
		return err
	}
	if info, err := os.Stat(workspace.Abs(o.Workspace, inside)); err != nil || !info.Mode().IsRegular() || line < 1 {
		return fmt.Errorf("%s is not a line of a file in the repository, such as src/http.ts:31", quote(it.text))
	}
	o.Output.Source = capture.Location{Path: inside, Line: line}
	return nil
}

// checkFilesDiffer keeps one result from replacing another, or a file that the scan reads.
func checkFilesDiffer(o *Options) error {
	written := map[string]string{}
	for _, file := range []struct {
		option, name string
		isWritten    bool
	}{
		{"sarif-file", o.Output.SARIFFile, true},
		{"report-file", o.Output.ReportFile, true},
		{"markdown-file", o.Output.MarkdownFile, true},
		{"capture-file", o.Output.CaptureFile, true},
		{"baseline", o.Judgement.Baseline, false},
		{"dockerfile", o.Target.Dockerfile, false},
		{"ca-file", o.Access.CAFile, false},
	} {
		if file.name == "" {
			continue
		}
		where := workspace.Abs(o.Workspace, file.name)
		if writer, taken := written[where]; taken {
			return fmt.Errorf("`%s` would overwrite %s, which is the `%s`; give one of them another name", writer, quote(file.name), file.option)
		}
		if file.isWritten {
			written[where] = file.option
		}
	}
	return nil
}

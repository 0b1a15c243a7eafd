package options

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/workspace"
)

// places are the folders that give the path in an item its meaning.
type places struct {
	// base is what the path is relative to, and workspace what the options' paths are relative to.
	base, workspace string
	// limit is the folder that a path of the config file may not leave.
	limit string
}

// parsePath takes any path from a flag or an input, and only one inside the repository from the config file.
func parsePath(it item) (string, error) {
	name, in := it.text, it.in
	if strings.ContainsFunc(name, unicode.IsControl) {
		return "", fmt.Errorf("%s holds a line break or a control character", quote(name))
	}
	if it.fromFile() {
		name = filepath.Clean(withSlashes(name))
		if _, err := workspace.Confine(in.limit, in.relativeTo(in.limit, name)); err != nil {
			return "", err
		}
	}
	return in.relativeTo(in.workspace, name), nil
}

// withSlashes is for a path that is shared between systems, whichever slash its author typed.
func withSlashes(name string) string { return strings.ReplaceAll(name, `\`, "/") }

// relativeTo respells a name for another folder. Links are not followed.
func (in places) relativeTo(dir, name string) string {
	if dir == in.base || filepath.IsAbs(name) {
		return name
	}
	path := filepath.Join(in.base, name)
	if relative, err := filepath.Rel(dir, path); err == nil {
		return relative
	}
	return path
}

// cutLast cuts at the last colon, since a Windows path has one of its own.
func cutLast(text string) (before, after string) {
	at := strings.LastIndex(text, ":")
	if at < 0 {
		return text, ""
	}
	return strings.TrimSpace(text[:at]), strings.TrimSpace(text[at+1:])
}

func parseFile(it item) (File, error) {
	source, destination := cutLast(it.text)
	if source == "" || !path.IsAbs(destination) {
		return File{}, fmt.Errorf("%s is not source:destination with an absolute destination, such as config.json:/app/config.json", quote(it.text))
	}
	it.text = source
	source, err := parsePath(it)
	return File{Source: source, Destination: destination}, err
}

func setSource(o *Options, it item) error {
	in := it.in
	name, number := cutLast(it.text)
	line, err := strconv.Atoi(number)
	if err != nil {
		name, line = it.text, 1
	}
	name = withSlashes(name)
	if _, err := workspace.Confine(in.limit, in.relativeTo(in.limit, name)); err != nil {
		return err
	}
	if info, err := os.Stat(workspace.Abs(in.base, name)); err != nil || !info.Mode().IsRegular() || line < 1 {
		return fmt.Errorf("%s is not a line of a file in the repository, such as src/http.ts:31", quote(it.text))
	}
	name = in.relativeTo(in.workspace, name)
	if relative, inside := workspace.Rel(in.workspace, name); inside {
		name = relative
	}
	o.Output.Source = capture.Location{Path: filepath.ToSlash(name), Line: line}
	return nil
}

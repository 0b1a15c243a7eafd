package bundle

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"
)

// spareDockerfile is the name in the archive of a Dockerfile that is outside its context, or ignored by it.
const spareDockerfile = ".rampart.Dockerfile"

// A BuildContext is what `docker build` would send to the engine.
type BuildContext struct {
	// Dockerfile is the Dockerfile's name in the archive.
	Dockerfile string

	dir, dockerfile string
	ignored         *patternmatcher.PatternMatcher
}

// NewBuildContext takes real paths, and reads the ignore file that applies to them.
func NewBuildContext(workspace, dir, dockerfile string) (*BuildContext, error) {
	patterns, err := readIgnoreFile(workspace, dockerfile+".dockerignore")
	if errors.Is(err, fs.ErrNotExist) {
		patterns, err = readIgnoreFile(workspace, filepath.Join(dir, ".dockerignore"))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	ignored, err := patternmatcher.New(patterns)
	if err != nil {
		return nil, fmt.Errorf(".dockerignore: %w", err)
	}
	c := &BuildContext{spareDockerfile, dir, dockerfile, ignored}
	if relative, err := filepath.Rel(dir, dockerfile); err == nil && filepath.IsLocal(relative) {
		if hidden, err := ignored.MatchesOrParentMatches(relative); err == nil && !hidden {
			c.Dockerfile = filepath.ToSlash(relative)
		}
	}
	return c, nil
}

func readIgnoreFile(workspace, name string) ([]string, error) {
	name, err := Resolve(workspace, name)
	if err != nil {
		return nil, err
	}
	text, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return ignorefile.ReadAll(bytes.NewReader(text))
}

// Fill writes the context.
func (c *BuildContext) Fill(w *Writer) error {
	if c.Dockerfile == spareDockerfile {
		if err := w.Add(c.dockerfile, spareDockerfile, Everything); err != nil {
			return err
		}
	}
	return w.Add(c.dir, ".", c.keep)
}

func (c *BuildContext) keep(relative string, entry fs.DirEntry) (bool, error) {
	hidden, err := c.ignored.MatchesOrParentMatches(relative)
	if err != nil {
		return false, fmt.Errorf(".dockerignore: %w", err)
	}
	if !hidden {
		return true, nil
	}
	if c.mayHoldException(relative) {
		return false, nil
	}
	return leaveOut(entry)
}

// mayHoldException reports whether a "!" pattern could bring back something below an ignored folder.
func (c *BuildContext) mayHoldException(dir string) bool {
	dir += string(filepath.Separator)
	for _, pattern := range c.ignored.Patterns() {
		if !pattern.Exclusion() {
			continue
		}
		text := pattern.String()
		wild := strings.IndexAny(text, "*?[")
		if strings.HasPrefix(text, dir) || wild >= 0 && strings.HasPrefix(dir, text[:wild]) {
			return true
		}
	}
	return false
}

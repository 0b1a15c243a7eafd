package bundle

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"

	"github.com/rampart/rampart/internal/workspace"
)

const ignoreSuffix = ".dockerignore"

// An ignoreFile is the user's .dockerignore. It has no text if there is none.
type ignoreFile struct {
	text    []byte
	matcher *patternmatcher.PatternMatcher
}

// readIgnoreFile reads the first of the named files that exists.
func readIgnoreFile(root string, names ...string) (ignoreFile, error) {
	for _, name := range names {
		path, err := workspace.Resolve(root, name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return ignoreFile{}, err
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return ignoreFile{}, err
		}
		return parseIgnoreFile(text)
	}
	return parseIgnoreFile(nil)
}

func parseIgnoreFile(text []byte) (ignoreFile, error) {
	patterns, err := ignorefile.ReadAll(bytes.NewReader(text))
	if err != nil {
		return ignoreFile{}, fmt.Errorf("%s: %w", ignoreSuffix, err)
	}
	matcher, err := patternmatcher.New(patterns)
	if err != nil {
		return ignoreFile{}, fmt.Errorf("%s: %w", ignoreSuffix, err)
	}
	return ignoreFile{text, matcher}, nil
}

func (i ignoreFile) hides(relative string) bool {
	hidden, _ := i.matcher.MatchesOrParentMatches(relative) // The build reports a malformed pattern.
	return hidden
}

// hidesAllOf reports whether a folder is ignored, and no "!" pattern could bring back something below it.
func (i ignoreFile) hidesAllOf(dir string) bool {
	if !i.hides(dir) {
		return false
	}
	dir += string(filepath.Separator)
	for _, pattern := range i.matcher.Patterns() {
		text := pattern.String()
		wild := strings.IndexAny(text, "*?[")
		reaches := strings.HasPrefix(text, dir) || wild >= 0 && strings.HasPrefix(dir, text[:wild])
		if pattern.Exclusion() && reaches {
			return false
		}
	}
	return true
}

// keep is the filter that applies the file.
func (i ignoreFile) keep(relative string, entry fs.DirEntry) (bool, error) {
	if entry.IsDir() && i.hidesAllOf(relative) {
		return false, fs.SkipDir
	}
	return entry.IsDir() || !i.hides(relative), nil
}

// extended returns the file's text with patterns for some paths at its end, where they overrule every "!".
func (i ignoreFile) extended(paths []string) []byte {
	text := fmt.Appendf(nil, "%s\n", i.text)
	for _, path := range paths {
		pattern := strings.Map(wildcardForSpecial, filepath.ToSlash(path))
		// A folder's own pattern does not always overrule a "!" for a file in it.
		text = fmt.Appendf(text, "%s\n%[1]s/**\n", pattern)
	}
	return text
}

// wildcardForSpecial is safer than escaping, which differs between systems and cannot express a line break.
func wildcardForSpecial(r rune) rune {
	if unicode.IsSpace(r) || !unicode.IsPrint(r) || r == utf8.RuneError || strings.ContainsRune(`!#$()*+[\]^{|}`, r) {
		return '?'
	}
	return r
}

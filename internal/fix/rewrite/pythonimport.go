package rewrite

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/source/code"
	"github.com/rampart/rampart/internal/source/syntax"
)

// pythonImports lists the imports at a module's top level.
func pythonImports(f *file) []code.Span {
	return f.matches(`(?m)^(?:from [\w.]+ import *\([^)]*\)|(?:from|import) (?:.*\\\r?\n)*[^\r\n]*)`)
}

// pythonImport imports names from a module beside the file, in the way that the file imports its other neighbours.
func (r Repository) pythonImport(f *file, module, names string) string {
	from := func(prefix string) string { return fmt.Sprintf("from %s%s import %s", prefix, module, names) }
	if prefix, found := r.neighbourPrefix(f); found {
		return from(prefix)
	}
	own := r.pythonPackage(path.Dir(f.Path))
	isScript := strings.Contains(r.Command, path.Base(f.Path))
	var statement string
	switch {
	case own != "" && isScript:
		// As a script it cannot name its package, and in the package it cannot do without.
		statement = "if __package__:\n    " + from(".") + "\nelse:\n    " + from("")
	case own != "":
		statement = from(own + ".")
	case strings.Contains(r.Command, path.Base(path.Dir(f.Path))+"."+syntax.Stem(f.Path)):
		statement = from(".")
	default:
		statement = from("")
	}
	// A blank line sets the project's imports apart from the libraries'.
	return "\n" + f.reindent(statement, pythonIndent)
}

// neighbourPrefix is what the file writes before the name of a module in its own folder.
func (r Repository) neighbourPrefix(f *file) (prefix string, found bool) {
	dir := path.Dir(f.Path)
	for _, match := range syntax.Pattern(`(?m)^(?:from|import) +(\.|\w+)`).FindAllSubmatch(f.Bare, -1) {
		first := string(match[1])
		if first == "." {
			return ".", true
		}
		// A folder may be named after a library that the file imports.
		isLibrary := slices.Contains([]string{"mcp", "fastmcp", "fastapi", "starlette", "http"}, first)
		at := strings.LastIndex("/"+dir+"/", "/"+first+"/")
		if at >= 0 && !isLibrary {
			return strings.ReplaceAll(dir[at:], "/", ".") + ".", true
		}
		isNeighbour := first != syntax.Stem(f.Path) && r.has(path.Join(dir, first+".py"))
		if isNeighbour && !r.has(path.Join(dir, "__init__.py")) {
			return "", true
		}
	}
	return "", false
}

// pythonPackage is the dotted name of a folder, or empty if it is no package.
func (r Repository) pythonPackage(dir string) string {
	if dir == "." || !r.has(path.Join(dir, "__init__.py")) {
		return ""
	}
	if above := r.pythonPackage(path.Dir(dir)); above != "" {
		return above + "." + path.Base(dir)
	}
	return path.Base(dir)
}

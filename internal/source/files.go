package source

import (
	"slices"

	"github.com/rampart/rampart/internal/sdk"
	"github.com/rampart/rampart/internal/source/syntax"
)

// A File is a source file that could be the server's.
type File struct {
	// Path is relative to the repository's root, with forward slashes.
	Path     string
	Language sdk.Language
	// Imported is set when the entry point is known, and is this file or imports it, directly or not.
	Imported bool
}

// Files lists them in order of path, after the repository's root.
func (p *Project) Files() (root string, files []File) {
	for _, name := range slices.Sorted(slices.Values(surveyOf(p.repo, p.leads).paths)) {
		files = append(files, File{Path: name, Language: syntax.LanguageOf(name)})
	}
	return string(p.repo), files
}

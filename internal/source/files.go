package source

import (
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
	p.mu.Lock()
	defer p.mu.Unlock()
	s := serverOf(p.survey(p.hints), p.hints)
	for _, name := range s.paths {
		files = append(files, File{Path: name, Language: syntax.LanguageOf(name), Imported: s.imported()[name]})
	}
	return string(p.repo), files
}

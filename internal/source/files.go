package source

import (
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/source/syntax"
)

// Root is the repository's own folder. Every name that a Project gives is relative to it, with forward slashes.
func (p *Project) Root() string { return string(p.repo) }

// Files lists the source files that could be those of a server that [Project.Locate] has seen, the likeliest first.
// If it found the server's source, they are in that language.
func (p *Project) Files(c *capture.Capture) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	h := p.hints.withCommands(c.Server.Command)
	s := serverOf(p.survey(h), h)

	anchor := c.Source.Anchor.Path
	language := syntax.LanguageOf(anchor)
	if language == "" {
		anchor = ""
	}
	files := keep(s.paths, func(name string) bool { return language == "" || syntax.LanguageOf(name) == language })
	return ranked(files, func(name string) fit {
		return fit{score(name == anchor || s.imported()[name]), closeness(name, anchor)}
	})
}

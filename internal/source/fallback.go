package source

import (
	"os"
	"path"
	"slices"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/source/syntax"
)

// step finds the line of the running workflow that uses rampart, or else its first.
// When that file is not known, as under act, any workflow that uses rampart will do.
func (r repository) step(running string) capture.Location {
	const folder = ".github/workflows"
	names := []string{running}
	entries, _ := os.ReadDir(r.path(folder))
	for _, entry := range entries {
		names = append(names, path.Join(folder, entry.Name()))
	}
	for _, workflow := range names {
		name, held := r.holds(resolve(string(r), workflow))
		if !held {
			continue
		}
		data := r.content(name)
		if uses := syntax.Pattern(`(?m)^[ \t-]*uses:[^#\n]*rampart`).FindIndex(data); uses != nil {
			return capture.Location{Path: name, Line: syntax.LineAt(data, uses[0])}
		}
		if workflow == running {
			return capture.Location{Path: name, Line: 1}
		}
	}
	return capture.Location{}
}

// AnyFile returns a file of the repository for alerts that belong to no line, since code scanning takes
// none without a file. It is none of those in written, and is zero when the repository's root has no other.
func (p *Project) AnyFile(written []string) capture.Location {
	workspace, repo := resolve("", p.settings.Workspace), p.repo
	names := []string{".rampart.yml", "Dockerfile", "README.md"}
	entries, _ := os.ReadDir(string(repo))
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	for _, name := range names {
		file := resolve(string(repo), name)
		isFile := func(output string) bool { return resolve(workspace, output) == file }
		name, held := repo.holds(file)
		if held && name != ".git" && !slices.ContainsFunc(written, isFile) {
			return capture.Location{Path: name, Line: 1}
		}
	}
	return capture.Location{}
}

package source

import (
	"os"
	"slices"

	"github.com/rampart/rampart/internal/capture"
)

// AnyFile returns a file of the repository for alerts that belong to no line, since code scanning takes
// none without a file. It is zero when the repository's root has no file at all.
// It is none of the files in written.
func (p *Project) AnyFile(written []string) capture.Location {
	workspace, repo := resolve("", p.settings.Workspace), p.repo
	names := []string{".rampart.yml", "Dockerfile", "README.md"}
	entries, _ := os.ReadDir(string(repo))
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	for _, name := range names {
		file := resolve(string(repo), name)
		isWritten := slices.ContainsFunc(written, func(output string) bool { return resolve(workspace, output) == file })
		if name, held := repo.holds(file); held && name != ".git" && !isWritten {
			return capture.Location{Path: name, Line: 1}
		}
	}
	return capture.Location{}
}

package source

import (
	"os"
	"slices"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/options"
)

// AnyFile returns a file of the repository for alerts that belong to no line, since code scanning takes
// none without a file. It is zero when the repository's root has no file at all.
func AnyFile(o options.Options) capture.Location {
	workspace := resolve("", o.Workspace)
	repo := repositoryOf(workspace, workspace, o.InAction)
	names := []string{".rampart.yml", "Dockerfile", "README.md"}
	entries, _ := os.ReadDir(string(repo))
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	out := o.Output
	written := []string{resolve(workspace, out.SARIFFile), resolve(workspace, out.ReportFile), resolve(workspace, out.CaptureFile), resolve(workspace, out.MarkdownFile)}
	for _, name := range names {
		file := resolve(string(repo), name)
		if name, held := repo.holds(file); held && name != ".git" && !slices.Contains(written, file) {
			return capture.Location{Path: name, Line: 1}
		}
	}
	return capture.Location{}
}

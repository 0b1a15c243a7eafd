package rewrite

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/dockerfile"
	"github.com/rampart/rampart/internal/fix/patch"
)

// A Build names the Dockerfile that builds the server, and its context. Both are relative to the repository's root.
type Build struct{ Dockerfile, Context, Target string }

// copyGuard adds a COPY for each new file to a Dockerfile that picks its files, as in `COPY server.py .`.
func (r Repository) copyGuard(p patch.Patch, importer string) patch.Patch {
	f, err := r.open(r.Build.Dockerfile)
	if err != nil {
		return p
	}
	parsed, err := dockerfile.Parse([]byte(f.text))
	if err != nil {
		return p
	}
	importer = relative(r.Build.Context, importer)
	for _, added := range p {
		name := relative(r.Build.Context, added.Path)
		if added.IsNew() && !parsed.Build(r.Build.Target).Copies(name) {
			copyBeside(f, parsed, name, importer)
		}
	}
	after, err := f.result()
	if err != nil {
		return p
	}
	return append(p, patch.File{Path: f.Path, Before: f.original, After: after})
}

// copyBeside copies a file wherever its importer is copied, to the same place relative to it.
func copyBeside(f *file, parsed *dockerfile.File, name, importer string) {
	lines := strings.SplitAfter(f.text, "\n")
	for _, stage := range parsed.Stages {
		for _, in := range stage.Instructions {
			folder, copies := in.Destination(importer)
			if !copies {
				continue
			}
			target := path.Join(folder, relative(path.Dir(importer), name))
			words := slices.Concat([]string{"COPY"}, in.Flags, []string{name, target})
			at := len(strings.Join(lines[:in.Line-1], ""))
			f.sites = append(f.sites, at)
			f.insert(at, strings.Join(words, " ")+"\n")
		}
	}
}

func relative(base, name string) string {
	rel, _ := filepath.Rel(base, name) // Both are relative, so there is one.
	return filepath.ToSlash(rel)
}

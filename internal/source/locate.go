// Package source reads a repository to find where its MCP server builds the transport.
// The repository may be a stranger's: no link is followed out of it, and large files are not read.
package source

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/options"
)

// A Query says which server to look for.
type Query struct {
	Options options.Options
	// Capture is nil to check the source option before there is one.
	Capture *capture.Capture
	// Workflow is the running workflow's file, relative to the repository, or empty.
	Workflow string
}

// Locate fails only when the source option is wrong.
func Locate(q Query) (capture.Source, error) {
	o := q.Options
	workspace := resolve("", o.Workspace)
	dockerfile, pin := builtDockerfile(workspace, o.Target), ""
	if o.Output.Source.Path != "" {
		pin = resolve(workspace, o.Output.Source.Path)
	}
	home := workspace
	if file := cmp.Or(pin, dockerfile); file != "" {
		home = filepath.Dir(file)
	}
	repo := repositoryOf(workspace, home, o.InAction)

	var l leads
	if pin != "" {
		var err error
		if l.pinned, err = repo.line(pin, o.Output.Source.Line); err != nil {
			return capture.Source{}, fmt.Errorf("source: %s %w", inert.Quote(o.Output.Source.String()), err)
		}
	}
	source := capture.Source{Anchor: l.pinned, Pinned: pin != ""}
	if q.Capture == nil {
		return source, nil
	}

	scope, start := workspace, capture.Location{}
	commands := slices.Concat(q.Capture.Server.Command, o.Target.Args, []string{o.Target.Run})
	var steps []string
	if name, held := repo.holds(dockerfile); held {
		data, _ := repo.text(name, maxSourceSize)
		r := recipeOf(string(data), o.Target.BuildTarget)
		l.recipe, start, scope = &r, capture.Location{Path: name, Line: r.startLine}, resolve(workspace, o.Target.Context)
		commands, steps = append(commands, r.start...), append([]string{path.Base(name), o.Target.BuildTarget}, r.built...)
		for _, argument := range o.Target.BuildArgs {
			commands = append(commands, argument.Value)
		}
	}
	l.start, l.built, l.name = wordsOf(commands...), wordsOf(steps...), serverName(q.Capture)
	l.unproven = pin == "" && l.recipe == nil && o.Target.Run == ""
	if pin != "" {
		scope = string(repo)
	}
	l.scope, l.home = repo.folder(scope), repo.folder(home)

	// With no name to go by, or in a folder that is no project, nothing could tie a running server to the source.
	if !l.unproven || l.name != "" && (o.InAction || repo.isProject()) {
		source.Transports = surveyOf(repo, l).transports(erasOf(q.Capture))
	}
	var built, workflow capture.Location
	if len(source.Transports) > 0 {
		built = source.Transports[0].Location
	}
	if o.InAction || q.Workflow != "" {
		workflow = repo.step(q.Workflow)
	}
	source.Anchor = cmp.Or(l.pinned, built, start, workflow)
	return source, nil
}

// builtDockerfile is the real path of the Dockerfile that the target builds, or empty.
func builtDockerfile(workspace string, t options.Target) string {
	if t.Dockerfile == "" && cmp.Or(t.Image, t.Run, t.Container, t.URL) != "" {
		return ""
	}
	inContext := resolve(workspace, filepath.Join(t.Context, "Dockerfile"))
	if _, err := os.Stat(inContext); err == nil && t.Dockerfile == "" {
		return inContext
	}
	return resolve(workspace, cmp.Or(t.Dockerfile, "Dockerfile"))
}

// erasOf lists the probed eras in a fixed order, so that an alert's file does not depend on which answered first.
func erasOf(c *capture.Capture) []capture.Era {
	return slices.DeleteFunc([]capture.Era{capture.Streamable, capture.Modern, capture.SSE}, func(era capture.Era) bool {
		return c.Answered() && !slices.ContainsFunc(c.Endpoints, func(d capture.Endpoint) bool { return d.Era == era })
	})
}

// line checks that the repository has such a line.
func (r repository) line(absolute string, line int) (capture.Location, error) {
	name, held := r.holds(absolute)
	if !held {
		return capture.Location{}, errors.New("is not in a file of the repository: it is missing, ignored by git, or in another checkout")
	}
	data, err := r.text(name, maxLockfileSize)
	if err != nil {
		return capture.Location{}, fmt.Errorf("cannot be read: %w", err)
	}
	if last := lineAt(data, len(bytes.TrimSuffix(data, []byte("\n")))); line < 1 || line > last {
		return capture.Location{}, fmt.Errorf("is not a line of the file, which ends at line %d", last)
	}
	return capture.Location{Path: name, Line: line}, nil
}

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
		data, _ := r.text(name, maxSourceSize)
		if uses := pattern(`(?m)^[ \t-]*uses:[^#\n]*rampart`).FindIndex(data); uses != nil {
			return capture.Location{Path: name, Line: lineAt(data, uses[0])}
		}
		if workflow == running {
			return capture.Location{Path: name, Line: 1}
		}
	}
	return capture.Location{}
}

// folder names a folder of the repository; for any other, that is the root.
func (r repository) folder(absolute string) string {
	if name, inside := r.name(absolute); inside {
		return name
	}
	return "."
}

func (r repository) isProject() bool {
	entries, _ := os.ReadDir(string(r))
	return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == ".git" || isManifest(e.Name()) })
}

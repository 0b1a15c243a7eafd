// Package source reads a repository to find where its MCP server builds the transport.
// The repository may be a stranger's: no link is followed out of it, and large files are not read.
package source

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/source/syntax"
)

// Settings say which server to look for. Paths are absolute, or relative to the workspace.
type Settings struct {
	Workspace string
	InAction  bool
	// Workflow is the running workflow's file, relative to the repository, or empty.
	Workflow string
	// Pinned is the line that the source option names, or zero.
	Pinned capture.Location

	// Builds is set when the server's image is built from the workspace. Dockerfile may then be empty, for the default.
	Builds                           bool
	Dockerfile, Context, BuildTarget string
	// BuildArgs holds the values of the build arguments.
	BuildArgs []string
	Run       string
	Args      []string
}

// A Project is the source of one server. Its methods are safe for concurrent use.
type Project struct {
	settings Settings
	repo     repository
	leads    leads
	// start is the Dockerfile's line that starts the server.
	start capture.Location
}

// Open reads next to nothing, and fails only when the source option is wrong.
func Open(s Settings) (*Project, error) {
	workspace := resolve("", s.Workspace)
	dockerfile, pin := builtDockerfile(workspace, s), ""
	if s.Pinned.Path != "" {
		pin = resolve(workspace, s.Pinned.Path)
	}
	home := workspace
	if file := cmp.Or(pin, dockerfile); file != "" {
		home = filepath.Dir(file)
	}
	p := &Project{settings: s, repo: repositoryOf(workspace, home, s.InAction)}
	l := &p.leads
	if pin != "" {
		var err error
		if l.pinned, err = p.repo.line(pin, s.Pinned.Line); err != nil {
			return nil, fmt.Errorf("source: %s %w", inert.Quote(s.Pinned.String()), err)
		}
	}

	scope := workspace
	commands := slices.Concat(s.Args, []string{s.Run})
	var steps []string
	if name, held := p.repo.holds(dockerfile); held {
		data, _ := p.repo.text(name, maxSourceSize)
		r := recipeOf(string(data), s.BuildTarget)
		l.recipe, p.start, scope = &r, capture.Location{Path: name, Line: r.startLine}, resolve(workspace, s.Context)
		commands, steps = slices.Concat(commands, r.start, s.BuildArgs), append([]string{path.Base(name), s.BuildTarget}, r.built...)
	}
	l.start, l.built = wordsOf(commands...), wordsOf(steps...)
	l.unproven = pin == "" && l.recipe == nil && s.Run == ""
	if pin != "" {
		scope = string(p.repo)
	}
	l.scope, l.home = p.repo.folder(scope), p.repo.folder(home)
	return p, nil
}

// Routes lists the routes that the server's source registers.
func (p *Project) Routes() []capture.SourceRoute { return nil }

// Locate says what the source shows of the server that was probed.
func (p *Project) Locate(c *capture.Capture) capture.Source {
	l := p.leads
	l.start, l.name = wordsOf(c.Server.Command...), serverName(c)
	maps.Copy(l.start, p.leads.start)
	source := capture.Source{Pinned: l.pinned.Path != ""}

	// With no name to go by, or in a folder that is no project, nothing could tie a running server to the source.
	if !l.unproven || l.name != "" && (p.settings.InAction || p.repo.isProject()) {
		source.Transports = surveyOf(p.repo, l).transports(erasOf(c))
	}
	var built, workflow capture.Location
	if len(source.Transports) > 0 {
		built = source.Transports[0].Location
	}
	if p.settings.InAction || p.settings.Workflow != "" {
		workflow = p.repo.step(p.settings.Workflow)
	}
	source.Anchor = cmp.Or(l.pinned, built, p.start, workflow)
	return source
}

// builtDockerfile is the real path of the Dockerfile that is built, or empty.
func builtDockerfile(workspace string, s Settings) string {
	if !s.Builds {
		return ""
	}
	inContext := resolve(workspace, filepath.Join(s.Context, "Dockerfile"))
	if _, err := os.Stat(inContext); err == nil && s.Dockerfile == "" {
		return inContext
	}
	return resolve(workspace, cmp.Or(s.Dockerfile, "Dockerfile"))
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
	if last := syntax.LineAt(data, len(bytes.TrimSuffix(data, []byte("\n")))); line < 1 || line > last {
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
			return capture.Location{Path: name, Line: syntax.LineAt(data, uses[0])}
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

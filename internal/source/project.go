// Package source reads a repository to find its MCP server's routes, and the lines that findings belong to.
// The repository may be a stranger's: no link is followed out of it, and large files are not read.
package source

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/dockerfile"
	"github.com/rampart/rampart/internal/inert"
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
	hints    hints
	// start is the Dockerfile's line that starts the server.
	start capture.Location

	// mu guards the survey, which reads more files as it is asked more.
	mu       sync.Mutex
	surveyed *survey
}

// Open reads next to nothing, and fails only when the source option is wrong.
func Open(s Settings) (*Project, error) {
	workspace := resolve("", s.Workspace)
	built, pin := builtDockerfile(workspace, s), ""
	if s.Pinned.Path != "" {
		pin = resolve(workspace, s.Pinned.Path)
	}
	home := workspace
	if file := cmp.Or(pin, built); file != "" {
		home = filepath.Dir(file)
	}
	repo := repositoryOf(workspace, home)
	p := &Project{settings: s, repo: repo, hints: hints{scope: repo.folder(workspace), home: repo.folder(home)}}
	p.hints = p.hints.withCommands(slices.Concat([]string{s.Run}, s.Args))
	if name, held := repo.holds(built); held {
		p.readDockerfile(name, repo.folder(resolve(workspace, s.Context)))
	}
	p.hints.unproven = pin == "" && p.hints.build == nil && s.Run == ""
	if pin == "" {
		return p, nil
	}
	pinned, err := repo.line(pin, s.Pinned.Line)
	if err != nil {
		return nil, fmt.Errorf("source: %s %w", inert.Quote(s.Pinned.String()), err)
	}
	p.hints.pinned, p.hints.scope = pinned, "."
	return p, nil
}

// builtDockerfile is the real path of the Dockerfile that is built, or empty.
func builtDockerfile(workspace string, s Settings) string {
	if !s.Builds {
		return ""
	}
	if s.Dockerfile != "" {
		return resolve(workspace, s.Dockerfile)
	}
	inContext := resolve(workspace, filepath.Join(s.Context, "Dockerfile"))
	if _, err := os.Stat(inContext); err == nil {
		return inContext
	}
	return resolve(workspace, "Dockerfile")
}

func (p *Project) readDockerfile(name, context string) {
	build := dockerfile.Build{StartLine: 1}
	if parsed, err := dockerfile.Parse(p.repo.content(name)); err == nil { // otherwise the build fails, and says why
		build = parsed.Build(p.settings.BuildTarget)
	}
	p.start = capture.Location{Path: name, Line: build.StartLine}
	p.hints = p.hints.withCommands(slices.Concat(build.Start, p.settings.BuildArgs))
	p.hints.build, p.hints.scope, p.hints.context = &build, context, context
	p.hints.built = wordsOf(slices.Concat([]string{path.Base(name), p.settings.BuildTarget}, build.Steps)...)
}

// Dockerfile names the file that is built and its context, relative to the root. Both are empty if none is built.
func (p *Project) Dockerfile() (name, context string) { return p.start.Path, p.hints.context }

// survey walks the repository once, and again only if the hints now name something that it passed over.
// The caller holds the lock.
func (p *Project) survey(h hints) *survey {
	if p.surveyed == nil || slices.ContainsFunc(p.surveyed.passedOver, h.admits) {
		p.surveyed = surveyOf(p.repo, h)
	}
	return p.surveyed
}

// Locate says what the source shows of the server that was probed.
func (p *Project) Locate(c *capture.Capture) capture.Source {
	p.mu.Lock()
	defer p.mu.Unlock()
	h := p.hints.withCommands(c.Server.Command)
	for _, endpoint := range c.Endpoints {
		h.name = cmp.Or(h.name, endpoint.ServerName)
	}
	source := capture.Source{Pinned: h.pinned.Path != ""}

	// With no name to go by, or in a folder that is no project, nothing could tie a running server to the source.
	if !h.unproven || h.name != "" && (p.settings.InAction || p.repo.isProject()) {
		s := serverOf(p.survey(h), h)
		source.Transports, source.OAuth = s.transports(c), s.oauthVariables()
	}
	var transport, workflow capture.Location
	if len(source.Transports) > 0 {
		transport = source.Transports[0].Location
	}
	if p.settings.InAction || p.settings.Workflow != "" {
		workflow = p.repo.step(p.settings.Workflow)
	}
	source.Anchor = cmp.Or(h.pinned, transport, p.start, workflow)
	return source
}

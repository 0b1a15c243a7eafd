package fix

import (
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/guard"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/options"
	"github.com/rampart/rampart/internal/source/syntax"
	"github.com/rampart/rampart/internal/workspace"
)

// A builder makes a change count where a local `run` command starts built output. A container is built by its scan.
type builder struct {
	Job
	project *project
	isLocal bool

	// built maps the folder of each package that was built to the copies of a guard that it had before.
	built map[string][]string
	// binary is the Go program that `run` names. It is built again in scratch, so the user's own stays.
	binary, scratch string
}

func newBuilder(j Job, p *project, c *capture.Capture) *builder {
	return &builder{Job: j, project: p, isLocal: c.Server.Kind == capture.StartedProcess, built: map[string][]string{}}
}

// build returns the options that start the server with an edit to that file in it.
func (b *builder) build(ctx context.Context, edited string) (options.Options, error) {
	switch language := syntax.LanguageOf(edited); {
	case b.isLocal && language == syntax.Go:
		return b.buildGo(ctx)
	case b.isLocal && language == syntax.TypeScript:
		return b.Options, b.buildNode(ctx, edited)
	default:
		return b.Options, nil
	}
}

func (b *builder) buildNode(ctx context.Context, edited string) error {
	pkg := b.project.PackageOf(edited)
	if !startsBuiltOutput(b.project.Command, pkg.Scripts, edited) {
		return nil
	}
	folder := filepath.Join(b.project.root, pkg.Folder)
	if _, known := b.built[folder]; !known {
		b.built[folder] = guardFiles(folder)
	}
	return b.runBuildScript(ctx, folder)
}

// startsBuiltOutput goes by the command and the package's scripts that it names.
func startsBuiltOutput(run string, scripts map[string]string, edited string) bool {
	all := []string{run}
	for word := range strings.FieldsSeq(run) {
		all = append(all, scripts[word])
	}
	commands := strings.Join(all, " ")
	runsOutput := syntax.Pattern(`\b(dist|build|out|\.next)[/\\]|\bnext start\b`).MatchString(commands)
	runsSource := syntax.Pattern(`\b(tsx|ts-node|next dev)\b|\.[cm]?ts\b`).MatchString(commands)
	needsBuild := runsOutput || syntax.IsTyped(edited) && !runsSource
	return needsBuild && scripts["build"] != ""
}

func (b *builder) runBuildScript(ctx context.Context, folder string) error {
	return b.execute(ctx, command{dir: folder, line: []string{packageManager(folder), "run", "build"}})
}

// packageManager is the one whose lockfile is nearest, if it is installed. npm can run most others' scripts.
func packageManager(folder string) string {
	managers := []struct{ program, lockfile string }{
		{"npm", "package-lock.json"}, {"pnpm", "pnpm-lock.yaml"}, {"yarn", "yarn.lock"}, {"bun", "bun.lock"},
	}
	for dir := range workspace.Upwards(folder) {
		for _, manager := range managers {
			_, notThere := os.Stat(filepath.Join(dir, manager.lockfile))
			_, notInstalled := exec.LookPath(manager.program)
			if notThere == nil && notInstalled == nil {
				return manager.program
			}
		}
	}
	return "npm"
}

// buildGo builds the program that `run` names, if it is a Go binary, as that was built.
func (b *builder) buildGo(ctx context.Context) (options.Options, error) {
	o := b.Options
	binary, info := goBinaryIn(o)
	if info == nil {
		return o, nil
	}
	if b.scratch == "" {
		scratch, err := os.MkdirTemp("", "rampart-fix-")
		if err != nil {
			return o, err
		}
		b.scratch = scratch
	}
	b.binary = binary
	rebuilt := filepath.Join(b.scratch, filepath.Base(binary))
	o.Target.Run = replaceWord(o.Target.Run, binary, `"`+rebuilt+`"`)

	build := command{dir: o.Workspace, line: []string{"go", "build", "-o", rebuilt}}
	for _, setting := range info.Settings {
		switch setting.Key {
		case "-tags", "-ldflags", "-trimpath":
			build.line = append(build.line, setting.Key+"="+setting.Value)
		case "CGO_ENABLED":
			build.env = append(build.env, setting.Key+"="+setting.Value)
		}
	}
	// A binary that was built from a list of files does not say where they were.
	build.line = append(build.line, strings.Replace(info.Path, "command-line-arguments", ".", 1))
	return o, b.execute(ctx, build)
}

// goBinaryIn finds the word of `run` that names a Go binary, other than the go command. With none, info is nil.
func goBinaryIn(o options.Options) (word string, info *buildinfo.BuildInfo) {
	for word := range strings.FieldsSeq(o.Target.Run) {
		info, err := buildinfo.ReadFile(o.Path(word))
		if err == nil && !strings.HasPrefix(info.Path, "cmd/") {
			return word, info
		}
	}
	return "", nil
}

func replaceWord(text, word, replacement string) string {
	return syntax.Pattern(`\S+`).ReplaceAllStringFunc(text, func(each string) string {
		if each == word {
			return replacement
		}
		return each
	})
}

// restore builds the original source again, and removes the compiled guard, which a compiler leaves behind.
func (b *builder) restore(ctx context.Context) error {
	var failures []error
	for folder, before := range b.built {
		b.step("Building the original source again")
		if err := b.runBuildScript(ctx, folder); err != nil {
			failures = append(failures, fmt.Errorf("the source is as it was, but its own build failed: %w", err))
			continue
		}
		for _, name := range guardFiles(folder) {
			if !slices.Contains(before, name) {
				failures = append(failures, os.Remove(name))
			}
		}
	}
	return errors.Join(failures...)
}

// guardFiles lists the files of a package that are named like a guard, such as dist/host-guard.d.ts.
func guardFiles(folder string) []string {
	var names []string
	_ = filepath.WalkDir(folder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil // What cannot be read was not written by the build.
		}
		if entry.Name() == "node_modules" || entry.Name() == ".git" {
			return fs.SkipDir
		}
		if entry.Type().IsRegular() && guard.IsFile(name) {
			names = append(names, name)
		}
		return nil
	})
	return names
}

func (b *builder) notes() []string {
	if b.binary == "" {
		return nil
	}
	const note = "Build %s again: the scan ran a temporary build, and left yours as it was."
	return []string{fmt.Sprintf(note, inert.Quote(b.binary))}
}

func (b *builder) close() {
	if b.scratch != "" {
		_ = os.RemoveAll(b.scratch) // The system clears its temporary folder in the end.
	}
}

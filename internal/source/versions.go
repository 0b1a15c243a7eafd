package source

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/sdk"
	"github.com/rampart/rampart/internal/source/code"
	"github.com/rampart/rampart/internal/source/manifest"
	"github.com/rampart/rampart/internal/source/syntax"
)

// versions lists what is known of a transport's SDK, and of the one that it is built on.
func (s *server) versions(transport candidate, ran capture.Server) []capture.Package {
	if transport.sdk.Package == "" {
		return nil
	}
	own := s.version(transport, transport.sdk.Package, ran)
	packages := []capture.Package{own}
	if base := transport.sdk.Base(own.Version); base != "" {
		packages = append(packages, s.version(transport, base, ran))
	}
	return keep(packages, func(p capture.Package) bool { return sdk.IsVersion(p.Version) })
}

// version prefers the one that is installed to the one that the repository fixes.
func (s *server) version(transport candidate, dependency string, ran capture.Server) capture.Package {
	found := s.repo.locked(transport.pkg, transport.sdk.Language, dependency)
	if installed := s.installed(transport, dependency, ran); sdk.IsVersion(installed) {
		found.Version, found.Installed = installed, true
	}
	return found
}

// locked takes the word of the first file that speaks of the dependency, and only if it gives one version.
func (r repository) locked(pkg string, language syntax.Language, dependency string) capture.Package {
	found := capture.Package{Name: dependency}
	q := manifest.Query{Dependency: dependency, Package: r.packageJSON(pkg)}
	for _, format := range manifest.Formats(language) {
		for dir := range code.Upwards(pkg) {
			if dir != pkg && !format.Shared {
				break
			}
			name, held := r.holds(r.path(path.Join(dir, format.File)))
			if !held {
				continue
			}
			data, _ := r.text(name, maxLockfileSize)
			q.Member, _ = repository(r.path(dir)).name(r.path(pkg))
			versions := slices.Compact(format.Versions(data, q))
			if len(versions) == 0 {
				continue
			}
			found.Location = capture.Location{Path: name, Line: lineNaming(data, dependency)}
			if len(versions) == 1 {
				found.Version = versions[0]
			}
			return found
		}
	}
	return found
}

func lineNaming(data []byte, dependency string) int {
	for at := range syntax.Occurrences(data, dependency) {
		before, after := data[:at], data[at+len(dependency):]
		if !bytes.HasSuffix(before, []byte("-")) && !bytes.HasPrefix(after, []byte("-")) {
			return syntax.LineAt(data, at)
		}
	}
	return 1
}

// installed is the version in the workspace's node_modules or virtual environment, if the server ran from there.
func (s *server) installed(transport candidate, dependency string, ran capture.Server) string {
	if ran.Kind != capture.StartedProcess {
		return ""
	}
	for dir := range code.Upwards(transport.pkg) {
		version := ""
		switch transport.sdk.Language {
		case syntax.TypeScript:
			version = s.repo.inNodeModules(dir, dependency)
		case syntax.Python:
			version = s.inVirtualEnvironment(dir, dependency)
		}
		if version != "" {
			return version
		}
	}
	return ""
}

func (r repository) inNodeModules(dir, dependency string) string {
	folder, inside := r.name(r.path(path.Join(dir, "node_modules", dependency))) // pnpm makes it a link
	if !inside {
		return ""
	}
	if installed := r.packageJSON(folder); installed.Name == dependency {
		return installed.Version
	}
	return ""
}

func (s *server) inVirtualEnvironment(dir, dependency string) string {
	found, _ := fs.Glob(os.DirFS(s.repo.path(dir)), "*/lib/python*/site-packages/"+dependency+"-[0-9]*.dist-info")
	found = keep(found, func(name string) bool {
		environment, _, _ := strings.Cut(name, "/")
		return s.runsIn(path.Join(dir, environment))
	})
	if len(found) != 1 {
		return ""
	}
	return strings.TrimSuffix(strings.TrimPrefix(path.Base(found[0]), dependency+"-"), ".dist-info")
}

// runsIn reports whether the command uses a virtual environment: by name, by a tool's default, or as the active one.
func (s *server) runsIn(environment string) bool {
	command, name := strings.Join(s.hints.commands, " "), path.Base(environment)
	if syntax.Mentions([]byte(command), name+"/bin/") {
		return true
	}
	if syntax.Pattern(`\b(uv|poetry|pdm) .*\brun\b`).MatchString(command) {
		return name == ".venv"
	}
	return resolve("", os.Getenv("VIRTUAL_ENV")) == s.repo.path(environment)
}

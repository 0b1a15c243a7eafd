package source

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"go.yaml.in/yaml/v3"
	"golang.org/x/mod/modfile"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/sdk"
	"github.com/rampart/rampart/internal/source/syntax"
)

// A format is a kind of file that fixes versions.
type format struct {
	language sdk.Language
	file     string
	// shared is set for a workspace's lockfile, which may be above the package.
	shared bool
	// read lists what the file says of a dependency of the package in the folder member, named from the file's own.
	read func(data []byte, member, dependency string) []string
}

// formats is in order of authority: lockfiles, then manifests.
var formats = []format{
	{sdk.Go, "go.mod", false, goMod},
	{sdk.TypeScript, "pnpm-lock.yaml", true, pnpmLock},
	{sdk.TypeScript, "npm-shrinkwrap.json", true, npmLock},
	{sdk.TypeScript, "package-lock.json", true, npmLock},
	{sdk.TypeScript, "package.json", false, packageJSON},
	{sdk.Python, "uv.lock", true, pythonLock},
	{sdk.Python, "poetry.lock", false, pythonLock},
	{sdk.Python, "requirements.txt", false, requirements},
	{sdk.Python, "pyproject.toml", false, pyproject},
}

func (r repository) versions(pkg string, s *sdk.SDK) []capture.Package {
	var known []capture.Package
	for _, name := range s.Packages {
		if found, ok := r.version(pkg, s.Language, name); ok {
			known = append(known, found)
		}
	}
	return known
}

// version takes the word of the first file that speaks of the dependency, and only if it gives one exact version.
func (r repository) version(pkg string, language sdk.Language, dependency string) (capture.Package, bool) {
	for _, f := range formats {
		for dir := range upwards(pkg) {
			if f.language != language || dir != pkg && !f.shared {
				break
			}
			name, held := r.holds(r.path(path.Join(dir, f.file)))
			if !held {
				continue
			}
			data, _ := r.text(name, maxLockfileSize)
			member, _ := repository(r.path(dir)).name(r.path(pkg))
			versions := slices.Compact(f.read(data, member, dependency))
			if len(versions) == 0 {
				continue
			}
			where := capture.Location{Path: name, Line: lineNaming(data, dependency)}
			return capture.Package{Name: dependency, Version: versions[0], Location: where}, len(versions) == 1 && sdk.IsVersion(versions[0])
		}
	}
	return capture.Package{}, false
}

func lineNaming(data []byte, dependency string) int {
	for at := range syntax.Occurrences(data, dependency) {
		if before, after := data[:at], data[at+len(dependency):]; !bytes.HasSuffix(before, []byte("-")) && !bytes.HasPrefix(after, []byte("-")) {
			return syntax.LineAt(data, at)
		}
	}
	return 1
}

// inexact stands for a dependency that is not one published version of the package of that name.
const inexact = "?"

func goMod(data []byte, _, dependency string) []string {
	file, err := modfile.Parse("go.mod", data, nil)
	if err != nil {
		return nil
	}
	at := slices.IndexFunc(file.Require, func(r *modfile.Require) bool { return r.Mod.Path == dependency })
	if at < 0 {
		return nil
	}
	required := file.Require[at].Mod
	used := required
	for _, r := range file.Replace {
		if r.Old.Path == dependency && (r.Old.Version == "" || r.Old == required) {
			used = r.New
		}
	}
	if used.Path != dependency {
		return []string{inexact}
	}
	return []string{strings.TrimPrefix(used.Version, "v")}
}

func npmLock(data []byte, member, dependency string) []string {
	type entry struct{ Name, Version string }
	var lock struct{ Packages, Dependencies map[string]entry }
	if json.Unmarshal(data, &lock) != nil {
		return nil
	}
	if _, listed := lock.Packages[member]; member != "." && !listed {
		return nil
	}
	for dir := range upwards(member) {
		if found, ok := lock.Packages[path.Join(dir, "node_modules", dependency)]; ok {
			if cmp.Or(found.Name, dependency) != dependency {
				return []string{inexact}
			}
			return []string{found.Version}
		}
	}
	if found, ok := lock.Dependencies[dependency]; ok {
		return []string{found.Version}
	}
	return nil
}

func pnpmLock(data []byte, member, dependency string) []string {
	type importer struct {
		Dependencies    map[string]struct{ Version string }
		DevDependencies map[string]struct{ Version string } `yaml:"devDependencies"`
	}
	// The project's own document need not be the file's first.
	for documents := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var lock struct {
			Root      importer `yaml:",inline"`
			Importers map[string]importer
		}
		if documents.Decode(&lock) != nil {
			return nil
		}
		own := lock.Importers[member]
		if lock.Importers == nil && member == "." {
			own = lock.Root
		}
		if version := cmp.Or(own.Dependencies[dependency].Version, own.DevDependencies[dependency].Version); version != "" {
			version, _, _ = strings.Cut(version, "(") // peers and patches
			return []string{version}
		}
	}
}

func packageJSON(data []byte, _, dependency string) []string {
	var manifest struct{ Dependencies, DevDependencies map[string]string }
	_ = json.Unmarshal(data, &manifest) // a broken manifest fixes no version
	version := strings.TrimLeft(cmp.Or(manifest.Dependencies[dependency], manifest.DevDependencies[dependency]), "=v")
	if strings.Count(version, ".") < 2 { // "1.2" is a range
		return nil
	}
	return []string{version}
}

func pythonLock(data []byte, member, dependency string) []string {
	var lock struct {
		Package []struct {
			Name, Version string
			Source        struct{ Editable, Virtual string }
		}
	}
	if toml.Unmarshal(data, &lock) != nil {
		return nil
	}
	var versions []string
	listed := member == "."
	for _, p := range lock.Package {
		listed = listed || p.Source.Editable == member || p.Source.Virtual == member
		if p.Name == dependency {
			versions = append(versions, p.Version)
		}
	}
	if !listed {
		return nil
	}
	return versions
}

func requirements(data []byte, _, dependency string) []string {
	pin := pattern(`(?im)^\s*` + regexp.QuoteMeta(dependency) + `\s*(?:\[[^\]]*\])?[\s(]*===?\s*([^\s;,#\\)]+)`)
	var versions []string
	for _, found := range pin.FindAllSubmatch(data, -1) {
		versions = append(versions, string(found[1]))
	}
	return versions
}

func pyproject(data []byte, member, dependency string) []string {
	var manifest struct {
		Project struct{ Dependencies []string }
	}
	_ = toml.Unmarshal(data, &manifest) // a broken manifest fixes no version
	return requirements([]byte(strings.Join(manifest.Project.Dependencies, "\n")), member, dependency)
}

package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"go.yaml.in/yaml/v3"
	"golang.org/x/mod/modfile"

	"github.com/rampart/rampart/internal/source/code"
	"github.com/rampart/rampart/internal/source/syntax"
)

// A Format is a kind of file that fixes versions.
type Format struct {
	File string
	// Shared is set for a workspace's lockfile, which may be above the package.
	Shared bool
	// Versions lists those that the file gives.
	Versions func(data []byte, q Query) []string
}

// A Query asks a file about one dependency of one package.
type Query struct {
	Dependency string
	// Member is the package's folder, named from the file's own.
	Member string
	// Package is zero for one that is not npm's.
	Package PackageJSON
}

// Formats lists those of a language in order of authority: lockfiles, then manifests.
func Formats(language syntax.Language) []Format {
	switch language {
	case syntax.Go:
		return []Format{{"go.mod", false, goMod}}
	case syntax.TypeScript:
		return []Format{
			{"pnpm-lock.yaml", true, pnpmLock},
			{"npm-shrinkwrap.json", true, npmLock},
			{"package-lock.json", true, npmLock},
			{"yarn.lock", true, yarnLock},
			{"bun.lock", true, bunLock},
			{"package.json", false, npmManifest},
		}
	case syntax.Python:
		return []Format{
			{"uv.lock", true, pythonLock},
			{"poetry.lock", false, pythonLock},
			{"requirements.txt", false, requirements},
			{"pyproject.toml", false, pyproject},
		}
	}
	return nil
}

// inexact stands for a dependency that is not one published version of the package of that name.
const inexact = "?"

func goMod(data []byte, q Query) []string {
	file, err := modfile.Parse("go.mod", data, nil)
	if err != nil {
		return nil
	}
	at := slices.IndexFunc(file.Require, func(r *modfile.Require) bool { return r.Mod.Path == q.Dependency })
	if at < 0 {
		return nil
	}
	required := file.Require[at].Mod
	used := required
	for _, r := range file.Replace {
		if r.Old.Path == q.Dependency && (r.Old.Version == "" || r.Old == required) {
			used = r.New
		}
	}
	if used.Path != q.Dependency {
		return []string{inexact}
	}
	return []string{strings.TrimPrefix(used.Version, "v")}
}

func npmLock(data []byte, q Query) []string {
	type entry struct{ Name, Version string }
	var lock struct{ Packages, Dependencies map[string]entry }
	if json.Unmarshal(data, &lock) != nil {
		return nil
	}
	_, listed := lock.Packages[q.Member]
	if q.Member != "." && !listed {
		return nil
	}
	for dir := range code.Upwards(q.Member) {
		if found, ok := lock.Packages[path.Join(dir, "node_modules", q.Dependency)]; ok {
			if cmp.Or(found.Name, q.Dependency) != q.Dependency {
				return []string{inexact}
			}
			return []string{found.Version}
		}
	}
	if found, ok := lock.Dependencies[q.Dependency]; ok {
		return []string{found.Version}
	}
	return nil
}

func pnpmLock(data []byte, q Query) []string {
	type importer struct {
		Dependencies    map[string]struct{ Version string }
		DevDependencies map[string]struct{ Version string } `yaml:"devDependencies"`
	}
	// The project's own document need not be the file's first.
	for documents := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var lock struct {
			Root      importer `yaml:",inline"`
			Importers map[string]importer
			Packages  map[string]struct{}
		}
		if documents.Decode(&lock) != nil {
			return nil
		}
		own, listed := lock.Importers[q.Member]
		if lock.Importers == nil && q.Member == "." {
			own, listed = lock.Root, true
		}
		direct := cmp.Or(own.Dependencies[q.Dependency].Version, own.DevDependencies[q.Dependency].Version)
		if direct != "" {
			return []string{withoutPeers(direct)}
		}
		var indirect []string
		for key := range lock.Packages {
			version, isIt := strings.CutPrefix(strings.TrimPrefix(key, "/"), q.Dependency+"@")
			if isIt && listed {
				indirect = append(indirect, withoutPeers(version))
			}
		}
		if indirect != nil {
			return indirect
		}
	}
}

// withoutPeers drops the peers and patches that pnpm lists after a version.
func withoutPeers(version string) string {
	version, _, _ = strings.Cut(version, "(")
	return version
}

// yarnLock reads both Yarn's first format and the later one.
func yarnLock(data []byte, q Query) []string {
	const entry = `(?m)^(.*%s@.*):\r?\n\s+version:? "?([^"\s]+)`
	entries := syntax.Pattern(fmt.Sprintf(entry, regexp.QuoteMeta(q.Dependency))).FindAllSubmatch(data, -1)
	required := q.Package.Requires(q.Dependency)
	var versions []string
	for _, found := range entries {
		for descriptor := range strings.SplitSeq(string(found[1]), ", ") {
			wanted, isIt := strings.CutPrefix(strings.Trim(descriptor, `"`), q.Dependency+"@")
			isIndirect := required == "" && q.Member == "."
			if isIt && (isIndirect || strings.TrimPrefix(wanted, "npm:") == required) {
				versions = append(versions, string(found[2]))
			}
		}
	}
	return versions
}

// bunLock goes by lines, since the file is not strict JSON.
func bunLock(data []byte, q Query) []string {
	if q.Member != "." && !bytes.Contains(data, []byte(`"`+q.Member+`": {`)) {
		return nil
	}
	for _, key := range []string{q.Package.Name + "/" + q.Dependency, q.Dependency} {
		_, entry, found := bytes.Cut(data, []byte(`"`+key+`": ["`))
		if !found {
			continue
		}
		resolved, _, _ := bytes.Cut(entry, []byte(`"`))
		return []string{strings.TrimPrefix(string(resolved), q.Dependency+"@")}
	}
	return nil
}

func npmManifest(_ []byte, q Query) []string {
	version := strings.TrimLeft(q.Package.Requires(q.Dependency), "=v")
	if strings.Count(version, ".") < 2 { // "1.2" is a range
		return nil
	}
	return []string{version}
}

// pythonLock parses only the tables that could matter, since the whole of a uv.lock takes a tenth of a second.
func pythonLock(data []byte, q Query) []string {
	var versions []string
	listed := q.Member == "."
	for _, table := range bytes.Split(data, []byte("[[package]]"))[1:] {
		mayList := !listed && syntax.Mentions(table, q.Member)
		if !mayList && !syntax.Mentions(table, q.Dependency) {
			continue
		}
		var p struct {
			Name, Version string
			Source        struct{ Editable, Virtual string }
		}
		if toml.Unmarshal(table, &p) != nil {
			return nil
		}
		listed = listed || p.Source.Editable == q.Member || p.Source.Virtual == q.Member
		if p.Name == q.Dependency {
			versions = append(versions, p.Version)
		}
	}
	if !listed {
		return nil
	}
	return versions
}

func requirements(data []byte, q Query) []string {
	const extras, exactly = `\s*(?:\[[^\]]*\])?`, `[\s(]*===?\s*([^\s;,#\\)]+)`
	pin := syntax.Pattern(`(?im)^\s*` + regexp.QuoteMeta(q.Dependency) + extras + exactly)
	var versions []string
	for _, found := range pin.FindAllSubmatch(data, -1) {
		versions = append(versions, string(found[1]))
	}
	return versions
}

func pyproject(data []byte, q Query) []string {
	return requirements([]byte(strings.Join(ParsePyProject(data).Dependencies, "\n")), q)
}

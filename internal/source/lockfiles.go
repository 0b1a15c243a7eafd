package source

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

	"github.com/rampart/rampart/internal/sdk"
	"github.com/rampart/rampart/internal/source/code"
	"github.com/rampart/rampart/internal/source/syntax"
)

// A format is a kind of file that fixes versions.
type format struct {
	language sdk.Language
	file     string
	// shared is set for a workspace's lockfile, which may be above the package.
	shared bool
	// read lists the versions that the file gives.
	read func(data []byte, q versionQuery) []string
}

// A versionQuery asks a file about one dependency of one package.
type versionQuery struct {
	dependency string
	// member is the package's folder, named from the file's own.
	member string
	// packageName and required, a range or a version, come from an npm package's manifest.
	packageName, required string
}

// formats is in order of authority: lockfiles, then manifests.
var formats = []format{
	{sdk.Go, "go.mod", false, goMod},
	{sdk.TypeScript, "pnpm-lock.yaml", true, pnpmLock},
	{sdk.TypeScript, "npm-shrinkwrap.json", true, npmLock},
	{sdk.TypeScript, "package-lock.json", true, npmLock},
	{sdk.TypeScript, "yarn.lock", true, yarnLock},
	{sdk.TypeScript, "bun.lock", true, bunLock},
	{sdk.TypeScript, "package.json", false, npmManifest},
	{sdk.Python, "uv.lock", true, pythonLock},
	{sdk.Python, "poetry.lock", false, pythonLock},
	{sdk.Python, "requirements.txt", false, requirements},
	{sdk.Python, "pyproject.toml", false, pyproject},
}

// inexact stands for a dependency that is not one published version of the package of that name.
const inexact = "?"

func goMod(data []byte, q versionQuery) []string {
	file, err := modfile.Parse("go.mod", data, nil)
	if err != nil {
		return nil
	}
	at := slices.IndexFunc(file.Require, func(r *modfile.Require) bool { return r.Mod.Path == q.dependency })
	if at < 0 {
		return nil
	}
	required := file.Require[at].Mod
	used := required
	for _, r := range file.Replace {
		if r.Old.Path == q.dependency && (r.Old.Version == "" || r.Old == required) {
			used = r.New
		}
	}
	if used.Path != q.dependency {
		return []string{inexact}
	}
	return []string{strings.TrimPrefix(used.Version, "v")}
}

func npmLock(data []byte, q versionQuery) []string {
	type entry struct{ Name, Version string }
	var lock struct{ Packages, Dependencies map[string]entry }
	if json.Unmarshal(data, &lock) != nil {
		return nil
	}
	if _, listed := lock.Packages[q.member]; q.member != "." && !listed {
		return nil
	}
	for dir := range code.Upwards(q.member) {
		if found, ok := lock.Packages[path.Join(dir, "node_modules", q.dependency)]; ok {
			if cmp.Or(found.Name, q.dependency) != q.dependency {
				return []string{inexact}
			}
			return []string{found.Version}
		}
	}
	if found, ok := lock.Dependencies[q.dependency]; ok {
		return []string{found.Version}
	}
	return nil
}

func pnpmLock(data []byte, q versionQuery) []string {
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
		own, listed := lock.Importers[q.member]
		if lock.Importers == nil && q.member == "." {
			own, listed = lock.Root, true
		}
		if version := cmp.Or(own.Dependencies[q.dependency].Version, own.DevDependencies[q.dependency].Version); version != "" {
			version, _, _ = strings.Cut(version, "(") // peers and patches
			return []string{version}
		}
		var indirect []string
		for key := range lock.Packages {
			version, isIt := strings.CutPrefix(strings.TrimPrefix(key, "/"), q.dependency+"@")
			if isIt && listed {
				version, _, _ = strings.Cut(version, "(")
				indirect = append(indirect, version)
			}
		}
		if indirect != nil {
			return indirect
		}
	}
}

// yarnLock reads both Yarn's first format and the later one.
func yarnLock(data []byte, q versionQuery) []string {
	const entry = `(?m)^(.*%s@.*):\r?\n\s+version:? "?([^"\s]+)`
	var versions []string
	for _, found := range syntax.Pattern(fmt.Sprintf(entry, regexp.QuoteMeta(q.dependency))).FindAllSubmatch(data, -1) {
		for descriptor := range strings.SplitSeq(string(found[1]), ", ") {
			wanted, isIt := strings.CutPrefix(strings.Trim(descriptor, `"`), q.dependency+"@")
			isIndirect := q.required == "" && q.member == "."
			if isIt && (isIndirect || strings.TrimPrefix(wanted, "npm:") == q.required) {
				versions = append(versions, string(found[2]))
			}
		}
	}
	return versions
}

// bunLock goes by lines, since the file is not strict JSON.
func bunLock(data []byte, q versionQuery) []string {
	if q.member != "." && !bytes.Contains(data, []byte(`"`+q.member+`": {`)) {
		return nil
	}
	for _, key := range []string{q.packageName + "/" + q.dependency, q.dependency} {
		_, entry, found := bytes.Cut(data, []byte(`"`+key+`": ["`))
		if !found {
			continue
		}
		resolved, _, _ := bytes.Cut(entry, []byte(`"`))
		return []string{strings.TrimPrefix(string(resolved), q.dependency+"@")}
	}
	return nil
}

func npmManifest(_ []byte, q versionQuery) []string {
	version := strings.TrimLeft(q.required, "=v")
	if strings.Count(version, ".") < 2 { // "1.2" is a range
		return nil
	}
	return []string{version}
}

func pythonLock(data []byte, q versionQuery) []string {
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
	listed := q.member == "."
	for _, p := range lock.Package {
		listed = listed || p.Source.Editable == q.member || p.Source.Virtual == q.member
		if p.Name == q.dependency {
			versions = append(versions, p.Version)
		}
	}
	if !listed {
		return nil
	}
	return versions
}

func requirements(data []byte, q versionQuery) []string {
	pin := syntax.Pattern(`(?im)^\s*` + regexp.QuoteMeta(q.dependency) + `\s*(?:\[[^\]]*\])?[\s(]*===?\s*([^\s;,#\\)]+)`)
	var versions []string
	for _, found := range pin.FindAllSubmatch(data, -1) {
		versions = append(versions, string(found[1]))
	}
	return versions
}

func pyproject(data []byte, q versionQuery) []string {
	var manifest struct {
		Project struct{ Dependencies []string }
	}
	_ = toml.Unmarshal(data, &manifest) // a broken manifest fixes no version
	return requirements([]byte(strings.Join(manifest.Project.Dependencies, "\n")), q)
}

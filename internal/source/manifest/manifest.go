// Package manifest reads the files in which a package names its programs and dependencies, lockfiles among them.
// What cannot be parsed says nothing.
package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"path"

	"github.com/BurntSushi/toml"

	"github.com/rampart/rampart/internal/source/syntax"
)

// Is reports whether a file of that name makes its folder a package.
func Is(name string) bool {
	switch name {
	case "go.mod", "package.json", "pyproject.toml", "requirements.txt", "setup.py", "uv.lock", "poetry.lock",
		"Cargo.toml", "pom.xml", "build.gradle", "build.gradle.kts":
		return true
	}
	return path.Ext(name) == ".csproj"
}

// A PackageJSON is an npm package's manifest.
type PackageJSON struct {
	Name, Version, Type, Main string
	// Bin is a path, or an object of them.
	Bin json.RawMessage

	Scripts, Engines, Dependencies, DevDependencies map[string]string
}

// ParsePackageJSON leaves out a field that has another type, and fills in the others.
func ParsePackageJSON(data []byte) PackageJSON {
	var p PackageJSON
	_ = json.Unmarshal(bytes.TrimPrefix(data, []byte(syntax.ByteOrderMark)), &p)
	return p
}

// Requires is the range or version at which the package depends on another, or empty.
func (p PackageJSON) Requires(dependency string) string {
	return cmp.Or(p.Dependencies[dependency], p.DevDependencies[dependency])
}

// Programs maps each command that the package installs to its file.
func (p PackageJSON) Programs() map[string]string {
	var only string
	if json.Unmarshal(p.Bin, &only) == nil {
		return map[string]string{path.Base(p.Name): only}
	}
	var programs map[string]string
	_ = json.Unmarshal(p.Bin, &programs)
	return programs
}

// A PyProject is a Python package's manifest.
type PyProject struct {
	Dependencies []string
	// Scripts maps each command that the package installs to its "module:function". Poetry's are there too.
	Scripts map[string]string
}

// ParsePyProject reads a pyproject.toml.
func ParsePyProject(data []byte) PyProject {
	var file struct {
		Project PyProject
		Tool    struct {
			Poetry struct{ Scripts map[string]toml.Primitive }
		}
	}
	parsed, err := toml.Decode(string(data), &file)
	if err != nil {
		return PyProject{}
	}
	scripts := map[string]string{}
	for name, value := range file.Tool.Poetry.Scripts {
		var function string
		if parsed.PrimitiveDecode(value, &function) == nil { // or else it is a table
			scripts[name] = function
		}
	}
	maps.Copy(scripts, file.Project.Scripts)
	return PyProject{file.Project.Dependencies, scripts}
}

package rewrite

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/guard"
	"github.com/rampart/rampart/internal/source/syntax"
)

// A module is a TypeScript or JavaScript file, and the style in which it is written.
type module struct {
	*file
	language guard.Language
	manifest Manifest
}

// A Manifest is what a package.json says.
type Manifest struct {
	// Folder holds the file. It is empty when there is none.
	Folder       string            `json:"-"`
	Type         string            `json:"type"`
	Scripts      map[string]string `json:"scripts"`
	Dependencies map[string]string `json:"dependencies"`
}

// Manifest reads the package.json that is nearest to a file.
func (r Repository) Manifest(name string) Manifest {
	var manifest Manifest
	if folder, content, found := r.nearest(path.Dir(name), "package.json"); found {
		// What cannot be read stays empty.
		_ = json.Unmarshal([]byte(strings.TrimPrefix(string(content), byteOrderMark)), &manifest)
		manifest.Folder = folder
	}
	return manifest
}

func (r Repository) moduleOf(f *file) module {
	return module{f, nodeLanguage(f), r.Manifest(f.Path)}
}

func nodeLanguage(f *file) guard.Language {
	switch extension := path.Ext(f.Path); {
	case strings.Contains(extension, "ts"):
		return guard.TypeScript
	case extension == ".mjs" || syntax.Pattern(`(?m)^(import|export)[ {]`).Match(f.Bare):
		return guard.ESModule
	default:
		return guard.CommonJS
	}
}

// extension is that of the guard's file, which makes it the same kind of module.
func (m module) extension() string { return strings.TrimSuffix(path.Ext(m.Path), "x") }

// imports lists the statements at the top level that import or require a module.
func (m module) imports() []span {
	if m.language == guard.CommonJS {
		return m.matches(`(?m)^(?:const|let|var) (?:\w+|\{[^}]*\}) *= *require\([^()]*\)[\w.]*;?[ \r]*$`)
	}
	return m.matches(`(?m)^import\b(?:[^"'();]*\bfrom)?\s*["'][^"'\n]*["'](?:\s*(?:with|assert)\s*\{[^}]*\})?;?`)
}

// specifiers lists the modules that the file imports, at any level.
func (m module) specifiers() []string {
	var names []string
	for _, match := range syntax.Pattern(`\b(?:from|import|require)[ (]*["']([^"'\n]+)["']`).FindAllSubmatch(m.Code, -1) {
		names = append(names, string(match[1]))
	}
	return names
}

// guardSpecifier names the guard as the file names its other neighbours.
func (m module) guardSpecifier() string {
	name := "./" + stem(guard.For(m.language).Path)
	compiled := strings.Replace(m.extension(), "ts", "js", 1)
	neighbours := slices.DeleteFunc(m.specifiers(), func(s string) bool {
		return !strings.HasPrefix(s, ".") || path.Ext(s) == ".json"
	})
	endsIn := func(extension string) bool {
		return slices.ContainsFunc(neighbours, func(s string) bool { return path.Ext(s) == extension })
	}
	isESM := m.manifest.Type == "module" && m.manifest.Dependencies["next"] == ""
	switch {
	case endsIn(m.extension()):
		return name + m.extension()
	case compiled != ".js" || endsIn(".js") || isESM && len(neighbours) == 0:
		return name + compiled
	default:
		return name
	}
}

// importOf imports a binding, which may be `name as other`.
func (m module) importOf(binding, specifier string) string {
	if m.language == guard.CommonJS {
		return m.restyle(fmt.Sprintf(`const { %s } = require("%s");`, strings.Replace(binding, " as ", ": ", 1), specifier))
	}
	return m.restyle(fmt.Sprintf(`import { %s } from "%s";`, binding, specifier))
}

// restyle gives code the file's indentation, quotes and semicolons.
// The code has two spaces, double quotes, semicolons, and no apostrophe in a string.
func (m module) restyle(code string) string {
	bare := string(m.Bare)
	if strings.Count(bare, `'`) > strings.Count(bare, `"`) {
		code = strings.ReplaceAll(code, `"`, `'`)
	}
	if !syntax.Pattern(`(?m);[ \r]*$`).MatchString(bare) {
		code = syntax.Pattern(`(?m);$`).ReplaceAllString(code, "")
	}
	return m.reindent(code, "  ")
}

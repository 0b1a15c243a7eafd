package rewrite

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/guard"
	"github.com/rampart/rampart/internal/source/code"
	"github.com/rampart/rampart/internal/source/manifest"
	"github.com/rampart/rampart/internal/source/syntax"
)

// A module is a TypeScript or JavaScript file, and the style in which it is written.
type module struct {
	*file
	language guard.Language
	pkg      Package
}

// A Package is an npm package of the repository.
type Package struct {
	// Folder holds its manifest. It is empty when there is none.
	Folder string
	manifest.PackageJSON
}

// PackageOf is the one that is nearest to a file.
func (r Repository) PackageOf(name string) Package {
	folder, content, _ := r.nearest(path.Dir(name), "package.json")
	return Package{folder, manifest.ParsePackageJSON(content)}
}

func (r Repository) moduleOf(f *file) module {
	return module{f, guard.LanguageOf(f.Path, f.IsCommonJS()), r.PackageOf(f.Path)}
}

// extension is that of the guard's file, which makes it the same kind of module.
func (m module) extension() string { return strings.TrimSuffix(path.Ext(m.Path), "x") }

// imports lists the statements at the top level that import or require a module.
func (m module) imports() []code.Span {
	if m.language == guard.CommonJS {
		return m.matches(`(?m)^(?:const|let|var) (?:\w+|\{[^}]*\}) *= *require\([^()]*\)[\w.]*;?[ \r]*$`)
	}
	return m.matches(`(?m)^import\b(?:[^"'();]*\bfrom)?\s*["'][^"'\n]*["'](?:\s*(?:with|assert)\s*\{[^}]*\})?;?`)
}

// guardSpecifier names the guard as the file names its other neighbours.
func (m module) guardSpecifier() string {
	name := "./" + syntax.Stem(guard.For(m.language).Path)
	compiled := strings.Replace(m.extension(), "ts", "js", 1)
	neighbours := slices.DeleteFunc(m.Modules(), func(s string) bool {
		return !strings.HasPrefix(s, ".") || path.Ext(s) == ".json"
	})
	endsIn := func(extension string) bool {
		return slices.ContainsFunc(neighbours, func(s string) bool { return path.Ext(s) == extension })
	}
	isESM := m.pkg.Type == "module" && m.pkg.Requires("next") == ""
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
		binding = strings.Replace(binding, " as ", ": ", 1)
		return m.restyle(fmt.Sprintf(`const { %s } = require("%s");`, binding, specifier))
	}
	return m.restyle(fmt.Sprintf(`import { %s } from "%s";`, binding, specifier))
}

// restyle gives new code the file's indentation, quotes and semicolons.
// The code has two spaces, double quotes, semicolons, and no apostrophe in a string.
func (m module) restyle(text string) string {
	if bytes.Count(m.Bare, []byte(`'`)) > bytes.Count(m.Bare, []byte(`"`)) {
		text = strings.ReplaceAll(text, `"`, `'`)
	}
	if !syntax.Pattern(`(?m);[ \r]*$`).Match(m.Bare) {
		text = syntax.Pattern(`(?m);$`).ReplaceAllString(text, "")
	}
	return m.reindent(text, "  ")
}

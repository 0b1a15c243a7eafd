package code

import (
	"cmp"
	"iter"
	"path"
	"strings"

	"github.com/rampart/rampart/internal/source/syntax"
)

// A dependency is one name that a file imports.
type dependency struct {
	// module is as the file spells it.
	module string
	// local is the name in the file: everything if all the module's names come in, and empty if none does.
	local string
	// remote is the name in the module, or empty for the module itself.
	remote string
}

const (
	everything    = "*"
	defaultExport = "default"
	maxImportSize = 4 << 10
)

// An importTable holds a file's dependencies, in order and by their local names.
type importTable struct {
	all     []dependency
	byLocal map[string][]dependency
}

func (t *importTable) add(d dependency) {
	t.all = append(t.all, d)
	t.byLocal[d.local] = append(t.byLocal[d.local], d)
}

func (f *File) importTable() *importTable {
	if f.imports != nil {
		return f.imports
	}
	f.imports = &importTable{byLocal: map[string][]dependency{}}
	text := string(f.Code)
	read := func(keyword string, statement func(keyword Span, rest string)) {
		for at := range syntax.Occurrences(f.Bare, keyword) {
			end := at + len(keyword)
			statement(f.Span(at, end), text[end:min(len(text), end+maxImportSize)])
		}
	}
	switch f.Language {
	case syntax.Go:
		read("import", f.imports.addGo)
	case syntax.Python:
		read("import", f.imports.addPython)
	case syntax.TypeScript:
		read("import", f.imports.addScript)
		read("export", f.imports.addScript)
		read("require", f.imports.addScript)
	}
	return f.imports
}

func (f *File) importOf(local string) (dependency, bool) {
	found := f.importTable().byLocal[local]
	if len(found) == 0 {
		return dependency{}, false
	}
	return found[0], true
}

// Modules lists those that the file imports, at any level, as it spells them. One may be there twice.
func (f *File) Modules() []string {
	var modules []string
	for _, d := range f.importTable().all {
		modules = append(modules, d.module)
	}
	return modules
}

// ModuleOf is the module that a name is imported from, or stands for. It is empty for any other name.
func (f *File) ModuleOf(name string) string {
	d, _ := f.importOf(name)
	return d.module
}

// NamesFor lists what the file may call something that is declared elsewhere under a name.
func (f *File) NamesFor(name string) []string {
	names := []string{name}
	for _, d := range f.importTable().all {
		if d.remote == name && d.local != name {
			names = append(names, d.local)
		}
	}
	return names
}

func (t *importTable) addGo(_ Span, rest string) {
	list := syntax.Pattern(`^\s*(\([^)]*|.*)`).FindString(rest)
	for _, spec := range syntax.Pattern(`(\w*)[ \t]*"([^"]+)"`).FindAllStringSubmatch(list, -1) {
		local := cmp.Or(spec[1], path.Base(WithoutMajorVersion(spec[2])))
		t.add(dependency{module: spec[2], local: local})
	}
}

// WithoutMajorVersion drops the "/v2" of a Go import path.
func WithoutMajorVersion(importPath string) string {
	return syntax.Pattern(`/v\d+$`).ReplaceAllString(importPath, "")
}

func (t *importTable) addPython(keyword Span, rest string) {
	from := syntax.Pattern(`\bfrom +([\w.]+) *$`).FindSubmatch(keyword.Preceding())
	for remote, local := range aliases(syntax.Pattern(`^ *(\([^)]*|.*)`).FindString(rest)) {
		if from == nil {
			t.add(dependency{module: remote, local: local})
		} else {
			t.add(dependency{module: string(from[1]), local: local, remote: remote})
		}
	}
}

func (t *importTable) addScript(keyword Span, rest string) {
	const quoted = `["']([^"'\n]+)["']`
	const clauses = `^\s*(?:type\s+)?(\w*)[\s,]*(\*(?:\s*as\s+\w+)?|\{[^}]*\})?`
	if static := syntax.Pattern(clauses + `\s*from\s*` + quoted).FindStringSubmatch(rest); static != nil {
		t.addBindings(static[3], static[2])
		if static[1] != "" {
			t.add(dependency{module: static[3], local: static[1], remote: defaultExport})
		}
		return
	}
	call := syntax.Pattern(`^\s*\(?\s*` + quoted).FindStringSubmatch(rest)
	if call == nil {
		return
	}
	t.add(dependency{module: call[1]})
	bound := syntax.Pattern(`(\w+|\{[^{}]*\})\s*=\s*(?:await\s+)?$`).FindSubmatch(keyword.Preceding())
	isWhole := !syntax.Pattern(`^\)[.(]`).MatchString(rest[len(call[0]):])
	if bound != nil && isWhole {
		t.addBindings(call[1], string(bound[1]))
	}
}

// addBindings takes "{a, b as c}", "* as a", "*" or "a".
func (t *importTable) addBindings(module, clause string) {
	for remote, local := range aliases(strings.ReplaceAll(clause, ":", " as ")) {
		if !strings.HasPrefix(clause, "{") {
			remote = ""
		}
		t.add(dependency{module: module, local: local, remote: remote})
	}
}

// aliases yields each name of a list such as "a, b as c", with what it is called there.
func aliases(list string) iter.Seq2[string, string] {
	return func(yield func(remote, local string) bool) {
		const alias = `(?:\btype\s+)?([\w.$*]+)(?:\s*\bas\s+([\w$]+))?`
		for _, name := range syntax.Pattern(alias).FindAllStringSubmatch(list, -1) {
			if !yield(name[1], cmp.Or(name[2], name[1])) {
				return
			}
		}
	}
}

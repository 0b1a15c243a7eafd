package code

import (
	"iter"
	"path"
	"strings"

	"github.com/rampart/rampart/internal/sdk"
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

func (f *File) dependencies() []dependency {
	if f.imports != nil {
		return f.imports
	}
	f.imports = []dependency{}
	read := func(keyword string, statement func(keyword Span, rest string)) {
		for at := range syntax.Occurrences(f.Bare, keyword) {
			end := at + len(keyword)
			statement(f.span(at, end), string(f.Code[end:min(len(f.Code), end+maxImportSize)]))
		}
	}
	switch f.Language {
	case sdk.Go:
		read("import", f.addGoImports)
	case sdk.Python:
		read("import", f.addPythonImports)
	case sdk.TypeScript:
		read("import", f.addScriptImports)
		read("export", f.addScriptImports)
		read("require", f.addScriptImports)
	}
	return f.imports
}

// NamesFor lists what the file may call something that is declared elsewhere under a name.
func (f *File) NamesFor(name string) []string {
	names := []string{name}
	for _, d := range f.dependencies() {
		if d.remote == name && d.local != name {
			names = append(names, d.local)
		}
	}
	return names
}

func (f *File) addGoImports(_ Span, rest string) {
	list := syntax.Pattern(`^\s*(\([^)]*|.*)`).FindString(rest)
	for _, spec := range syntax.Pattern(`(\w*)[ \t]*"([^"]+)"`).FindAllStringSubmatch(list, -1) {
		local := spec[1]
		if local == "" {
			local = path.Base(syntax.Pattern(`/v\d+$`).ReplaceAllString(spec[2], ""))
		}
		f.imports = append(f.imports, dependency{module: spec[2], local: local})
	}
}

func (f *File) addPythonImports(keyword Span, rest string) {
	from := syntax.Pattern(`\bfrom +([\w.]+) *$`).FindSubmatch(keyword.Preceding())
	for remote, local := range aliases(syntax.Pattern(`^ *(\([^)]*|.*)`).FindString(rest)) {
		if from == nil {
			f.imports = append(f.imports, dependency{module: remote, local: local})
		} else {
			f.imports = append(f.imports, dependency{module: string(from[1]), local: local, remote: remote})
		}
	}
}

func (f *File) addScriptImports(keyword Span, rest string) {
	const quoted = `["']([^"'\n]+)["']`
	const clauses = `^\s*(?:type\s+)?(\w*)[\s,]*(\*(?:\s*as\s+\w+)?|\{[^}]*\})?`
	if static := syntax.Pattern(clauses + `\s*from\s*` + quoted).FindStringSubmatch(rest); static != nil {
		f.addBindings(static[3], static[2])
		if static[1] != "" {
			f.imports = append(f.imports, dependency{module: static[3], local: static[1], remote: defaultExport})
		}
		return
	}
	call := syntax.Pattern(`^\s*\(?\s*` + quoted).FindStringSubmatch(rest)
	if call == nil {
		return
	}
	f.imports = append(f.imports, dependency{module: call[1]})
	bound := syntax.Pattern(`(\w+|\{[^{}]*\})\s*=\s*(?:await\s+)?$`).FindSubmatch(keyword.Preceding())
	if isWhole := !syntax.Pattern(`^\)[.(]`).MatchString(rest[len(call[0]):]); bound != nil && isWhole {
		f.addBindings(call[1], string(bound[1]))
	}
}

// addBindings takes "{a, b as c}", "* as a", "*" or "a".
func (f *File) addBindings(module, clause string) {
	for remote, local := range aliases(strings.ReplaceAll(clause, ":", " as ")) {
		if !strings.HasPrefix(clause, "{") {
			remote = ""
		}
		f.imports = append(f.imports, dependency{module: module, local: local, remote: remote})
	}
}

// aliases yields each name of a list such as "a, b as c", with what it is called there.
func aliases(list string) iter.Seq2[string, string] {
	return func(yield func(remote, local string) bool) {
		for _, name := range syntax.Pattern(`(?:\btype\s+)?([\w.$*]+)(?:\s*\bas\s+([\w$]+))?`).FindAllStringSubmatch(list, -1) {
			local := name[2]
			if local == "" {
				local = name[1]
			}
			if !yield(name[1], local) {
				return
			}
		}
	}
}

package code

import (
	"path"
	"slices"

	"github.com/rampart/rampart/internal/source/syntax"
)

// An Index reads a project's files as they are needed. It is not safe for concurrent use.
type Index struct {
	read func(name string) []byte
	// files holds nil for each that has not been read yet.
	files      map[string]*File
	goPackages map[string][]string
	packages   map[string]string

	resolved map[Span][]Declaration
	exports  map[export][]Declaration
	// depth counts the look-ups that are under way, each within the last.
	depth int
}

type export struct{ file, name string }

// maxDepth is how many declarations one look-up follows.
const maxDepth = 24

// NewIndex takes the project's files, and the folder of each Go module or npm package by its name.
func NewIndex(paths []string, packages map[string]string, read func(name string) []byte) *Index {
	x := &Index{
		read: read, packages: packages,
		files: make(map[string]*File, len(paths)), goPackages: map[string][]string{},
		resolved: map[Span][]Declaration{}, exports: map[export][]Declaration{},
	}
	for _, name := range paths {
		x.files[name] = nil
		if syntax.LanguageOf(name) == syntax.Go {
			x.goPackages[path.Dir(name)] = append(x.goPackages[path.Dir(name)], name)
		}
	}
	return x
}

// File is empty for one that cannot be read.
func (x *Index) File(name string) *File {
	if x.files[name] == nil {
		x.files[name] = Parse(name, x.read(name))
	}
	return x.files[name]
}

// Resolve lists what the last name of a chain may refer to, the likeliest first. The caller must not change the list.
func (x *Index) Resolve(chain Chain) []Declaration {
	if len(chain) == 0 || x.depth >= maxDepth {
		return nil
	}
	name := chain.Last().Name
	if found, ok := x.resolved[name]; ok {
		return found
	}
	x.resolved[name] = nil // ends a cycle
	x.depth++
	defer func() { x.depth-- }()
	if len(chain) == 1 {
		x.resolved[name] = x.lookUp(name)
	} else {
		x.resolved[name] = x.member(chain[:len(chain)-1], name.String())
	}
	return x.resolved[name]
}

func (x *Index) lookUp(name Span) []Declaration {
	f := name.File
	_, imported := f.importOf(name.String())
	if imported && f.Language != syntax.Go {
		return x.imported(f, name.String())
	}
	if found := f.visible(name.String(), name); len(found) > 0 {
		return found
	}
	if f.Language == syntax.Go {
		return x.exportedByAny(x.loadedWith(f), name.String())
	}
	return x.imported(f, name.String())
}

// imported follows a name to the file that it comes from.
func (x *Index) imported(f *File, name string) []Declaration {
	if d, ok := f.importOf(name); ok {
		if d.remote == "" {
			d.remote = defaultExport
		}
		return x.exportedByAny(x.filesOf(f, d.module), d.remote)
	}
	var wholly []string
	for _, d := range f.importTable().byLocal[everything] {
		wholly = append(wholly, x.filesOf(f, d.module)...)
	}
	return x.exportedByAny(wholly, name)
}

// DefaultExport is the code that a call of require or import gives.
func (x *Index) DefaultExport(call Selector) []Span {
	module := x.Constant(call.ArgumentList.trimmed())
	var values []Span
	for _, d := range x.exportedByAny(x.filesOf(call.Name.File, module), defaultExport) {
		values = append(values, d.Value)
	}
	return values
}

func (x *Index) exportedByAny(files []string, name string) []Declaration {
	for _, file := range files {
		key := export{file, name}
		if _, known := x.exports[key]; !known {
			x.exports[key] = nil // ends a cycle
			x.exports[key] = x.exported(x.File(file), name)
		}
		if found := x.exports[key]; len(found) > 0 {
			return found
		}
	}
	return nil
}

func (x *Index) exported(f *File, name string) []Declaration {
	if f.Language == syntax.Go {
		return f.topLevel(name)
	}
	if found := x.imported(f, name); len(found) > 0 {
		return found
	}
	if name != defaultExport {
		if found := f.topLevel(name); len(found) > 0 {
			return found
		}
		return f.members(name) // as in "exports.name = ..."
	}
	for _, keyword := range f.Uses(defaultExport) {
		if keyword.WordBefore().Is("export") {
			return []Declaration{{Name: keyword, Value: f.expressionAt(keyword.End)}}
		}
	}
	return f.members("exports")
}

// member finds owner.name. With no types to go by, it looks in the files that the owner's value comes from.
func (x *Index) member(owner Chain, name string) []Declaration {
	f := owner[0].Name.File
	d, imported := f.importOf(owner.Span().String())
	isModule := imported && (len(x.Resolve(owner)) == 0 || d.remote == "")
	if isModule {
		return x.exportedByAny(slices.Concat(x.submodule(f, d), x.filesOf(f, d.module)), name)
	}
	homes := x.homes(owner)
	if owner[0].Name.Is("this", "self") {
		homes = append(homes, f)
	}
	for _, home := range homes {
		if found := home.members(name); len(found) > 0 {
			return found
		}
	}
	for _, home := range homes {
		for _, sibling := range x.goPackages[path.Dir(home.Path)] {
			if found := x.File(sibling).members(name); len(found) > 0 {
				return found
			}
		}
	}
	return nil
}

// homes lists the files that make the owner's value, and then those that declare the owner.
func (x *Index) homes(owner Chain) []*File {
	var homes []*File
	for _, d := range x.Resolve(owner) {
		for _, maker := range x.Resolve(d.Value.Chain()) {
			homes = append(homes, maker.Name.File)
		}
		homes = append(homes, d.Name.File)
	}
	return slices.Compact(homes)
}

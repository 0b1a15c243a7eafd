package code

import (
	"iter"
	"path"
	"strings"

	"github.com/rampart/rampart/internal/source/syntax"
)

// filesOf lists the files that a module's name stands for in a file. There are none for a third party's.
func (x *Index) filesOf(from *File, module string) []string {
	dir := path.Dir(from.Path)
	switch from.Language {
	case syntax.Go:
		if folder, ok := x.packageFolder(module); ok {
			return x.goPackages[folder]
		}
	case syntax.Python:
		return x.pythonModule(dir, module)
	case syntax.TypeScript:
		return x.scriptModule(dir, module)
	}
	return nil
}

// packageFolder finds the folder that an import path leads to in one of the project's own packages.
func (x *Index) packageFolder(module string) (string, bool) {
	for name := module; name != "." && name != "/"; name = path.Dir(name) {
		if folder, ok := x.packages[name]; ok {
			return path.Join(folder, strings.TrimPrefix(module, name)), true
		}
	}
	return "", false
}

func (x *Index) pythonModule(dir, module string) []string {
	name := strings.TrimLeft(module, ".")
	file := strings.ReplaceAll(name, ".", "/")
	endings := []string{".py", "/__init__.py"}
	if dots := len(module) - len(name); dots > 0 {
		return x.firstOf(path.Join(dir, strings.Repeat("../", dots-1), file), endings)
	}
	for root := range Upwards(dir) {
		if len(x.firstOf(root, []string{"/__init__.py"})) > 0 && root != "." {
			continue // a package's own modules are not top-level ones
		}
		for _, stem := range []string{path.Join(root, file), path.Join(root, "src", file)} {
			if found := x.firstOf(stem, endings); found != nil {
				return found
			}
		}
	}
	return nil
}

var scriptEndings = []string{
	".ts", ".tsx", ".mts", ".cts", ".js", ".mjs", ".cjs", "/index.ts", "/index.js", "/src/index.ts", "/src/index.js",
}

func (x *Index) scriptModule(dir, module string) []string {
	if syntax.LanguageOf(module) == syntax.TypeScript {
		module = strings.TrimSuffix(module, path.Ext(module))
	}
	if strings.HasPrefix(module, ".") {
		return x.firstOf(path.Join(dir, module), scriptEndings)
	}
	if folder, ok := x.packageFolder(module); ok {
		return x.firstOf(folder, scriptEndings)
	}
	// The usual aliases stand for a package's root, or its src.
	alias := syntax.Pattern(`^(?:[@~#]/|#|src/)`).FindString(module)
	if alias == "" {
		return nil
	}
	for root := range Upwards(dir) {
		if found := x.firstOf(path.Join(root, module[len(alias):]), scriptEndings); found != nil {
			return found
		}
	}
	return nil
}

// firstOf returns the first file that there is of a stem with each ending.
func (x *Index) firstOf(stem string, endings []string) []string {
	for _, ending := range endings {
		name := path.Clean(stem + ending)
		if _, exists := x.files[name]; exists {
			return []string{name}
		}
	}
	return nil
}

// submodule is the file that Python's "from a import b" loads when b is a module.
func (x *Index) submodule(from *File, d dependency) []string {
	if from.Language != syntax.Python || d.remote == "" {
		return nil
	}
	if strings.HasSuffix(d.module, ".") {
		return x.filesOf(from, d.module+d.remote)
	}
	return x.filesOf(from, d.module+"."+d.remote)
}

// Imported is the set of the entry points and all the files that they import, directly or not.
func (x *Index) Imported(entries []string) map[string]bool {
	seen := map[string]bool{}
	var queue []string
	// add takes one file or a whole Go package. If one file of a package has been seen, all have.
	add := func(names []string) {
		for _, name := range names {
			if seen[name] {
				return
			}
			seen[name] = true
			queue = append(queue, name)
		}
	}
	for _, name := range entries {
		add(x.loadedWith(x.File(name)))
		add([]string{name})
	}
	for ; len(queue) > 0; queue = queue[1:] {
		f := x.File(queue[0])
		add(x.loadedWith(f))
		for _, d := range f.importTable().all {
			add(x.filesOf(f, d.module))
			add(x.submodule(f, d))
		}
	}
	return seen
}

// loadedWith lists the files that need no import to come with a file.
func (x *Index) loadedWith(f *File) []string {
	switch f.Language {
	case syntax.Go:
		return x.goPackages[path.Dir(f.Path)]
	case syntax.Python:
		return x.firstOf(path.Dir(f.Path), []string{"/__init__.py"})
	}
	return nil
}

// Upwards yields a folder that is named with forward slashes, and each one above it.
func Upwards(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := dir; yield(at) && path.Dir(at) != at; {
			at = path.Dir(at)
		}
	}
}

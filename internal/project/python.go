package project

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/source/manifest"
	"github.com/rampart/rampart/internal/strutil"
)

const pythonImage = "python:3.13"

func pythonScript(repository fs.FS, dir string) script {
	commands := manifest.ParsePyProject([]byte(textIn(repository, dir, "pyproject.toml"))).Scripts
	command := likeliest(slices.Sorted(maps.Keys(commands)))

	var install string
	switch {
	case exists(repository, dir, "uv.lock"):
		install = "pip install uv && uv sync --frozen --no-dev && . .venv/bin/activate"
	case command == "" && exists(repository, dir, "requirements.txt"):
		install = "pip install -r requirements.txt"
	case exists(repository, dir, "pyproject.toml"):
		install = "pip install ."
	default:
		return script{}
	}
	s := script{image: pythonImage, setUp: []string{changeTo(dir), install}}
	if command != "" {
		s.start = inert.Shell(command)
	} else if program := likeliest(programsIn(repository, dir, []string{".py"}, runsPythonServer)); program != "" {
		s.start = pythonStart(repository, dir, program)
	}
	return s
}

func runsPythonServer(source string) bool {
	return mentionsMCP(source) && strutil.HasAny(source, "__main__", ".run(")
}

// pythonStart runs a file of a package as a module, or its relative imports would fail.
func pythonStart(repository fs.FS, dir, program string) string {
	if path.Dir(program) == "." || !exists(repository, path.Join(dir, path.Dir(program)), "__init__.py") {
		return "python " + inert.Shell(program)
	}
	module := strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(program, "src/"), ".py"), "/__main__")
	return "python -m " + inert.Shell(strings.ReplaceAll(module, "/", "."))
}

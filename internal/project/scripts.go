package project

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"

	"github.com/rampart/rampart/internal/inert"
)

const (
	defaultNode = 22
	pythonImage = "python:3.13"
	goImage     = "golang:1"
	// mostPrograms bounds the files that are read in search of the one that starts the server.
	mostPrograms = 2000
)

// ScriptedIn works out the image and the script for the Node, Python or Go project in a folder.
// The script's last command is the server, so that flags can follow it.
func ScriptedIn(repository fs.FS, dir string) (Server, bool) {
	for _, language := range []func(fs.FS, string) (string, []string){goScript, pythonScript, nodeScript} {
		if image, commands := language(repository, dir); commands != nil {
			commands = slices.DeleteFunc(commands, func(command string) bool { return command == "" })
			return Server{Dir: dir, Image: image, Run: strings.Join(commands, " && ")}, true
		}
	}
	return Server{}, false
}

// Example is a typical image and script in the repository's language, for when none can be worked out.
func Example(repository fs.FS) Server {
	switch {
	case exists(repository, ".", "go.mod"):
		return Server{Image: goImage, Run: "go run ."}
	case exists(repository, ".", "pyproject.toml") || exists(repository, ".", "requirements.txt"):
		return Server{Image: pythonImage, Run: "pip install . && python server.py"}
	default:
		return Server{Image: "node:" + strconv.Itoa(defaultNode), Run: "npm ci && npm start"}
	}
}

func changeTo(dir string) string {
	if dir == "." {
		return ""
	}
	return "cd " + inert.Shell(dir)
}

type nodePackage struct {
	Main         string
	Bin          json.RawMessage
	Scripts      map[string]string
	Engines      map[string]string
	Dependencies map[string]string
}

func readPackage(repository fs.FS, dir string) nodePackage {
	var p nodePackage
	// A field of another type leaves the others filled in.
	_ = json.Unmarshal([]byte(Text(repository, path.Join(dir, "package.json"), largestManifest)), &p)
	return p
}

func nodeScript(repository fs.FS, dir string) (image string, commands []string) {
	p := readPackage(repository, dir)
	start := nodeStart(repository, dir, p)
	if start == "" || !exists(repository, dir, "package.json") {
		return "", nil
	}
	// A package of a workspace is installed from the top, where the lockfile is.
	if install := nodeInstall(repository, "."); install != "" && nodeInstall(repository, dir) == "" {
		commands = []string{install, changeTo(dir)}
	} else {
		commands = []string{changeTo(dir), cmp.Or(nodeInstall(repository, dir), "npm install")}
	}
	if p.Scripts["build"] != "" {
		commands = append(commands, "npm run build")
	}
	oldest, _ := strconv.Atoi(number().FindString(p.Engines["node"]))
	return "node:" + strconv.Itoa(max(oldest, defaultNode)), append(commands, start)
}

var number = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d{2}`) })

func nodeInstall(repository fs.FS, dir string) string {
	switch {
	case exists(repository, dir, "package-lock.json"):
		return "npm ci"
	case exists(repository, dir, "pnpm-lock.yaml"):
		return "npm install --global --force pnpm && pnpm install --frozen-lockfile"
	case exists(repository, dir, "yarn.lock"):
		return "yarn install --frozen-lockfile"
	default:
		return ""
	}
}

func nodeStart(repository fs.FS, dir string, p nodePackage) string {
	var program string
	var programs map[string]string
	if json.Unmarshal(p.Bin, &program) != nil && json.Unmarshal(p.Bin, &programs) == nil {
		program = programs[likeliest(slices.Sorted(maps.Keys(programs)))]
	}
	if p.Scripts["start"] != "" {
		return "npm start"
	}
	// "npm init" writes a main that may never have existed.
	if p.Scripts["build"] != "" || exists(repository, dir, p.Main) {
		program = cmp.Or(program, p.Main)
	}
	if program == "" {
		program = likeliest(programsIn(repository, dir, []string{".js", ".mjs", ".cjs"}, mentionsMCP))
	}
	if program == "" {
		return ""
	}
	return "node " + inert.Shell(path.Clean(program))
}

func pythonScript(repository fs.FS, dir string) (image string, commands []string) {
	var manifest struct {
		Project struct{ Scripts map[string]string }
	}
	_, _ = toml.Decode(Text(repository, path.Join(dir, "pyproject.toml"), largestManifest), &manifest) // A broken one names no script.
	script := likeliest(slices.Sorted(maps.Keys(manifest.Project.Scripts)))

	var install string
	switch {
	case exists(repository, dir, "uv.lock"):
		install = "pip install uv && uv sync --frozen --no-dev && . .venv/bin/activate"
	case script == "" && exists(repository, dir, "requirements.txt"):
		install = "pip install -r requirements.txt"
	case exists(repository, dir, "pyproject.toml"):
		install = "pip install ."
	default:
		return "", nil
	}
	if script != "" {
		return pythonImage, []string{changeTo(dir), install, inert.Shell(script)}
	}
	program := likeliest(programsIn(repository, dir, []string{".py"}, func(source string) bool {
		return mentionsMCP(source) && (strings.Contains(source, "__main__") || strings.Contains(source, ".run("))
	}))
	if program == "" {
		return "", nil
	}
	return pythonImage, []string{changeTo(dir), install, pythonStart(repository, dir, program)}
}

// pythonStart runs a file of a package as a module, or its relative imports would fail.
func pythonStart(repository fs.FS, dir, program string) string {
	if path.Dir(program) == "." || !exists(repository, path.Join(dir, path.Dir(program)), "__init__.py") {
		return "python " + inert.Shell(program)
	}
	module := strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(program, "src/"), ".py"), "/__main__")
	return "python -m " + inert.Shell(strings.ReplaceAll(module, "/", "."))
}

func goScript(repository fs.FS, dir string) (image string, commands []string) {
	if !exists(repository, dir, "go.mod") {
		return "", nil
	}
	var packages []string
	for _, program := range programsIn(repository, dir, []string{".go"}, func(source string) bool {
		return strings.Contains(source, "\nfunc main()") && !strings.Contains(source, "//go:build ignore")
	}) {
		packages = append(packages, path.Dir(program))
	}
	if len(packages) == 0 {
		return "", nil
	}
	main := "."
	if packages[0] != "." {
		main = "./" + likeliest(packages)
	}
	return goImage, []string{changeTo(dir), "go build -o /tmp/server " + inert.Shell(main), "/tmp/server"}
}

// programsIn returns the names, relative to dir, of the source files whose text starts a program.
func programsIn(repository fs.FS, dir string, extensions []string, starts func(source string) bool) []string {
	var programs []string
	read := 0
	for name := range Files(repository, dir) {
		if !slices.Contains(extensions, path.Ext(name)) || strings.Contains(path.Base(name), "test") {
			continue
		}
		if read++; read > mostPrograms {
			break
		}
		if starts(Text(repository, name, largestManifest)) {
			programs = append(programs, strings.TrimPrefix(name, dir+"/"))
		}
	}
	return programs
}

// likeliest picks the name that sounds most like the server's. Of equals it takes the first.
func likeliest(names []string) string {
	score := func(name string) int {
		base, points := strings.ToLower(path.Base(name)), 0
		for word, worth := range map[string]int{"server": 2, "mcp": 1, "main": 1, "index": 1, "client": -4} {
			if strings.Contains(base, word) {
				points += worth
			}
		}
		return points
	}
	if len(names) == 0 {
		return ""
	}
	return slices.MaxFunc(names, func(a, b string) int { return score(a) - score(b) })
}

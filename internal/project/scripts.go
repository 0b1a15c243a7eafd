package project

import (
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/rampart/rampart/internal/inert"
)

// mostPrograms bounds the files that are read in search of the one that starts the server.
const mostPrograms = 2000

// A script installs and starts a project on an image. The zero value is for a project in another language.
type script struct {
	image string
	setUp []string
	// start is the server's own command, so that flags can follow it. It is empty if there is no telling.
	start string
}

func scriptFor(repository fs.FS, dir string) script {
	var found script
	for _, language := range []func(fs.FS, string) script{goScript, pythonScript, nodeScript} {
		s := language(repository, dir)
		if s.start != "" {
			return s
		}
		if found.image == "" {
			found = s
		}
	}
	return found
}

func (s script) server(dir string) (Server, bool) {
	commands := slices.DeleteFunc(append(s.setUp, s.start), func(command string) bool { return command == "" })
	return Server{Dir: dir, Image: s.image, Run: strings.Join(commands, " && ")}, s.image != "" && s.start != ""
}

// WithCommand returns the image and the script that install the project at the top, and then run the command.
func WithCommand(repository fs.FS, command string) (Server, bool) {
	s := scriptFor(repository, ".")
	s.start = command
	return s.server(".")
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

// programsIn returns the names, relative to dir, of the source files whose text starts a program.
func programsIn(repository fs.FS, dir string, extensions []string, starts func(source string) bool) []string {
	var programs []string
	read := 0
	for name := range Files(repository, dir) {
		if !slices.Contains(extensions, path.Ext(name)) || strings.Contains(path.Base(name), "test") {
			continue
		}
		read++
		if read > mostPrograms {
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

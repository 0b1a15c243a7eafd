package project

import (
	"io/fs"
	"path"
	"strings"

	"github.com/rampart/rampart/internal/inert"
)

const goImage = "golang:1"

func goScript(repository fs.FS, dir string) script {
	if !exists(repository, dir, "go.mod") {
		return script{}
	}
	s := script{image: goImage, setUp: []string{changeTo(dir)}}
	var packages []string
	for _, program := range programsIn(repository, dir, []string{".go"}, isGoProgram) {
		packages = append(packages, path.Dir(program))
	}
	if len(packages) == 0 {
		return s
	}
	main := "."
	if packages[0] != "." {
		main = "./" + likeliest(packages)
	}
	s.setUp, s.start = append(s.setUp, "go build -o /tmp/server "+inert.Shell(main)), "/tmp/server"
	return s
}

func isGoProgram(source string) bool {
	return strings.Contains(source, "\nfunc main()") && !strings.Contains(source, "//go:build ignore")
}

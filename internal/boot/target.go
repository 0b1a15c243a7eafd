package boot

import (
	"cmp"
	"strings"
	"time"
)

// Target says which server to audit.
type Target struct {
	Dockerfile  string
	Context     string
	BuildArgs   []Variable
	BuildTarget string
	Image       string
	Run         string
	Container   string
	URL         string
	// RunIsProposed is set when Run is rampart's own guess, so that the search for settings may add to it.
	RunIsProposed bool

	Args           []string
	Env            []Variable
	Files          []File
	Network        string
	Port           uint16
	Paths          []string
	StartupTimeout time.Duration
}

// Builds reports whether the server's image is built from a Dockerfile, as it is when nothing else is named.
func (t Target) Builds() bool { return cmp.Or(t.Image, t.Run, t.Container, t.URL) == "" }

// runsLocally reports whether the server is a process of this machine.
func (t Target) runsLocally() bool { return t.Run != "" && t.Image == "" }

// A Variable is one NAME=value.
type Variable struct{ Name, Value string }

// A File is a file or folder to copy into the server's container.
type File struct{ Source, Destination string }

func parseEnvironment(lines []string) []Variable {
	var variables []Variable
	for _, line := range lines {
		name, value, _ := strings.Cut(line, "=")
		variables = append(variables, Variable{Name: name, Value: value})
	}
	return variables
}

// assignments spells each variable as NAME=value.
func assignments(variables []Variable) []string {
	var lines []string
	for _, v := range variables {
		lines = append(lines, v.Name+"="+v.Value)
	}
	return lines
}

func sources(files []File) []string {
	var all []string
	for _, file := range files {
		all = append(all, file.Source)
	}
	return all
}

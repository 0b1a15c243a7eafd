package source

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/source/syntax"
)

// leads are all that tells the probed server from the others in a repository.
type leads struct {
	// scope is the folder that the server's source must be in, and home the one that it is started from.
	scope, home string
	// recipe is nil unless a Dockerfile was built.
	recipe *recipe
	// start and built hold the words of the commands that start and build the server.
	start, built words
	// name is what the server calls itself.
	name string
	// unproven is set when nothing but that name can show that the server comes from this repository.
	unproven bool
	// pinned is the line that the user named.
	pinned capture.Location
}

type words map[string]bool

// wordsOf splits commands and paths, leaving out the folder names that any project has.
// A folder that a path leads through is also there with a slash after it.
func wordsOf(texts ...string) words {
	set := words{}
	for _, text := range texts {
		for _, name := range pattern(`[\pL\pN_./-]+`).FindAllString(strings.ToLower(text), -1) {
			parts := strings.FieldsFunc(name, func(r rune) bool { return r == '/' || r == '.' })
			for i, part := range parts {
				set[part] = true
				if i < len(parts)-1 {
					set[part+"/"] = true
				}
			}
		}
	}
	for _, common := range []string{"src", "lib", "cmd", "pkg", "internal", "packages", "apps", "services", "bin"} {
		delete(set, common)
	}
	return set
}

// count says how many of the folders in dir's path are named.
func (w words) count(dir string) int {
	named := 0
	for folder := range strings.SplitSeq(strings.ToLower(dir), "/") {
		parts := strings.FieldsFunc(folder, func(r rune) bool { return r == ' ' || r == '.' })
		named += score(len(parts) > 0 && !slices.ContainsFunc(parts, func(part string) bool { return !w[part] }))
	}
	return named
}

// starts reports whether the start command names the file, or what it compiles to.
func (l leads) starts(name string) bool {
	return name == l.pinned.Path || l.start.count(strings.TrimSuffix(path.Base(name), path.Ext(name))) > 0
}

// namedIn reports whether the server's name is a whole string of the text.
func (l leads) namedIn(data []byte) bool {
	return l.name != "" && syntax.Mentions(data, `"`+l.name+`"`, "'"+l.name+"'", "`"+l.name+"`")
}

func serverName(c *capture.Capture) (name string) {
	for _, endpoint := range c.Endpoints {
		name = cmp.Or(name, endpoint.ServerName)
	}
	return name
}

package source

import (
	"path"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/dockerfile"
	"github.com/rampart/rampart/internal/source/syntax"
)

// hints are all that tells the probed server from the others in a repository.
type hints struct {
	// scope is the folder that the server's source must be in, and home the one that it is started from.
	scope, home string
	// build is nil unless a Dockerfile was built, from the folder context.
	build   *dockerfile.Build
	context string
	// commands start the server. start holds their words, and built those of the build's steps.
	commands     []string
	start, built words
	// name is what the server calls itself.
	name string
	// unproven is set when nothing but that name can show that the server comes from this repository.
	unproven bool
	// pinned is the line that the user named.
	pinned capture.Location
}

func (h hints) withCommands(more []string) hints {
	h.commands = slices.Concat(h.commands, more)
	h.start = wordsOf(h.commands...)
	return h
}

type words map[string]bool

// wordsOf splits commands and paths, leaving out the folder names that any project has.
// A folder that a path leads through is also there with a slash after it.
func wordsOf(texts ...string) words {
	set := words{}
	for _, text := range texts {
		for _, name := range syntax.Pattern(`[\pL\pN_./-]+`).FindAllString(strings.ToLower(text), -1) {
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
func (h hints) starts(name string) bool {
	return name == h.pinned.Path || h.start.count(syntax.Stem(name)) > 0
}

// copies reports whether the Dockerfile takes the file.
func (h hints) copies(name string) bool {
	return h.build != nil && h.build.Copies(strings.TrimPrefix(name, h.context+"/"))
}

// admits reports whether a source file, or a folder named with a final slash, could be part of the server.
func (h hints) admits(name string) bool {
	if dir, isDir := strings.CutSuffix(name, "/"); isDir {
		return h.enters(dir)
	}
	return within(path.Dir(name), h.scope) && (!isTest(name) || h.starts(name))
}

func (h hints) enters(dir string) bool {
	if within(h.home, dir) || within(h.scope, dir) {
		return true
	}
	if !within(dir, h.scope) {
		return false
	}
	switch name := strings.ToLower(path.Base(dir)); name {
	case "node_modules", "vendor", "vendored", "_vendor", "third_party", "third-party", "site-packages", "__pycache__",
		"dist", "build", "out", "target", "obj", "coverage":
		return false
	case "test", "tests", "__tests__", "__mocks__", "mocks", "testdata", "testing", "testutil", "testutils",
		"spec", "fixtures", "e2e", "doc", "docs", "bench", "benches", "benchmarks":
		return h.start[name+"/"]
	case "example", "examples", "_examples", "sample", "samples", "demo", "demos":
		// Under src/main these are names of Java packages, such as com.example.
		return h.start[name+"/"] || h.built[name+"/"] || strings.Contains("/"+dir, "/src/main/")
	default:
		return name[0] != '.' && !strings.HasSuffix(name, ".tests") && !strings.HasSuffix(name, ".test")
	}
}

func isTest(name string) bool {
	stem, language := syntax.Stem(name), syntax.LanguageOf(name)
	if language == syntax.Java || language == syntax.CSharp {
		return strings.HasSuffix(stem, "Test") || strings.HasSuffix(stem, "Tests")
	}
	isOrEndsIn := func(word string) bool {
		rest, ok := strings.CutSuffix(stem, word)
		return ok && (rest == "" || strings.ContainsAny(rest[len(rest)-1:], "._-"))
	}
	startsWith := func(prefix string) bool { return strings.HasPrefix(stem, prefix) }
	return slices.ContainsFunc([]string{"test", "tests", "spec", "conftest", "e2e", "example", "d", "min"}, isOrEndsIn) ||
		slices.ContainsFunc([]string{"test_", "test-", "example_", "example-"}, startsWith)
}

package source

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/rampart/rampart/internal/sdk"
	"github.com/rampart/rampart/internal/source/syntax"
)

// A survey is one pass over the source files that could be the server's.
type survey struct {
	repo  repository
	leads leads

	group   errgroup.Group
	buffers sync.Pool

	mu    sync.Mutex
	files []file
	paths []string
	// manifests maps each package's folder to the file that makes it one.
	manifests map[string]string
}

func surveyOf(repo repository, l leads) *survey {
	s := &survey{repo: repo, leads: l, manifests: map[string]string{}}
	s.buffers.New = func() any { return new(bytes.Buffer) }
	s.group.SetLimit(2 * runtime.GOMAXPROCS(0))
	s.visit(".", nil)
	_ = s.group.Wait() // what cannot be read is passed over
	slices.SortFunc(s.files, func(a, b file) int { return cmp.Compare(a.path, b.path) })
	return s
}

// visit follows no link, since it goes only to entries that are folders or plain files.
func (s *survey) visit(dir string, rules ignores) {
	entries, _ := os.ReadDir(s.repo.path(dir))
	for _, entry := range entries {
		switch name := entry.Name(); {
		case dir != "." && (name == ".git" || name == "pyvenv.cfg"):
			return
		case name == ".gitignore":
			rules = s.repo.withIgnoresOf(dir, rules)
		}
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		switch {
		case entry.IsDir() && s.enters(name) && !rules.match(name, true):
			if next := func() error { s.visit(name, rules); return nil }; !s.group.TryGo(next) {
				s.visit(name, rules)
			}
		case entry.Type().IsRegular() && isManifest(entry.Name()):
			s.mu.Lock()
			s.manifests[dir] = cmp.Or(s.manifests[dir], name)
			s.mu.Unlock()
		case entry.Type().IsRegular() && syntax.LanguageOf(name) != "" && within(dir, s.leads.scope) && (!isTest(entry.Name()) || s.leads.starts(name)):
			s.read(name, rules)
		}
	}
}

func (s *survey) read(name string, rules ignores) {
	// O_NONBLOCK spares the four system calls with which Go would set and clear it.
	f, err := os.OpenFile(s.repo.path(name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	defer f.Close()
	buffer := s.buffers.Get().(*bytes.Buffer)
	defer s.buffers.Put(buffer)
	buffer.Reset()
	if size, err := buffer.ReadFrom(io.LimitReader(f, maxSourceSize+1)); err != nil || size > maxSourceSize {
		return
	}
	if !rules.match(name, false) {
		s.mu.Lock()
		s.paths = append(s.paths, name)
		s.mu.Unlock()
	}
	found := examine(name, buffer.Bytes())
	found.namesServer = s.leads.namedIn(buffer.Bytes())
	if (found.imports != nil || found.sites != nil || found.namesServer) && !rules.match(name, false) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.files = append(s.files, found)
	}
}

func (s *survey) enters(dir string) bool {
	if within(s.leads.home, dir) || within(s.leads.scope, dir) {
		return true
	}
	if !within(dir, s.leads.scope) {
		return false
	}
	switch name := strings.ToLower(path.Base(dir)); name {
	case "node_modules", "vendor", "vendored", "_vendor", "third_party", "third-party", "site-packages", "__pycache__",
		"dist", "build", "out", "target", "obj", "coverage":
		return false
	case "test", "tests", "__tests__", "__mocks__", "mocks", "testdata", "testing", "testutil", "testutils", "spec", "fixtures", "e2e",
		"doc", "docs", "bench", "benches", "benchmarks":
		return s.leads.start[name+"/"]
	case "example", "examples", "_examples", "sample", "samples", "demo", "demos":
		// Under src/main these are names of Java packages, such as com.example.
		return s.leads.start[name+"/"] || s.leads.built[name+"/"] || strings.Contains("/"+dir, "/src/main/")
	default:
		return name[0] != '.' && !strings.HasSuffix(name, ".tests") && !strings.HasSuffix(name, ".test")
	}
}

func isTest(name string) bool {
	stem := strings.TrimSuffix(name, path.Ext(name))
	if language := syntax.LanguageOf(name); language == sdk.Java || language == sdk.CSharp {
		return strings.HasSuffix(stem, "Test") || strings.HasSuffix(stem, "Tests")
	}
	isOrEndsIn := func(word string) bool {
		rest, ok := strings.CutSuffix(stem, word)
		return ok && (rest == "" || strings.ContainsAny(rest[len(rest)-1:], "._-"))
	}
	return slices.ContainsFunc([]string{"test", "tests", "spec", "conftest", "e2e", "example", "d", "min"}, isOrEndsIn) ||
		slices.ContainsFunc([]string{"test_", "test-", "example_", "example-"}, func(p string) bool { return strings.HasPrefix(stem, p) })
}

func isManifest(name string) bool {
	switch name {
	case "go.mod", "package.json", "pyproject.toml", "requirements.txt", "setup.py", "uv.lock", "poetry.lock",
		"Cargo.toml", "pom.xml", "build.gradle", "build.gradle.kts":
		return true
	}
	return path.Ext(name) == ".csproj"
}

// packageOf is the nearest folder at or above dir that has a manifest, or else the root.
func (s *survey) packageOf(dir string) string {
	for above := range upwards(dir) {
		if s.manifests[above] != "" {
			return above
		}
	}
	return "."
}

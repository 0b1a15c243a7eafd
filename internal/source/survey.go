package source

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"path"
	"runtime"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/mod/modfile"
	"golang.org/x/sync/errgroup"

	"github.com/rampart/rampart/internal/source/code"
	"github.com/rampart/rampart/internal/source/manifest"
	"github.com/rampart/rampart/internal/source/routes"
	"github.com/rampart/rampart/internal/source/syntax"
)

// A survey is one pass over the source files that could be the server's.
type survey struct {
	repo repository
	// paths names them all, and files are those that hold something of interest. Both are sorted.
	paths []string
	files []file
	// manifests maps each package's folder to the file that makes it one.
	manifests map[string]string
	// passedOver holds what the hints did not admit.
	passedOver []string

	index *code.Index
	// lastRoutes are those of routeFiles, which are most often the same before and after the server has started.
	lastRoutes []routes.Route
	routeFiles []string
}

// A walk fills in a survey, from several goroutines.
type walk struct {
	*survey
	hints   hints
	group   errgroup.Group
	buffers sync.Pool
	mu      sync.Mutex
}

func surveyOf(repo repository, h hints) *survey {
	s := &survey{repo: repo, manifests: map[string]string{}}
	w := &walk{survey: s, hints: h}
	w.buffers.New = func() any { return new(bytes.Buffer) }
	w.group.SetLimit(2 * runtime.GOMAXPROCS(0))
	w.visit(".", nil)
	_ = w.group.Wait() // what cannot be read is passed over
	slices.Sort(s.paths)
	slices.SortFunc(s.files, func(a, b file) int { return cmp.Compare(a.path, b.path) })

	s.index = code.NewIndex(s.paths, s.packageNames(), repo.content)
	return s
}

// visit follows no link, since it goes only to entries that are folders or plain files.
func (w *walk) visit(dir string, rules ignores) {
	entries, _ := os.ReadDir(w.repo.path(dir))
	for _, entry := range entries {
		switch name := entry.Name(); {
		case dir != "." && (name == ".git" || name == "pyvenv.cfg"):
			return
		case name == ".gitignore":
			rules = w.repo.withIgnoresOf(dir, rules)
		}
	}
	for _, entry := range entries {
		name := path.Join(dir, entry.Name())
		switch {
		case entry.IsDir():
			w.enter(name, rules)
		case !entry.Type().IsRegular():
		case manifest.Is(entry.Name()):
			w.record(func() { w.manifests[dir] = cmp.Or(w.manifests[dir], name) })
		case syntax.LanguageOf(name) != "" && w.admits(name) && !rules.match(name, false):
			w.read(name)
		}
	}
}

func (w *walk) enter(dir string, rules ignores) {
	if !w.admits(dir+"/") || rules.match(dir, true) {
		return
	}
	started := w.group.TryGo(func() error {
		w.visit(dir, rules)
		return nil
	})
	if !started {
		w.visit(dir, rules)
	}
}

func (w *walk) admits(name string) bool {
	admitted := w.hints.admits(name)
	if !admitted {
		w.record(func() { w.passedOver = append(w.passedOver, name) })
	}
	return admitted
}

func (w *walk) record(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

func (w *walk) read(name string) {
	// O_NONBLOCK spares the four system calls with which Go would set and clear it.
	f, err := os.OpenFile(w.repo.path(name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	defer f.Close()
	buffer := w.buffers.Get().(*bytes.Buffer)
	defer w.buffers.Put(buffer)
	buffer.Reset()
	size, err := buffer.ReadFrom(io.LimitReader(f, maxSourceSize+1))
	if err != nil || size > maxSourceSize {
		return
	}
	// Without its byte order mark, as the index will read it: offsets must agree.
	found := examine(name, bytes.TrimPrefix(buffer.Bytes(), []byte(syntax.ByteOrderMark)))
	w.record(func() {
		w.paths = append(w.paths, name)
		if found.imports != nil || found.sites != nil || found.mayRoute || found.variables != nil {
			w.files = append(w.files, found)
		}
	})
}

// packageOf is the nearest folder at or above dir that has a manifest, or else the root.
func (s *survey) packageOf(dir string) string {
	for above := range code.Upwards(dir) {
		if s.manifests[above] != "" {
			return above
		}
	}
	return "."
}

// packageNames maps what each Go module and npm package is imported as to its folder.
func (s *survey) packageNames() map[string]string {
	folders := map[string]string{}
	for dir, file := range s.manifests {
		name := s.repo.packageJSON(dir).Name
		if path.Base(file) == "go.mod" {
			name = modfile.ModulePath(s.repo.content(file))
		}
		other, taken := folders[name]
		if !taken || dir < other {
			folders[name] = dir
		}
	}
	return folders
}

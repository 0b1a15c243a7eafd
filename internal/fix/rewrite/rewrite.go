// Package rewrite works out the edits that put a guard in front of a server. It writes nothing.
//
// It reads syntax and knows no types, so an edit is a proposal that a build and a scan must prove.
package rewrite

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/fix/patch"
	"github.com/rampart/rampart/internal/guard"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/source/code"
	"github.com/rampart/rampart/internal/source/syntax"
)

// A Repository is the source to rewrite.
type Repository struct {
	fs.FS
	// Command is the text that starts the server.
	Command string
	// Build is zero for a server that no Dockerfile builds.
	Build Build
}

// A Level is where the guard goes.
type Level int

// The levels, the better one first.
const (
	// Listener is the call that starts to serve. A guard there covers every route, and the app's own tests miss it.
	Listener Level = iota
	// App is where the app is made, for one that something else serves.
	App
)

// A Proposal guards the servers of one file.
type Proposal struct {
	// Location is the first line that it guards.
	Location capture.Location
	Patch    patch.Patch
}

// ErrNoServer means that a file has nothing to guard at that level.
var ErrNoServer = errors.New("no server to guard")

// Propose returns the guard's file, unless it is there already, and the edits that make a file use it.
func (r Repository) Propose(name string, level Level) (Proposal, error) {
	f, err := r.open(name)
	if err != nil {
		return Proposal{}, ErrNoServer
	}
	switch syntax.LanguageOf(name) {
	case syntax.Go:
		return r.proposeGo(f, level)
	case syntax.TypeScript:
		return r.proposeNode(f, level)
	case syntax.Python:
		return r.proposePython(f, level)
	default:
		return Proposal{}, ErrNoServer
	}
}

// Language is the form of the guard that a file needs, or empty if there is none.
func (r Repository) Language(name string) guard.Language {
	f, err := r.open(name)
	return guard.LanguageOf(name, err == nil && f.IsCommonJS())
}

// proposal puts an edited file and its guard together. A guard that is there already is the user's to keep.
func (r Repository) proposal(f *file, guardPath, guardSource string) (Proposal, error) {
	after, err := f.result()
	if err != nil {
		return Proposal{}, err
	}
	p := Proposal{Location: f.firstSite()}
	existing, err := fs.ReadFile(r, guardPath)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		p.Patch = patch.Patch{{Path: guardPath, After: f.withLineEndings(guardSource)}}
	case err != nil:
		return Proposal{}, err
	case !strings.Contains(string(existing), guard.HostsVariable):
		return Proposal{}, fmt.Errorf("%s exists, and is not the guard", inert.Quote(guardPath))
	}
	p.Patch = append(p.Patch, patch.File{Path: f.Path, Before: f.original, After: after})
	p.Patch = r.copyGuard(p.Patch, f.Path)
	return p, nil
}

// nearest finds the file of that name in dir or the closest folder above it.
func (r Repository) nearest(dir, name string) (folder string, content []byte, found bool) {
	for folder := range code.Upwards(dir) {
		if content, err := fs.ReadFile(r, path.Join(folder, name)); err == nil {
			return folder, content, true
		}
	}
	return "", nil, false
}

func (r Repository) has(name string) bool {
	_, err := fs.Stat(r, name)
	return err == nil
}

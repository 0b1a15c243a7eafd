package source

import (
	"cmp"
	"errors"
	"io"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Larger files are not read: they are bundles or data.
const (
	maxSourceSize   = 1 << 20
	maxLockfileSize = 32 << 20
	maxIgnoreSize   = 64 << 10
)

// A repository is the real path of a checkout's root. Names within it are relative, with forward slashes.
type repository string

// repositoryOf finds the root above the workspace, or else the one between it and the
// server's folder, as when a job checks out into a subfolder. With no .git, it is the workspace.
func repositoryOf(workspace, serverDir string, inAction bool) repository {
	for dir := range upwards(workspace) {
		if hasGit(dir) {
			return repository(dir)
		}
		if inAction {
			break
		}
	}
	for dir := range upwards(serverDir) {
		if _, inside := repository(workspace).name(dir); inside && hasGit(dir) {
			return repository(dir)
		}
	}
	return repository(workspace)
}

// upwards yields dir and each folder above it.
func upwards(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(filepath.ToSlash(dir)) && filepath.Dir(dir) != dir {
			dir = filepath.Dir(dir)
		}
	}
}

func hasGit(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}

// resolve follows the links of a path that is absolute or relative to base.
func resolve(base, name string) string {
	if !filepath.IsAbs(name) {
		name = filepath.Join(base, name)
	}
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	return name
}

func (r repository) name(absolute string) (name string, inside bool) {
	name, err := filepath.Rel(string(r), absolute)
	return filepath.ToSlash(name), err == nil && filepath.IsLocal(name)
}

func (r repository) path(name string) string { return filepath.Join(string(r), name) }

var errNotRead = errors.New("not a plain file of a readable size")

// text reads a file, unless it is a link, in whichever Unicode form it was saved.
func (r repository) text(name string, limit int64) ([]byte, error) {
	info, err := os.Lstat(r.path(name))
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > limit {
		return nil, errNotRead
	}
	f, err := os.Open(r.path(name))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(transform.NewReader(io.LimitReader(f, limit), unicode.BOMOverride(transform.Nop)))
}

// ignores are the .gitignore rules that hold in a folder.
type ignores []ignore

type ignore struct {
	gitignore.Pattern
	// literal is in every name that the rule matches, which rules most out at a fraction of the cost.
	literal string
}

func ignoreOf(line string, domain []string) ignore {
	last := path.Base(strings.TrimSpace(strings.TrimPrefix(line, "!")))
	start, end := strings.IndexAny(last, `*?[\`), strings.LastIndexAny(last, `*?]\`)
	return ignore{gitignore.ParsePattern(line, domain), cmp.Or(last[end+1:], last[:max(0, start)])}
}

// match judges an entry of a folder that is not itself ignored.
func (i ignores) match(name string, isDir bool) bool {
	parts := strings.Split(name, "/")
	for _, rule := range slices.Backward(i) {
		if strings.Contains(parts[len(parts)-1], rule.literal) {
			if result := rule.Match(parts, isDir); result != gitignore.NoMatch {
				return result == gitignore.Exclude
			}
		}
	}
	return false
}

// withIgnoresOf adds the rules of dir's own .gitignore to those from above.
func (r repository) withIgnoresOf(dir string, above ignores) ignores {
	data, _ := r.text(path.Join(dir, ".gitignore"), maxIgnoreSize)
	var domain []string
	if dir != "." {
		domain = strings.Split(dir, "/")
	}
	all := slices.Clip(above)
	for line := range strings.Lines(string(data)) {
		if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) != "" && line[0] != '#' {
			all = append(all, ignoreOf(line, domain))
		}
	}
	return all
}

// descend returns the rules that hold in dir, or false if dir is no part of the repository.
func (r repository) descend(dir string) (ignores, bool) {
	if dir == "." {
		return r.withIgnoresOf(dir, nil), true
	}
	above, ok := r.descend(path.Dir(dir))
	if !ok || path.Base(dir) == ".git" || above.match(dir, true) || hasGit(r.path(dir)) {
		return nil, false
	}
	return r.withIgnoresOf(dir, above), true
}

// holds names a resolved path, if it is a plain file that is neither ignored nor in another repository.
func (r repository) holds(absolute string) (string, bool) {
	name, inside := r.name(absolute)
	if info, err := os.Lstat(absolute); !inside || err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	rules, ok := r.descend(path.Dir(name))
	return name, ok && !rules.match(name, false)
}

// within reports whether name is dir or is below it.
func within(name, dir string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}

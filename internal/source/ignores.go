package source

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"github.com/rampart/rampart/internal/workspace"
)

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
	if isDir && path.Base(path.Dir(name)) == "cmd" {
		return false // a rule for a Go program's binary also matches its folder, which is tracked all the same
	}
	base := path.Base(name)
	for _, rule := range slices.Backward(i) {
		if !strings.Contains(base, rule.literal) {
			continue
		}
		if result := rule.Match(strings.Split(name, "/"), isDir); result != gitignore.NoMatch {
			return result == gitignore.Exclude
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
		line = strings.TrimRight(line, "\r\n")
		if strings.TrimSpace(line) != "" && line[0] != '#' {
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
	if !ok || path.Base(dir) == ".git" || above.match(dir, true) || workspace.IsCheckout(r.path(dir)) {
		return nil, false
	}
	return r.withIgnoresOf(dir, above), true
}

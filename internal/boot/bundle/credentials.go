package bundle

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// holdsCredentials recognises what git, act and the cloud login actions leave in a workspace.
func holdsCredentials(file string, entry fs.DirEntry) bool {
	name := entry.Name()
	switch {
	case name == ".secrets", name == ".git-credentials", strings.HasPrefix(name, "gha-creds-"):
		return !entry.IsDir()
	case name == "logs", name == "hooks", name == "FETCH_HEAD", strings.Contains(name, "credentials"):
		return isGitDir(filepath.Dir(file))
	default:
		return false
	}
}

func isGitConfig(file string) bool {
	name := filepath.Base(file)
	return (name == "config" || strings.HasPrefix(name, "config.")) && isGitDir(filepath.Dir(file))
}

// isGitDir also knows the folders of submodules and worktrees, which have other names.
func isGitDir(dir string) bool {
	has := func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	}
	return filepath.Base(dir) == ".git" || has("HEAD") && (has("objects") || has("commondir"))
}

// harmlessKeys are what git needs to read a repository and describe its version.
var harmlessKeys = map[string][]string{
	"core":       {"repositoryformatversion", "filemode", "bare", "worktree", "ignorecase", "symlinks", "autocrlf", "sparsecheckout", "sparsecheckoutcone"},
	"extensions": {"objectformat", "refstorage", "worktreeconfig", "partialclone"},
	"remote":     {"url", "fetch", "promisor", "partialclonefilter"},
	"branch":     {"remote", "merge"},
	"submodule":  {"url", "active"},
}

var (
	sectionHeader = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\[([A-Za-z]*)[^\]]*\]`) })
	urlSecrets    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(://)[^/]*@|\?[^"]*`) })
)

// harmlessConfig keeps the known keys of a git config, since a token can be in an
// extra header, a URL, a rewrite rule, a helper's command or an included file.
func harmlessConfig(config []byte) []byte {
	var out []byte
	var allowed []string
	for line := range strings.Lines(string(config)) {
		line = strings.TrimSpace(line)
		if header := sectionHeader().FindStringSubmatch(line); header != nil {
			allowed = harmlessKeys[strings.ToLower(header[1])]
			if line = header[0]; allowed == nil {
				continue
			}
		} else if key, _, _ := strings.Cut(line, "="); slices.Contains(allowed, strings.ToLower(strings.TrimSpace(key))) {
			line = "\t" + line
		} else {
			continue
		}
		out = append(out, urlSecrets().ReplaceAllString(line, "$1")+"\n"...)
	}
	return out
}

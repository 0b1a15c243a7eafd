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
func holdsCredentials(dir string, entry fs.DirEntry) bool {
	name := entry.Name()
	switch {
	case name == ".secrets", name == ".git-credentials", strings.HasPrefix(name, "gha-creds-"):
		return !entry.IsDir()
	case name == "logs", name == "hooks", name == "FETCH_HEAD", strings.Contains(name, "credentials"):
		return isGitDir(dir)
	default:
		return false
	}
}

func isGitConfig(dir, name string) bool {
	return (name == "config" || strings.HasPrefix(name, "config.")) && isGitDir(dir)
}

// isGitDir also knows the folders of submodules and worktrees, which have other names.
func isGitDir(dir string) bool {
	has := func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	}
	return filepath.Base(dir) == ".git" || has("HEAD") && (has("objects") || has("commondir"))
}

// harmlessKeys are what git needs to read a repository and describe its version, and what
// every checkout has besides. A config with nothing else can be handed on as it is.
var harmlessKeys = map[string][]string{
	"core": {
		"repositoryformatversion", "filemode", "bare", "worktree", "ignorecase", "symlinks", "autocrlf",
		"sparsecheckout", "sparsecheckoutcone", "logallrefupdates", "precomposeunicode",
	},
	"extensions": {"objectformat", "refstorage", "worktreeconfig", "partialclone"},
	"remote":     {"url", "fetch", "promisor", "partialclonefilter"},
	"branch":     {"remote", "merge"},
	"submodule":  {"url", "active"},
	"gc":         {"auto"},
	// Since v6, actions/checkout keeps its token in a file outside the workspace, and names that here.
	"includeif": {"path"},
}

var (
	sectionHeader = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\[([A-Za-z]*)[^\]]*\]`) })
	urlSecrets    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(://)[^/]*@|\?[^"]*`) })
)

// harmlessConfig keeps the known keys of a git config, since a token can be in an
// extra header, a URL, a rewrite rule or a helper's command.
func harmlessConfig(config []byte) []byte {
	var kept strings.Builder
	var allowed []string
	keep := func(line string) { kept.WriteString(urlSecrets().ReplaceAllString(line, "$1") + "\n") }
	for line := range strings.Lines(string(config)) {
		line = strings.TrimSpace(line)
		if header := sectionHeader().FindStringSubmatch(line); header != nil {
			allowed = harmlessKeys[strings.ToLower(header[1])]
			if allowed != nil {
				keep(header[0])
			}
			continue
		}
		key, _, _ := strings.Cut(line, "=")
		if slices.Contains(allowed, strings.ToLower(strings.TrimSpace(key))) {
			keep("\t" + line)
		}
	}
	return []byte(kept.String())
}

package boot

import (
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/secret"
	"github.com/rampart/rampart/internal/workspace"
)

// Files are searched for secrets within these bounds. What is larger is data, not configuration.
const (
	largestConfigFile = 64 << 10
	mostConfigFiles   = 100
)

// Secrets lists what the job was given that no output may hold.
func (j Job) Secrets() secret.List {
	list := j.Plan.Secrets()
	list.Merge(j.Target.secrets(j.Workspace))
	list.AddText(j.TokenCommand)
	if endpoint, err := url.Parse(j.Target.URL); err == nil {
		list.AddCredential(endpoint.RawQuery, secret.Query)
		list.AddCredential(basicLogin(endpoint.User), secret.Header)
	}
	return list
}

// secrets lists those among what the server and its build are given, and the keys in its paths.
func (t Target) secrets(root string) secret.List {
	list := secret.List{}
	variables := slices.Concat(t.Env, t.BuildArgs)
	if t.runsLocally() {
		variables = append(variables, parseEnvironment(InheritedEnvironment())...)
	}
	for _, v := range variables {
		list.AddVariable(v.Name, v.Value)
	}
	list.AddArguments(t.Args)
	list.AddText(t.Run)
	for _, path := range t.Paths {
		list.AddPath(path)
	}
	if endpoint, err := url.Parse(t.URL); err == nil {
		list.AddPath(endpoint.EscapedPath())
	}
	for value := range secretsInFiles(t.configFiles(root)) {
		list.Add(value, secret.Possible)
	}
	return list
}

// configFiles are those of `files` that hold settings, and the .env files that a server may load by itself.
func (t Target) configFiles(root string) []string {
	var found []string
	names := sources(t.Files)
	if t.Builds() || t.Run != "" {
		names = append(names, filepath.Join(t.Context, ".env"), filepath.Join(t.Context, ".env.local"))
	}
	for _, name := range names {
		source, err := workspace.Resolve(root, name)
		if err != nil {
			continue // It will not reach the server.
		}
		_ = filepath.WalkDir(source, func(path string, entry fs.DirEntry, err error) error {
			switch {
			case len(found) == mostConfigFiles:
				return fs.SkipAll
			case err != nil:
			case entry.Name() == ".git", entry.Name() == "node_modules":
				return fs.SkipDir
			case isConfigFile(entry):
				found = append(found, path)
			}
			return nil
		})
	}
	return found
}

func isConfigFile(entry fs.DirEntry) bool {
	info, err := entry.Info()
	if err != nil || !info.Mode().IsRegular() || info.Size() > largestConfigFile || strings.Contains(entry.Name(), "lock") {
		return false
	}
	endings := []string{
		"", ".env", ".json", ".yml", ".yaml", ".toml", ".ini", ".cfg", ".conf", ".properties", ".txt", ".pem", ".key",
	}
	return strings.HasPrefix(entry.Name(), ".") || slices.Contains(endings, filepath.Ext(entry.Name()))
}

func secretsInFiles(paths []string) secret.List {
	list := secret.List{}
	for _, path := range paths {
		content, _ := os.ReadFile(path) // What rampart cannot read, it cannot pass on.
		text := strings.TrimSpace(string(content))
		list.AddText(text)
		// A file such as db_password holds nothing but the value.
		if !strings.Contains(text, "\n") {
			list.AddVariable(filepath.Base(path), text)
		}
	}
	return list
}

// conceal adds the secrets among a server's settings, and those that the plan now has, to what no output may hold.
func (s *scanner) conceal(settings Target) {
	found := settings.secrets(s.Workspace)
	found.AddText(s.TokenCommand)
	s.redactor.Add(found)
	found.Merge(s.Plan.Hide)
	s.Plan.Hide = found
	s.redactor.Add(s.Plan.Secrets())
}

// redact takes the secrets out of what boot added to the prober's capture.
func (s *scanner) redact(c *capture.Capture) {
	c.Server.Name, c.Server.Command = s.redactor.Text(c.Server.Name), s.redactor.Lines(c.Server.Command)
	s.redactor.List().Fields(c)
}

package source

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/source/manifest"
	"github.com/rampart/rampart/internal/source/syntax"
)

// maxScripts bounds how many scripts, each run by the last, are followed.
const maxScripts = 4

// entryPoints lists the files that the commands start. There are none when the commands do not say.
func (s *server) entryPoints() []string {
	commands := strings.Join(s.hints.commands, " ")
	if entries := s.startedBy(commands, s.hints.home, maxScripts); entries != nil {
		return entries
	}
	if s.hints.build != nil {
		commands += "\n" + strings.Join(s.hints.build.Steps, "\n")
	}
	return s.goProgramsIn(commands)
}

// startedBy reads a command that runs in the folder dir.
func (s *server) startedBy(command, dir string, depth int) []string {
	words := syntax.Pattern(`[\pL\pN_@./:-]+`).FindAllString(command, -1)
	for i, word := range words[min(1, len(words)):] {
		if slices.Contains([]string{"cd", "--prefix", "--cwd", "--dir", "--directory", "-C"}, words[i]) {
			dir = path.Join(dir, word)
		}
	}
	var entries []string
	scripts := s.scripts(s.packageOf(dir))
	for i, word := range words {
		previous := words[max(0, i-1)]
		module, _, namesObject := strings.Cut(word, ":")
		switch {
		case previous == "-m" || namesObject && syntax.LanguageOf(module) == "":
			stem := strings.ReplaceAll(module, ".", "/")
			for _, ending := range []string{".py", "/__init__.py", "/__main__.py"} {
				entries = append(entries, s.filesLike(stem+ending, dir)...)
			}
		case syntax.LanguageOf(module) != "":
			entries = append(entries, s.filesLike(module, dir)...)
		case depth > 0 && path.Ext(word) == ".sh":
			entries = append(entries, s.startedBy(s.shellScript(word, dir), dir, depth-1)...)
		case depth > 0 && scripts[path.Base(word)] != "":
			entries = append(entries, s.startedBy(scripts[path.Base(word)], dir, depth-1)...)
			delete(scripts, path.Base(word))
		}
	}
	return entries
}

// shellScript reads a script by its name in the repository or in the image.
func (s *server) shellScript(name, dir string) string {
	for _, guess := range []string{name, path.Base(name), path.Join(path.Base(path.Dir(name)), path.Base(name))} {
		if file, held := s.repo.holds(s.repo.path(path.Join(dir, guess))); held {
			return syntax.Pattern(`(?m)^\s*#.*`).ReplaceAllString(string(s.repo.content(file)), "")
		}
	}
	return ""
}

// scripts maps the names that a package gives to commands to what each runs.
func (s *server) scripts(pkg string) map[string]string {
	npm := s.repo.packageJSON(pkg)
	python := manifest.ParsePyProject(s.repo.content(path.Join(pkg, "pyproject.toml")))
	// npx runs a package by its name, whatever its program is called.
	programs := slices.Sorted(maps.Values(npm.Programs()))
	scripts := map[string]string{path.Base(npm.Name): strings.Join(programs, " ")}
	maps.Copy(scripts, python.Scripts)
	maps.Copy(scripts, npm.Programs())
	scripts["."] = npm.Main // as in "node ."
	for name, command := range npm.Scripts {
		// A build names files too, but does not start them.
		if !syntax.Pattern(`build|test|lint|install|prepare`).MatchString(name) {
			scripts[name] = command
		}
	}
	return scripts
}

// filesLike finds the source of a file that may have been compiled or copied to another folder.
func (s *server) filesLike(name, dir string) []string {
	stemOf := func(name string) string { return "/" + strings.TrimSuffix(name, path.Ext(name)) }
	stem, language := stemOf(path.Clean(name)), syntax.LanguageOf(name)
	written := strings.Split(stem, "/")
	shared := func(file string) int {
		parts, count := strings.Split(stemOf(file), "/"), 0
		for count < min(len(parts), len(written))-1 && parts[len(parts)-1-count] == written[len(written)-1-count] {
			count++
		}
		return count
	}
	alike := keep(s.paths, func(file string) bool {
		sameName := syntax.Stem(file) == syntax.Stem(name) && syntax.LanguageOf(file) == language
		// A module's dotted name is whole, so it could be a third party's.
		return sameName && (language != syntax.Python || shared(file) >= min(2, len(written)-1) || path.IsAbs(name))
	})
	folders := wordsOf(path.Dir(name))
	return fittest(alike, func(file string) fit {
		return fit{
			score(file == path.Join(dir, name)), folders.count(path.Dir(file)), score(within(file, dir)),
			shared(file), score(s.hints.copies(file)), -strings.Count(file, "/"),
		}
	})
}

// goProgramsIn finds the packages that the commands build or run.
func (s *server) goProgramsIn(commands string) []string {
	var entries []string
	for _, command := range syntax.Pattern(`\bgo\s+(?:build|run|install)\b[^&;|\n]*`).FindAllString(commands, -1) {
		command = syntax.Pattern(`-o[ =]\S+`).ReplaceAllString(command, "")
		folder := "."
		if named := syntax.Pattern(`\s(\./\S*|cmd/\S+)`).FindStringSubmatch(command); named != nil {
			folder = strings.TrimSuffix(named[1], "main.go")
		}
		for _, dir := range []string{s.hints.home, s.hints.scope} {
			entries = append(entries, keep(s.paths, func(file string) bool {
				return syntax.LanguageOf(file) == syntax.Go && path.Dir(file) == path.Join(dir, folder)
			})...)
		}
	}
	return keep(entries, func(file string) bool { return syntax.Mentions(s.index.File(file).Bare, "package main") })
}

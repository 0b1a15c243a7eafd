package project

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/dockerfile"
)

// Dockerfiles lists the repository's Dockerfiles and Containerfiles, a few folders deep.
// In each folder, those with the plain name come first.
func Dockerfiles(repository fs.FS) []string {
	var found []string
	for name := range Files(repository, ".") {
		if strings.Count(name, "/") > deepest {
			break
		}
		parts := strings.FieldsFunc(strings.ToLower(path.Base(name)), func(r rune) bool { return r == '.' || r == '-' })
		isDockerfile := slices.Contains(parts, "dockerfile") || slices.Contains(parts, "containerfile")
		if isDockerfile && !slices.Contains([]string{".dockerignore", ".md", ".go", ".py", ".ts", ".js"}, path.Ext(name)) {
			found = append(found, name)
		}
	}
	slices.SortStableFunc(found, func(a, b string) int { return rankOf(a) - rankOf(b) })
	return found
}

func rankOf(name string) int {
	switch path.Base(name) {
	case "Dockerfile":
		return 0
	case "Containerfile":
		return 1
	default:
		return 2
	}
}

// Built returns the servers that have a Dockerfile: the one at the top, or else one for each folder
// that builds an MCP server.
func Built(repository fs.FS) []Server {
	var servers []Server
	for _, name := range Dockerfiles(repository) {
		dir, text := path.Dir(name), Text(repository, name, largestManifest)
		file, err := dockerfile.Parse([]byte(text))
		if err != nil || len(file.Stages) == 0 || slices.ContainsFunc(servers, func(s Server) bool { return s.Dir == dir }) {
			continue
		}
		if dir == "." && rankOf(name) < 2 {
			return []Server{{Dir: dir, Dockerfile: name}}
		}
		if buildsMCP(repository, name, text) {
			servers = append(servers, Server{Dir: dir, Dockerfile: name, Context: contextOf(repository, dir, file)})
		}
	}
	return servers
}

// buildsMCP tells a server's Dockerfile from that of a database, a website or a developer's tools.
func buildsMCP(repository fs.FS, name, text string) bool {
	dir := path.Dir(name)
	switch {
	case strings.Contains(path.Base(name), "dev") || strings.Contains(path.Base(name), "test"):
		return false
	case HasManifest(repository, dir):
		return usesMCP(repository, dir)
	default:
		return mentionsMCP(name+text) || slices.Contains([]string{"docker", "deploy", "container"}, dir)
	}
}

// contextOf returns the Dockerfile's own folder if that has what it copies, and "" for the root.
func contextOf(repository fs.FS, dir string, file *dockerfile.File) string {
	inFolder, inRoot := 0, 0
	for _, source := range file.Build("").Sources {
		if matches, _ := fs.Glob(repository, path.Join(dir, source)); len(matches) > 0 {
			inFolder++
		}
		if matches, _ := fs.Glob(repository, path.Join(".", source)); len(matches) > 0 {
			inRoot++
		}
	}
	if dir != "." && (inFolder > inRoot || inFolder == inRoot && HasManifest(repository, dir)) {
		return dir
	}
	return ""
}

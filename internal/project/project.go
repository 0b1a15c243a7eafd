package project

import (
	"io/fs"
	"path"
	"slices"
	"strings"
)

// deepest is how many folders down servers are looked for.
const deepest = 3

var manifests = []string{"package.json", "pyproject.toml", "requirements.txt", "go.mod"}

// A Server is started from a Dockerfile, or else by a script on an image.
type Server struct {
	// Dir is the folder that holds its source.
	Dir string
	// Context is empty for the repository's root.
	Dockerfile, Context string
	Image, Run          string
}

// Servers returns the repository's servers. Those that have a Dockerfile come alone, if there are any.
func Servers(repository fs.FS) []Server {
	if built := Built(repository); len(built) > 0 {
		return built
	}
	return Scripted(repository)
}

// Scripted returns the servers as they can be started without a Dockerfile.
func Scripted(repository fs.FS) []Server {
	top, hasTop := scriptFor(repository, ".").server(".")
	if hasTop && usesMCP(repository, ".") {
		return []Server{top}
	}
	var servers []Server
	for _, dir := range foldersWithManifests(repository) {
		if !usesMCP(repository, dir) {
			continue
		}
		if server, ok := scriptFor(repository, dir).server(dir); ok {
			servers = append(servers, server)
		}
	}
	if len(servers) == 0 && hasTop {
		return []Server{top}
	}
	return servers
}

func foldersWithManifests(repository fs.FS) []string {
	var dirs []string
	for name := range Files(repository, ".") {
		if strings.Count(name, "/") > deepest {
			break
		}
		if slices.Contains(manifests, path.Base(name)) {
			dirs = append(dirs, path.Dir(name))
		}
	}
	return slices.Compact(dirs)
}

// HasManifest reports whether a folder is the top of a Node, Python or Go project.
func HasManifest(repository fs.FS, dir string) bool {
	return slices.ContainsFunc(manifests, func(name string) bool { return exists(repository, dir, name) })
}

// usesMCP reports whether the project in a folder depends on an SDK.
func usesMCP(repository fs.FS, dir string) bool {
	for dependency := range readPackage(repository, dir).Dependencies {
		if mentionsMCP(dependency) {
			return true
		}
	}
	return slices.ContainsFunc(manifests[1:], func(name string) bool {
		return mentionsMCP(textIn(repository, dir, name))
	})
}

func mentionsMCP(text string) bool {
	text = strings.ToLower(text)
	return strings.Contains(text, "mcp") || strings.Contains(text, "modelcontextprotocol")
}

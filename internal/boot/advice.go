package boot

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/inert"
)

// noDockerfile says what else the repository offers to start from.
func (s *scanner) noDockerfile(name string) error {
	workspace := s.Workspace
	what := fmt.Sprintf("there is no %s in %s", filepath.ToSlash(name), workspace)
	if entries, err := os.ReadDir(workspace); err == nil && len(entries) == 0 && s.InAction {
		return fmt.Errorf("%s, which is empty.\nAdd `- uses: actions/checkout@v5` before this step", what)
	}
	var advice []string
	if others := findDockerfiles(workspace); len(others) > 0 {
		advice = append(advice, fmt.Sprintf("Name one of those that it has (%s), as in %s.", strings.Join(atMost(8, others), ", "), s.example("dockerfile", others[0])))
	}
	image, run := "node:22", "npm ci && npm start"
	for _, kind := range []struct{ manifest, image, run string }{
		{"go.mod", "golang:1", "go run ."},
		{"requirements.txt", "python:3.13", "pip install -r requirements.txt && python server.py"},
		{"pyproject.toml", "python:3.13", "pip install . && python server.py"},
	} {
		if _, err := os.Stat(filepath.Join(workspace, kind.manifest)); err == nil {
			image, run = kind.image, kind.run
		}
	}
	advice = append(advice, fmt.Sprintf("Without a Dockerfile, give an image and a command: %s and %s.", s.example("image", image), s.example("run", run)))
	return fmt.Errorf("%s\n%s\nFor a server that is running, use `container` or `url`", what, strings.Join(advice, "\n"))
}

// findDockerfiles looks a few folders deep, and gives up early in a folder as large as a home.
func findDockerfiles(workspace string) []string {
	const deepest, mostEntries = 3, 20_000
	var found []string
	visited := 0
	_ = fs.WalkDir(os.DirFS(workspace), ".", func(name string, entry fs.DirEntry, err error) error {
		visited++
		switch {
		case err != nil || visited > mostEntries:
			return fs.SkipAll
		case name == ".":
		case entry.IsDir():
			if strings.Count(name, "/") >= deepest || entry.Name()[0] == '.' || slices.Contains([]string{"node_modules", "vendor", "venv"}, entry.Name()) {
				return fs.SkipDir
			}
		case mentionsAny(strings.ToLower(entry.Name()), "dockerfile", "containerfile") && !strings.HasSuffix(name, ".dockerignore"):
			found = append(found, name)
		}
		return nil
	})
	return found
}

func (s *scanner) pullAdvice(cause error, arch string) string {
	switch {
	case rateLimited(cause) && s.InAction:
		return "The registry limits pulls, and an action does not see the runner's login, which lifts Docker Hub's limit. " +
			"`docker pull` the image in an earlier step: rampart uses the images that the engine has."
	case rateLimited(cause):
		return "The registry limits pulls. Run `docker login` to raise the limit, or try again later."
	case mentionsAny(cause.Error(), "no matching manifest", "no match for platform"):
		return fmt.Sprintf("The image is not published for %s, the engine's architecture. Use another image, or a runner that suits this one.", arch)
	case s.InAction:
		return "Check the image's name. If it is private, `docker pull` it in an earlier step: an action does not see the runner's `docker login`."
	default:
		return "Check the image's name. If it is private, run `docker login` first."
	}
}

func rateLimited(cause error) bool {
	return mentionsAny(cause.Error(), "toomanyrequests", "429 Too Many Requests")
}

// failedPull reports whether a build ended because a base image could not be pulled.
func failedPull(cause error) bool {
	// A package registry may give a RUN the same answers.
	if mentionsAny(cause.Error(), "did not complete successfully", "executor failed running") {
		return false
	}
	return rateLimited(cause) || mentionsAny(cause.Error(), "pull access denied", "no basic auth credentials",
		"401 Unauthorized", "failed to authorize", "no matching manifest", "no match for platform")
}

func (s *scanner) buildAdvice(cause error, dockerfile, arch string) string {
	switch text := cause.Error(); {
	case mentionsAny(text, "buildx component is missing"):
		return "Install Docker's buildx plugin (the package docker-buildx or docker-buildx-plugin)."
	case failedPull(cause):
		return s.pullAdvice(cause, arch)
	case mentionsAny(text, "exec format error"):
		return fmt.Sprintf("A base image is for another architecture than the engine's, %s.", arch)
	case mentionsAny(text, "failed to compute cache key", "failed to calculate checksum") && strings.Contains(dockerfile, "/") && s.target.Context == "":
		return fmt.Sprintf("The context is the repository's root. If the Dockerfile expects its own folder, use %s.", s.example("context", dockerfile[:strings.LastIndex(dockerfile, "/")]))
	default:
		return fmt.Sprintf("To see the same without rampart, run `docker build -f %s %s`. `build-args` and `build-target` are passed on to it.",
			inert.Shell(dockerfile), inert.Shell(filepath.Clean(s.target.Context)))
	}
}

package boot

import (
	"fmt"
	"path"
	"path/filepath"

	"github.com/rampart/rampart/internal/inert"
)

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
	text, folder := cause.Error(), path.Dir(dockerfile)
	lacksFile := mentionsAny(text, "failed to compute cache key", "failed to calculate checksum")
	switch {
	case mentionsAny(text, "buildx component is missing"):
		return "Install Docker's buildx plugin (the package docker-buildx or docker-buildx-plugin)."
	case failedPull(cause):
		return s.pullAdvice(cause, arch)
	case mentionsAny(text, "exec format error"):
		return fmt.Sprintf("A base image is for another architecture than the engine's, %s.", arch)
	case lacksFile && folder != "." && s.target.Context == "":
		return fmt.Sprintf("The context is the repository's root. If the Dockerfile expects its own folder, use %s.",
			s.example("context", folder))
	default:
		return fmt.Sprintf("To see the same without rampart, run `docker build -f %s %s`. `build-args` and `build-target` are passed on to it.",
			inert.Shell(dockerfile), inert.Shell(filepath.Clean(s.target.Context)))
	}
}

package diagnose

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/strutil"
)

// NotPulled explains a failed pull. arch is the engine's architecture.
func (a Advisor) NotPulled(cause error, image, arch string) error {
	return fmt.Errorf("could not pull the image %s: %w\n%s", image, cause, a.pullAdvice(cause, arch))
}

// NotBuilt explains a failed build. arch is the engine's architecture.
func (a Advisor) NotBuilt(cause error, dockerfile, arch string) error {
	return fmt.Errorf("%s did not build: %w\n%s", dockerfile, cause, a.buildAdvice(cause, dockerfile, arch))
}

func (a Advisor) pullAdvice(cause error, arch string) string {
	switch {
	case rateLimited(cause) && a.InAction:
		return "The registry limits pulls, and an action does not see the runner's login, which lifts Docker Hub's limit. " +
			"`docker pull` the image in an earlier step: rampart uses the images that the engine has."
	case rateLimited(cause):
		return "The registry limits pulls. Run `docker login` to raise the limit, or try again later."
	case strutil.HasAny(cause.Error(), "no matching manifest", "no match for platform"):
		return fmt.Sprintf("The image is not published for %s, the engine's architecture. "+
			"Use another image, or a runner that suits this one.", arch)
	case a.InAction:
		return "Check the image's name. If it is private, `docker pull` it in an earlier step: " +
			"an action does not see the runner's `docker login`."
	default:
		return "Check the image's name. If it is private, run `docker login` first."
	}
}

func rateLimited(cause error) bool {
	return strutil.HasAny(cause.Error(), "toomanyrequests", "429 Too Many Requests")
}

// failedPull reports whether a build ended because a base image could not be pulled.
func failedPull(cause error) bool {
	// A package registry may give a RUN the same answers.
	if strutil.HasAny(cause.Error(), "did not complete successfully", "executor failed running") {
		return false
	}
	return rateLimited(cause) || strutil.HasAny(cause.Error(), "pull access denied", "no basic auth credentials",
		"401 Unauthorized", "failed to authorize", "no matching manifest", "no match for platform")
}

func (a Advisor) buildAdvice(cause error, dockerfile, arch string) string {
	text, folder := cause.Error(), path.Dir(dockerfile)
	lacksFile := strutil.HasAny(text, "failed to compute cache key", "failed to calculate checksum")
	switch {
	case strutil.HasAny(text, "buildx component is missing"):
		return "Install Docker's buildx plugin (the package docker-buildx or docker-buildx-plugin)."
	case failedPull(cause):
		return a.pullAdvice(cause, arch)
	case strutil.HasAny(text, "exec format error"):
		return fmt.Sprintf("A base image is for another architecture than the engine's, %s.", arch)
	case lacksFile && folder != "." && a.Context == "":
		return fmt.Sprintf("The context is the repository's root. If the Dockerfile expects its own folder, use %s.",
			a.example("context", folder))
	default:
		return fmt.Sprintf("To see the same without rampart, run `docker build -f %s %s`. "+
			"`build-args` and `build-target` are passed on to it.",
			inert.Shell(dockerfile), inert.Shell(filepath.Clean(a.Context)))
	}
}

// ErrNotStarted is for a container whose command could not be run at all.
var ErrNotStarted = errors.New("the server could not be started")

// NotStarted wraps [ErrNotStarted] and the engine's error.
func (a Advisor) NotStarted(cause error, command, hints []string) error {
	switch {
	case len(hints) > 0:
	case a.Run != "" && strings.Contains(cause.Error(), "/bin/sh"):
		hints = []string{"`run` needs an image with a shell. For this one, use `args` and `files`."}
	default:
		shown := inert.Quote(strings.Join(a.Redactor.Lines(command), " "))
		hints = []string{"Its command is " + shown + ". `args` that do not begin with a flag replace the image's CMD."}
	}
	return fmt.Errorf("%w: %w\n%s", ErrNotStarted, cause, strings.Join(hints, "\n"))
}

// NoCommand is the error for an image that says nothing about what to run.
func (a Advisor) NoCommand(image string) error {
	return fmt.Errorf("%s has no ENTRYPOINT or CMD. Give the server's command, as in %s",
		image, a.example("args", "node dist/index.js"))
}

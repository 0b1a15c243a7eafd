//go:build linux

package scan

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rampart/rampart/test/testbed/dockerbed"
)

func TestBuildsAsDockerBuildDoes(t *testing.T) {
	t.Parallel()
	dir := repository(t, map[string]string{
		".dockerignore": "private\n!private/shared.txt\n", "private/key.txt": "key", "private/shared.txt": "shared",
		"packages/mcp/Dockerfile": `FROM ` + dockerbed.Shell + ` AS http
ARG LISTEN
RUN --mount=type=cache,target=/cache echo "built for $LISTEN"
COPY . /app
RUN test ! -e /app/private/key.txt && test -e /app/private/shared.txt
ENV LISTEN=$LISTEN
CMD /app/server -listen $LISTEN

FROM http
RUN false
`})
	scan(t, dir, "--dockerfile", "packages/mcp/Dockerfile", "--build-target", "http", "--build-args", "LISTEN=127.0.0.1:8123").
		exits(0).served("127.0.0.1:8123/mcp").hides("copies nothing")
}

func TestADockerfileOutsideItsContext(t *testing.T) {
	t.Parallel()
	dir := repository(t, map[string]string{"deploy/Dockerfile": bareDockerfile})
	check(t, os.Mkdir(filepath.Join(dir, "app"), 0o755))
	check(t, os.Rename(filepath.Join(dir, "server"), filepath.Join(dir, "app", "server")))
	scan(t, dir, "--dockerfile", "deploy/Dockerfile", "--context", "app").exits(0)
	scan(t, dir, "--dockerfile", "deploy/Dockerfile").
		exits(1).says("deploy/Dockerfile did not build", "The context is the repository's root")
}

func TestADockerfileThatCopiesNothing(t *testing.T) {
	t.Parallel()
	dir := repository(t, map[string]string{"Dockerfile": "FROM " + fakeImage(t) + "\n"})
	scan(t, dir).exits(0).says("copies nothing from the repository")
}

func TestHostileOutputStaysText(t *testing.T) {
	t.Parallel()
	const secret = "npm_0123456789abcdef"
	// The Dockerfile and the command are shown too, so the script is in a file.
	script := `printf '::error::forged\n##[error]forged\n\033[2Jcleared\r::add-mask::x\n'; echo "it is $NPM_TOKEN"; exit 3`
	dir := repository(t, map[string]string{
		"hostile.sh": script,
		"Dockerfile": "FROM " + dockerbed.Shell + "\nARG NPM_TOKEN\nCOPY hostile.sh /\nRUN sh /hostile.sh\n",
	})
	for _, r := range []*run{
		scan(t, dir, "--build-args", "NPM_TOKEN="+secret).says("Dockerfile did not build", "exit code: 3"),
		scan(t, dir, "--image", dockerbed.Shell, "--run", "sh hostile.sh", "--env", "NPM_TOKEN="+secret).
			says("exited with code 3"),
	} {
		r.exits(1).says("forged", "it is <secret>").hides(secret, "##[", "\x1b", "\r")
		for line := range strings.Lines(r.everything()) {
			if strings.HasPrefix(strings.TrimSpace(line), "::") {
				t.Errorf("a workflow command got through: %s", line)
			}
		}
	}
}

func TestPrivateImages(t *testing.T) {
	t.Parallel()
	dockerbed.Require(t)
	registry := dockerbed.PrivateRegistry(t)
	image := registry.Push(t, fakeImage(t))
	stranger, member := "DOCKER_CONFIG="+t.TempDir(), "DOCKER_CONFIG="+registry.Config

	prepare(t, "", "--image", image).with(stranger).start().wait().
		exits(1).says("could not pull the image", "docker login")
	dir := repository(t, map[string]string{"Dockerfile": fmt.Sprintf("FROM %s\nCOPY server /server\n", image)})
	prepare(t, dir).with(member).start().wait().exits(0)
	prepare(t, "", "--image", image).with(member).start().wait().exits(0).says("Pulling " + image)
}

func TestARegistryThatLimitsPulls(t *testing.T) {
	t.Parallel()
	image := dockerbed.ExhaustedRegistry(t) + "/server:1"
	scan(t, "", "--image", image).exits(1).says("The registry limits pulls").hides("Check the image's name")
	scan(t, repository(t, map[string]string{"Dockerfile": "FROM " + image})).exits(1).says("The registry limits pulls")

	const install = "FROM " + dockerbed.Shell + "\nRUN echo npm error 429 Too Many Requests; false"
	scan(t, repository(t, map[string]string{"Dockerfile": install})).exits(1).hides("The registry limits pulls")
}

// As on Podman, where buildx builds in a container of its own.
func TestABuilderThatKeepsTheImageUnlessAsked(t *testing.T) {
	t.Parallel()
	dir := repository(t, map[string]string{"Dockerfile": bareDockerfile})
	bin := t.TempDir()
	const docker = `#!/bin/sh
case " $* " in *" --load "*) PATH=${PATH#*:} exec docker "$@" ;; esac`
	check(t, os.WriteFile(filepath.Join(bin, "docker"), []byte(docker), 0o755))
	prepare(t, dir).with("PATH=" + bin + ":" + os.Getenv("PATH")).start().wait().exits(0)
}

func TestTheCurrentDockerContextIsFollowed(t *testing.T) {
	t.Parallel()
	image, config := fakeImage(t), t.TempDir()
	socket := "unix://" + filepath.Join(config, "stopped.sock")
	dockerbed.Docker(t, "--config", config, "context", "create", "stopped", "--docker", "host="+socket)
	dockerbed.Docker(t, "--config", config, "context", "use", "stopped")
	prepare(t, "", "--image", image).with("DOCKER_HOST=", "DOCKER_CONFIG="+config).start().wait().
		exits(1).says("stopped.sock")
	// As for the docker command, DOCKER_HOST comes first.
	prepare(t, "", "--image", image).with("DOCKER_CONFIG=" + config).start().wait().exits(0)
}

func TestTheBuildGetsNoCredential(t *testing.T) {
	t.Parallel()
	const token = "ghs_0123456789abcdefghijklmnopqrstuvwxyz"
	dir := repository(t, map[string]string{
		".git/config": "[core]\n\tbare = false\n[http]\n\textraheader = " + token + "\n", ".secrets": token,
		"all.Dockerfile": "FROM " + dockerbed.Shell + `
COPY . /app
RUN grep bare /app/.git/config && ! grep -r ghs_0[1] /app
CMD /app/server`,
		// Nothing in this one says that it takes .git.
		"link.Dockerfile": "FROM " + dockerbed.Shell + "\nCOPY link /link\nRUN cat /link",
	})
	check(t, os.Symlink(".git/config", filepath.Join(dir, "link")))
	scan(t, dir, "--dockerfile", "all.Dockerfile").exits(0)
	scan(t, dir, "--dockerfile", "link.Dockerfile").exits(1).says("did not build", "not found").hides("extraheader")
}

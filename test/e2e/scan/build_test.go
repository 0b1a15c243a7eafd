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
	scan(t, dir, "--dockerfile", "deploy/Dockerfile").exits(1).says("deploy/Dockerfile did not build", "The context is the repository's root")
}

func TestADockerfileThatCopiesNothing(t *testing.T) {
	t.Parallel()
	scan(t, repository(t, map[string]string{"Dockerfile": "FROM " + fakeImage(t) + "\n"})).exits(0).says("copies nothing from the repository")
}

func TestHostileOutputStaysText(t *testing.T) {
	t.Parallel()
	const secret = "npm_0123456789abcdef"
	// The Dockerfile and the command are shown too, so the script is in a file.
	script := `printf '::error::forged\n##[error]forged\n\033[2Jcleared\r::add-mask::x\n'; echo "it is $NPM_TOKEN"; exit 3`
	dir := repository(t, map[string]string{"hostile.sh": script, "Dockerfile": "FROM " + dockerbed.Shell + "\nARG NPM_TOKEN\nCOPY hostile.sh /\nRUN sh /hostile.sh\n"})
	for _, r := range []*run{
		scan(t, dir, "--build-args", "NPM_TOKEN="+secret).says("Dockerfile did not build", "exit code: 3"),
		scan(t, dir, "--image", dockerbed.Shell, "--run", "sh hostile.sh", "--env", "NPM_TOKEN="+secret).says("exited with code 3"),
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

	prepare(t, "", "--image", image).with(stranger).start().wait().exits(1).says("cannot be had", "docker login")
	dir := repository(t, map[string]string{"Dockerfile": fmt.Sprintf("FROM %s\nCOPY server /server\n", image)})
	prepare(t, dir).with(member).start().wait().exits(0)
	prepare(t, "", "--image", image).with(member).start().wait().exits(0).says("Pulling " + image)
}

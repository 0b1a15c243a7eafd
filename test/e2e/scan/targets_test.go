//go:build linux

package scan

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/test/testbed/dockerbed"
)

func TestFilesReachAnImageWithNoShellAndNoRoot(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	dockerbed.Write(t, dir, map[string]string{"conf/tools.yaml": "the tools"})
	check(t, os.Chmod(filepath.Join(dir, "conf", "tools.yaml"), 0o600))
	options := []string{"--image", fakeImage(t)}
	var paths []string
	for files, path := range map[string]string{
		"conf/tools.yaml:/app/deep/config.yaml": "/app/deep/config.yaml",
		"conf/tools.yaml:/data/":                "/data/tools.yaml",
		"conf/tools.yaml:/etc":                  "/etc/tools.yaml",
		"conf:/srv":                             "/srv/tools.yaml",
	} {
		options, paths = append(options, "--files", files), append(paths, path)
	}
	scan(t, dir, append(options, "--args=-read "+strings.Join(paths, ","))...).
		exits(0).says("read the tools, the tools, the tools, the tools")
}

func TestRunMayWriteToItsCopyAsTheImagesUser(t *testing.T) {
	t.Parallel()
	dockerfile := writeDockerfile(t, "FROM "+dockerbed.Image(t, dockerbed.Shell)+"\nUSER nobody\nENTRYPOINT [\"false\"]\n")
	image := dockerbed.Build(t, filepath.Dir(dockerfile))
	dir := repository(t, nil)
	scan(t, dir, "--image", image, "--run", "id -un >user\nchmod 700 server\n./server -read user").
		exits(0).says("read nobody")
	if _, err := os.Stat(filepath.Join(dir, "user")); err == nil {
		t.Error("the server wrote to the workspace")
	}
}

func TestNetworks(t *testing.T) {
	t.Parallel()
	network, dir := dockerbed.Network(t), repository(t, nil)
	database := dockerbed.Start(t, "--network", network, "--network-alias", "db", fakeImage(t), "-page", "-listen", ":5432")
	dockerbed.AwaitLog(t, database, "listening")
	scan(t, dir, "--image", dockerbed.Shell, "--network", network, "--run", "wget -qO page http://db:5432/ && ./server -read page").
		exits(0).says("Console")
	scan(t, dir, "--image", dockerbed.Shell, "--network", "none",
		"--run", `test -z "$(ip route)" && ! ip link | grep eth && ./server`).
		exits(0)
}

func TestTheHostsNetwork(t *testing.T) {
	t.Parallel()
	args := []string{"--network", "host", "--port", "18431"}
	r := scanFake(t, "-listen 127.0.0.1:18431 -token {token}", args...).
		judges("AUTH07", rules.Fail).judges("AUTH08", rules.Fail)
	if len(r.capture.Server.Listeners) != 1 {
		t.Errorf("the listeners of others were taken for the server's: %v", r.capture.Server.Listeners)
	}
	stranger := dockerbed.Start(t, "--network", "host", fakeImage(t), "-listen", "127.0.0.1:18431")
	dockerbed.AwaitLog(t, stranger, "listening")
	scanFake(t, "-listen 127.0.0.1:18431", args...).exits(1).says("127.0.0.1:18431 is already in use")
}

func TestAnAttachedContainer(t *testing.T) {
	t.Parallel()
	const token = "tok_5f1c9a7e3b2d4c6f8a0e"
	dir := t.TempDir()
	dockerbed.Write(t, dir, map[string]string{"token": token})
	start := func(args ...string) string {
		run := []string{"-v", dir + "/token:/token", "-e", "SERVER_TOKEN=" + token, fakeImage(t), "-read", "/token"}
		id := dockerbed.Start(t, append(run, args...)...)
		dockerbed.AwaitLog(t, id, "listening")
		return id
	}

	quiet := start()
	r := scan(t, "", "--container", quiet, "--token", token).
		exits(0).judges("AUTH09", rules.Pass).judges("LIMIT01", rules.Skipped).hides(token)
	running := dockerbed.Docker(t, "inspect", "--format={{.State.Running}}", quiet)
	if r.capture.Server.Kind != capture.AttachedContainer || running != "true" {
		t.Errorf("the container was not left running, or its kind is %s", r.capture.Server.Kind)
	}
	scan(t, "", "--container", start("-log-token"), "--token", token).
		exits(2).judges("AUTH09", rules.Fail).hides(token, "session-of-another-client")

	dockerbed.Docker(t, "kill", quiet)
	scan(t, "", "--container", quiet).exits(1).says("is not running", "| listening at").hides(token)
	scan(t, "", "--container", dockerbed.Name()).exits(1).says("there is no container", "docker ps")
}

var hexToken = regexp.MustCompile(`[0-9a-f]{64}`)

// wrongHexToken is the one that AUTH02 always sends, and so no secret.
var wrongHexToken = strings.Repeat("1badc0de", 8)

func TestGeneratedTokens(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		server, env string
		want        rules.Status
	}{
		"serves with any token":   {"-weak serve", "SERVER_TOKEN={token}", rules.Fail},
		"refuses to start":        {"-weak exit", "SERVER_TOKEN={token}", rules.Pass},
		"has a prefix":            {"-weak exit", "SERVER_TOKEN=sk-live_{token}", rules.Pass},
		"takes it as an argument": {"-token {token} -weak serve", "UNUSED=1", rules.Fail},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := scanFake(t, c.server, "--env", c.env, forever).
				exits(0).judges("AUTH01", rules.Pass).judges("AUTH07", c.want).judges("AUTH08", c.want)
			shown := strings.ReplaceAll(r.everything(), wrongHexToken, "")
			if leak := hexToken.FindString(shown); leak != "" || !r.capture.Server.TokenInvented {
				t.Errorf("token %q shows; invented: %t", leak, r.capture.Server.TokenInvented)
			}
		})
	}
}

func TestATokenInAFile(t *testing.T) {
	t.Parallel()
	dir := scripted(t, `. /etc/server.env; exec /server -token "$KEY"`, map[string]string{"ci.env": "KEY={token}\n"})
	scan(t, dir, "--files", "ci.env:/etc/server.env").exits(0).
		judges("AUTH01", rules.Pass).judges("AUTH07", rules.Fail).judges("AUTH08", rules.Fail)
}

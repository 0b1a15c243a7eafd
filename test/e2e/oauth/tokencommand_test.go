//go:build linux

package oauth

import (
	"path/filepath"
	"testing"

	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/test/testbed/dockerbed"
)

const printKey = `cat "$KEY_FILE"`

// keyServer returns a folder with the program, and a Dockerfile that puts it on the base image.
func keyServer(t *testing.T, base string) string {
	dir := t.TempDir()
	dockerbed.Copy(t, dockerbed.Program(t, "./test/e2e/oauth/testdata/keyserver"), filepath.Join(dir, "server"))
	dockerbed.Write(t, dir, map[string]string{
		"Dockerfile": "FROM " + base + "\nCOPY server /server\nENV KEY_FILE=/key\nCMD [\"/server\"]\n",
	})
	return dir
}

func scanLocalKeyServer(t *testing.T, flags ...string) result {
	return scan(t, keyServer(t, "scratch"), append(flags, "--run", "./server", "--env", "KEY_FILE=key")...)
}

func TestTokenCommand(t *testing.T) {
	t.Parallel()
	for name, run := range map[string]func(*testing.T) result{
		"process": func(t *testing.T) result { return scanLocalKeyServer(t, "--token-command", printKey) },
		"container": func(t *testing.T) result {
			return scan(t, keyServer(t, dockerbed.Image(t, dockerbed.Shell)), "--token-command", printKey)
		},
		"running container": func(t *testing.T) result {
			image := dockerbed.Build(t, keyServer(t, dockerbed.Image(t, dockerbed.Shell)))
			return scan(t, t.TempDir(), "--container", dockerbed.Start(t, image), "--token-command", printKey)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run(t).graded().judges(rules.Pass, "AUTH01", "AUTH02")
		})
	}
}

func TestTokenCommandRunsAgainAfterARestart(t *testing.T) {
	t.Parallel()
	dir := keyServer(t, dockerbed.Image(t, dockerbed.Shell))
	r := scan(t, dir, "--token-command", printKey, "--env", "LOCK_AFTER=25")
	r.graded().judges(rules.Pass, "AUTH01", "AUTH02", "AUTH06").says("restarted")
}

func TestATokenCommandThatFailsSaysWhy(t *testing.T) {
	t.Parallel()
	for command, phrase := range map[string]string{
		printKey + "; echo no such user >&2; exit 3": "it exited with code 3",
		"true":                                   "it printed nothing",
		"echo Your key:; " + printKey:            "it printed more than a token",
		"head -c 1000000 /dev/zero | tr '\\0' a": "it printed more than a token",
	} {
		scanLocalKeyServer(t, "--token-command", command).says("token-command: " + phrase)
	}
	dockerbed.Require(t)
	scan(t, keyServer(t, "scratch"), "--token-command", printKey).says("token-command: it needs /bin/sh")
}

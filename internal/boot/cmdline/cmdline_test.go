package cmdline

import (
	"slices"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/boot/engine"
	"github.com/rampart/rampart/internal/discover"
)

func imageOf(entrypoint, cmd string) engine.Image {
	image := engine.Image{Entrypoint: strings.Fields(entrypoint), Cmd: strings.Fields(cmd)}
	if script, ok := strings.CutPrefix(cmd, "/bin/sh -c "); ok {
		image.Cmd = []string{"/bin/sh", "-c", script}
	}
	return image
}

func TestWhereArgsGo(t *testing.T) {
	for _, c := range []struct{ entrypoint, cmd, args, want string }{
		{"docker-entrypoint.sh", "node index.js", "--http", "node index.js --http"},
		{"docker-entrypoint.sh", "node index.js", "node other.js", "node other.js"},
		{"docker-entrypoint.sh", "node index.js", "", "node index.js"},
		{"docker-entrypoint.sh", "npm start", "--http", "npm start -- --http"},
		{"docker-entrypoint.sh", "--stdio", "--http", "--http"},
		{"", "python -m server", "--http", "python -m server --http"},
		{"", "/bin/sh -c cd app && exec npm start", "--name a;b", "/bin/sh -c cd app && exec npm start -- --name 'a;b'"},
		{"/sbin/tini -g --", "/server", "--http", "/server --http"},
		{"/nodejs/bin/node", "index.js", "--http", "index.js --http"},
		{"/app/entrypoint.sh", "python3.13 server.py", "--http", "python3.13 server.py --http"},
		{"/app/entrypoint.sh", "stdio", "--http", "--http"},
		{"/server", "stdio", "--http", "--http"},
		{"tini -- /server", "stdio", "--http", "--http"},
		{"python", "server.py", "-m other", "-m other"},
	} {
		got := WithArgs(imageOf(c.entrypoint, c.cmd), strings.Fields(c.args))
		if want := imageOf("", c.want).Cmd; !slices.Equal(got, want) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestTheArgsThatReplaceStdio(t *testing.T) {
	flag := discover.Settings{{Kind: discover.Flag, Name: "--transport", Value: "http"}}
	subcommand := discover.Settings{{Kind: discover.Subcommand, Value: "http"}}
	for _, c := range []struct {
		entrypoint, cmd string
		chosen          discover.Settings
		want            string
	}{
		{"docker-entrypoint.sh", "node index.js", flag, "--transport http"},
		{"docker-entrypoint.sh", "node index.js --stdio", flag, "node index.js --transport http"},
		{"docker-entrypoint.sh", "node index.js", subcommand, "node index.js http"},
		{"", "/server stdio", subcommand, "/server http"},
		{"", "/bin/sh -c serve -t stdio -v", flag, "/bin/sh -c serve -v --transport http"},
		{"/server", "--transport=stdio --config /c.yml", flag, "--config /c.yml --transport http"},
		{"/server", "catalog", subcommand, "http"},
		{"python", "server.py", flag, "server.py --transport http"},
	} {
		if got := ArgsFor(imageOf(c.entrypoint, c.cmd), nil, c.chosen); !slices.Equal(got, imageOf("", c.want).Cmd) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestAScriptWithoutItsInstall(t *testing.T) {
	got := WithoutInstall("cd app && npm ci \\\n --silent\nexport A=b\nnpm start\n")
	if got != "cd app && export A=b && npm start" {
		t.Errorf("got %q", got)
	}
}

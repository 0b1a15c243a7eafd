//go:build linux

package scan

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rampart/rampart/test/testbed/dockerbed"
)

func TestDiagnoses(t *testing.T) {
	t.Parallel()
	stdio := []string{"speaks MCP over stdio", "--args '--transport http'", "--env"}
	for name, c := range map[string]struct {
		server, options string
		says            []string
	}{
		"stdio that ends with its input": {"-stdio exit", "", stdio},
		"stdio that waits":               {"-stdio wait", "--port 8000", stdio},
		"a missing file": {"-need SEARCH_KEY_FILE", "", []string{
			"exited with code 1", "| Error: SEARCH_KEY_FILE environment variable is required", "`files`",
		}},
		"a bad argument": {"-nonsense", "", []string{
			"exited with code 2", "Command: /server -nonsense", "flag provided but not defined: -nonsense",
		}},
		"a Host that is refused":      {"-host mcp.example", "", []string{"`host`"}},
		"a demand for a token":        {"-token 0123456789abcdef0123", "", []string{"got 401 Unauthorized", "`{issuer}`"}},
		"a network that is not there": {"-page", "--network absent", []string{`no Docker network "absent"`}},
		"the host's network, no port": {"-page", "--network host", []string{"shared with other programs", "--port"}},
		"a file that is not there":    {"-page", "--files absent.yaml:/config.yaml", []string{"there is no absent.yaml"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scanFake(t, c.server, append(strings.Fields(c.options), forever)...).exits(1).says(c.says...)
		})
	}
}

func TestTheAdviceWorks(t *testing.T) {
	t.Parallel()
	scanFake(t, "-need SEARCH_KEY_FILE -host mcp.example", "--env", "SEARCH_KEY_FILE=/key", "--host", "mcp.example").
		exits(0)
}

func TestStdioServersThatDoNotAnswer(t *testing.T) {
	t.Parallel()
	for script, phrase := range map[string]string{
		"true":           "as a stdio server does",
		"cat >/dev/null": "as a stdio server does",
		"echo 'Server running on stdio'; sleep 3600": "speaks MCP over stdio",
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			scan(t, "", "--image", dockerbed.Image(t, dockerbed.Shell), "--run", script, forever).
				exits(1).says(phrase, "`--transport http` to `run`")
		})
	}
}

func TestARealStdioServerThatNeverExits(t *testing.T) {
	t.Parallel()
	dir := fixtureSource(t, dockerbed.NodeFixture)
	dockerbed.Write(t, dir, map[string]string{"server.mjs": `
		import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
		import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
		await new McpServer({ name: "echo", version: "1" }).connect(new StdioServerTransport());
		setInterval(() => {}, 1000);`})
	scan(t, dir, "--image", dockerbed.Image(t, dockerbed.Node), "--run", "npm ci && node server.mjs", forever).
		exits(1).says("speaks MCP over stdio")
}

func TestNoDockerfile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	dockerbed.Write(t, dir, map[string]string{
		"packages/mcp/Dockerfile": "", "node_modules/x/Dockerfile": "", "pyproject.toml": "",
	})
	scan(t, dir).
		exits(1).says("there is no Dockerfile", "--dockerfile packages/mcp/Dockerfile", "--image python:3.13").hides("node_modules")
}

func TestNoEngine(t *testing.T) {
	t.Parallel()
	prepare(t, "", "--image", "any").with("DOCKER_HOST=unix://"+filepath.Join(t.TempDir(), "absent")).start().wait().
		exits(1).says("no Docker engine answers", "rampart scan --run")
}

func TestAnImageForAnotherArchitecture(t *testing.T) {
	t.Parallel()
	// No emulator claims this machine type, so the test holds where QEMU is installed.
	foreign := "\x7fELF\x02\x01\x01" + strings.Repeat("\x00", 9) + "\x02\x00\xfe\x00" + strings.Repeat("\x00", 200)
	dir := repository(t, map[string]string{"server": foreign})
	image := dockerbed.Name()
	dockerbed.Docker(t, "build", "--quiet", "--platform", "linux/s390x", "--tag", image,
		"--file", writeDockerfile(t, bareDockerfile), dir)
	t.Cleanup(func() { dockerbed.Docker(t, "rmi", image) })
	scan(t, "", "--image", image, forever).exits(1).says("The image is for s390x, and the engine runs")
}

func TestRunNeedsAShell(t *testing.T) {
	t.Parallel()
	scan(t, "", "--image", fakeImage(t), "--run", "/server").exits(1).says("needs an image with a shell")
}

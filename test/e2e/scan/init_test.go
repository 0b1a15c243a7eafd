//go:build linux

package scan

import (
	"maps"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/rampart/rampart/test/testbed/dockerbed"
)

const workflowFile = ".github/workflows/rampart.yml"

// initialize runs `rampart init` with no terminal, and checks its exit code and what it says.
func initialize(t *testing.T, dir string, code int, says string, args ...string) {
	t.Helper()
	command := exec.Command(dockerbed.Binary(t), append([]string{"init"}, args...)...)
	command.Dir = dir
	output, _ := command.CombinedOutput()
	if command.ProcessState.ExitCode() != code || !strings.Contains(string(output), says) {
		t.Fatalf("exit code %d; want %d and %q in:\n%s", command.ProcessState.ExitCode(), code, says, output)
	}
}

// demanding needs a key, a switch and a token, and says so one at a time.
const demanding = `
	[ "$ACME_KEY" ] || { printf '\033[31mACME_KEY\033[0m is required\n'; exit 1; }
	[ "$1" = --help ] && { echo '  --transport <name>  stdio or http'; exit; }
	[ "$*" = "--transport http" ] || exec /server -stdio exit
	exec /server -weak exit -token "${MCP_AUTH_TOKEN-a-token-that-nobody-knows}"`

func TestInitWritesWhatAScanThenNeeds(t *testing.T) {
	t.Parallel()
	dir := scripted(t, demanding, map[string]string{
		".env.example": "ACME_KEY=ak_xxxx\nMCP_AUTH_TOKEN=\nMCP_DISABLE_AUTH=true\n",
	})
	initialize(t, dir, 0, "Wrote .rampart.yml\nWrote "+workflowFile, "--fail-on", "medium")
	var config map[string]string
	check(t, yaml.Unmarshal([]byte(read(t, dir, ".rampart.yml")), &config))
	want := map[string]string{
		"fail-on": "medium", "deployment": "local", "args": "--transport http", "network": "none",
		"env": "ACME_KEY=ak_" + dummyKey + "\nMCP_AUTH_TOKEN={token}\n",
	}
	if !maps.Equal(config, want) {
		t.Errorf("the config file has %q", config)
	}
	scan(t, dir).exits(0).chose().hides("Looking for settings")

	dockerbed.Write(t, dir, map[string]string{workflowFile: "mine"})
	initialize(t, dir, 0, "Kept "+workflowFile)
	if read(t, dir, workflowFile) != "mine" {
		t.Error("the workflow was overwritten")
	}
}

func TestInitWritesNothingUnproven(t *testing.T) {
	t.Parallel()
	dir := scripted(t, "exec /server -stdio exit", nil)
	initialize(t, dir, 1, "nothing was written")
	if written, _ := filepath.Glob(filepath.Join(dir, ".[rg]*")); len(written) > 0 {
		t.Errorf("it wrote %v", written)
	}
}

func TestInitWithNoDockerfile(t *testing.T) {
	t.Parallel()
	dockerbed.Image(t, dockerbed.Python)
	dir := fixtureSource(t, dockerbed.PythonFixture)
	dockerbed.Write(t, dir, map[string]string{"server.py": `import argparse
from mcp.server.fastmcp import FastMCP
parser = argparse.ArgumentParser()
parser.add_argument("--transport", choices=["stdio", "sse", "streamable-http"], default="stdio")
FastMCP("echo").run(parser.parse_args().transport)
`})
	const run = "pip install -r requirements.txt && python server.py"
	scan(t, dir).exits(1).says("`--image python:3.13` and `--run '" + run + "'`")
	initialize(t, dir, 0, "Looking for settings, since it speaks stdio")
	if config := read(t, dir, ".rampart.yml"); !strings.Contains(config, "run: "+run+" --transport streamable-http\n") {
		t.Errorf("the config file is:\n%s", config)
	}
}

func TestInitGivesAMonorepoAMatrixAndWritesNoSecret(t *testing.T) {
	t.Parallel()
	const key = "sk-live-5f1c9a7e3b2d4c6f8a0e"
	dir := repository(t, map[string]string{
		"mcp/search/Dockerfile":  bareDockerfile,
		"mcp/billing/Dockerfile": bareDockerfile + `CMD ["-need", "BILLING_REGION"]`,
		"mcp/stdio/Dockerfile":   bareDockerfile + `CMD ["-stdio", "exit"]`,
	})
	initialize(t, dir, 0, "Left out stdio", "--env", "API_KEY="+key)
	var workflow struct {
		Jobs map[string]struct {
			Strategy struct {
				Matrix struct{ Include []map[string]string }
			}
			Steps []struct{ With map[string]string }
		}
	}
	text := read(t, dir, workflowFile)
	check(t, yaml.Unmarshal([]byte(text), &workflow))
	job := workflow.Jobs["rampart"]
	servers := job.Strategy.Matrix.Include
	if len(servers) != 2 || servers[0]["env"] != "BILLING_REGION=dummy" ||
		servers[1]["dockerfile"] != "mcp/search/Dockerfile" ||
		job.Steps[1].With["env"] != "${{ matrix.env }}\nAPI_KEY=${{ secrets.API_KEY }}\n" {
		t.Errorf("the workflow is:\n%s", text)
	}
	if strings.Contains(text+read(t, dir, ".rampart.yml"), key) {
		t.Error("the key was written")
	}
}

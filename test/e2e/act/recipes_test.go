//go:build linux

package act

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/test/testbed"
	"github.com/rampart/rampart/test/testbed/dockerbed"
)

// recipe returns the first block of code under a heading of docs/recipes.md.
func recipe(t *testing.T, heading string) string {
	t.Helper()
	_, section, found := strings.Cut(string(read(t, testbed.Root(), "docs/recipes.md")), "\n## "+heading+"\n")
	if !found {
		t.Fatalf("there is no recipe %q", heading)
	}
	_, code, _ := strings.Cut(strings.Split(section, "```")[1], "\n")
	return code
}

func TestRecipeForADockerfile(t *testing.T) {
	t.Parallel()
	dockerbed.Require(t)
	dir := t.TempDir()
	dockerbed.Copy(t, dockerbed.Program(t, "./test/e2e/scan/testdata/server"), filepath.Join(dir, "server"))
	dockerbed.Write(t, dir, map[string]string{
		"start.sh":   `if [ "$*" = "--transport http" ]; then exec /server -weak exit -token "$MCP_AUTH_TOKEN"; else exec /server -stdio exit; fi`,
		"Dockerfile": "FROM " + dockerbed.Shell + "\nCOPY . /\nENTRYPOINT [\"sh\", \"/start.sh\"]\nCMD [\"--transport\", \"stdio\"]\n",
	})
	// The recipe for act is its command line.
	command := strings.Fields(recipe(t, "act"))
	result := dockerbed.Act(t, dockerbed.Job{
		Workspace: dir, Workflow: workflow(recipe(t, "A Dockerfile")), Event: command[1], Flags: command[2:],
	})
	wantPass(t, result)
	if result.Outputs["grade"] != "A" {
		t.Errorf("outputs: %v", result.Outputs)
	}
}

func TestRecipesWithNoDockerfile(t *testing.T) {
	t.Parallel()
	for heading, c := range map[string]struct{ image, fixture string }{
		"Node, with no Dockerfile":   {dockerbed.Node, dockerbed.NodeFixture},
		"Python, with no Dockerfile": {dockerbed.Python, dockerbed.PythonFixture},
	} {
		t.Run(heading, func(t *testing.T) {
			t.Parallel()
			dockerbed.Image(t, c.image)
			dir, fixture := t.TempDir(), testbed.Named(c.fixture)
			check(t, fixture.WriteSource(dir))
			report := reportOf(t, dir, underAct(t, dir, recipe(t, heading)))
			expected, err := fixture.Expected()
			check(t, err)
			for _, id := range expected.Must {
				wantFinding(t, report, rules.ID(id))
			}
			if report.Grade == nil {
				t.Errorf("no grade: %q", report.Incomplete)
			}
		})
	}
}

func TestRecipeForCompose(t *testing.T) {
	t.Parallel()
	dir := dockerbed.Repository(t, "go-sdk-1.9.1-crossorigin")
	compose := "name: " + dockerbed.Name() + "\nservices:\n  mcp:\n    image: " + dockerbed.Build(t, dir) + "\n"
	dockerbed.Write(t, dir, map[string]string{"compose.yaml": compose})
	t.Cleanup(func() { _ = exec.Command("docker", "compose", "--project-directory", dir, "down", "--timeout=0").Run() })
	result := underAct(t, dir, recipe(t, "Compose"))
	wantPass(t, result)
	if reportOf(t, dir, result).Tested.Kind != capture.AttachedContainer {
		t.Error("the container was not attached to")
	}
}

func TestRecipeForAMonorepo(t *testing.T) {
	t.Parallel()
	dir := dockerbed.Repository(t, "go-sdk-1.9.1-crossorigin")
	dockerfile := string(read(t, dir, "Dockerfile"))
	check(t, os.Remove(filepath.Join(dir, "Dockerfile")))
	dockerbed.Write(t, dir, map[string]string{
		"servers/search/Dockerfile": dockerfile, "servers/billing/Dockerfile": dockerfile,
	})
	// Both jobs build the action under one name, so act runs them one by one.
	oneByOne := strings.Replace(recipe(t, "A monorepo"), "  matrix:", "  max-parallel: 1\n  matrix:", 1)
	wantPass(t, dockerbed.Act(t, dockerbed.Job{Workspace: dir, Workflow: job(oneByOne)}))
	if logs, _ := filepath.Glob(filepath.Join(dir, "*.sarif")); len(logs) != 2 {
		t.Errorf("SARIF files: %v, want one for each server", logs)
	}
}

func TestRecipeForADeployedURL(t *testing.T) {
	t.Parallel()
	const token = "tok_5f1c9a7e3b2d4c6f8a0e"
	image := dockerbed.Image(t, dockerbed.Shell)
	volume := dockerbed.Program(t, "./test/e2e/scan/testdata/server") + ":/server"
	server := dockerbed.Start(t, "-v", volume, image, "/server", "-listen", ":80", "-token", token, "-host", "any")
	address := dockerbed.Docker(t, "inspect", "--format={{.NetworkSettings.Networks.bridge.IPAddress}}", server)
	steps := strings.Replace(recipe(t, "A deployed URL"), "https://mcp.example.com", "http://"+address, 1)

	dir := t.TempDir()
	report := reportOf(t, dir, underAct(t, dir, steps, "--secret", "MCP_TOKEN="+token))
	wantFinding(t, report, "XPORT01")
	if report.Tested.Deployment != capture.Remote || report.Rules["AUTH01"].Status != rules.Pass {
		t.Errorf("deployment %s, AUTH01 %+v", report.Tested.Deployment, report.Rules["AUTH01"])
	}
}

func TestRecipeForPrivateImages(t *testing.T) {
	t.Parallel()
	built := dockerbed.Build(t, dockerbed.Repository(t, "go-sdk-1.9.1-crossorigin"))
	registry := dockerbed.PrivateRegistry(t)
	step := dockerbed.Step{Workspace: t.TempDir(), Temp: t.TempDir(), With: inputs{"image": registry.Push(t, built)}}
	result := dockerbed.RunAction(t, step)
	if result.Code != 1 || !strings.Contains(result.Log, "`docker pull` it in an earlier step") {
		t.Errorf("without the login, exit code %d:\n%s", result.Code, result.Log)
	}

	// The runner rewrites a variable that starts with a folder that it mounts.
	var steps []struct{ Env map[string]string }
	translated := strings.ReplaceAll(recipe(t, "Private images"), "${{ runner.temp }}", "/github/runner_temp")
	check(t, yaml.Unmarshal([]byte(translated), &steps))
	dockerbed.Copy(t, registry.Config, strings.Replace(steps[0].Env["DOCKER_CONFIG"], "/github/runner_temp", step.Temp, 1))
	step.Env = steps[1].Env
	wantPass(t, dockerbed.RunAction(t, step))
}

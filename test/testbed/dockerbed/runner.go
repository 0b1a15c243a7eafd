package dockerbed

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/rampart/rampart/test/testbed"
)

// A Result is what a job or a step left behind.
type Result struct {
	// Code is the exit code: the step's own under [RunAction], and 0 or 1 under [Act].
	Code         int
	Log, Summary string
	Outputs      map[string]string
}

// A Step is one use of the action, to run as GitHub's runner would.
type Step struct {
	Workspace string
	// With holds the inputs. Env adds to the runner's variables, or replaces them.
	With, Env map[string]string
	// Payload is the event's JSON, and Token is github.token.
	Payload, Token string
	// Network is the job's, when it has `services:` or `container:`.
	Network string
	// Temp is the runner's temporary folder, which is mounted at /github/runner_temp.
	Temp string
}

// RunAction runs the action's image with the `docker run` of GitHub's runner: on a bridge, with its mounts and variables.
func RunAction(t testing.TB, step Step) Result {
	t.Helper()
	image, temp := ActionImage(t), cmp.Or(step.Temp, t.TempDir())
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct {
			Args       []string
			Entrypoint string
		}
	}
	check(t, yaml.Unmarshal(must[[]byte](t)(os.ReadFile(filepath.Join(testbed.Root(), "action.yml"))), &action))
	Write(t, temp, map[string]string{
		"home/.keep": "", "workflow/event.json": cmp.Or(step.Payload, "{}"), "commands/output": "", "commands/summary": "",
	})

	env := map[string]string{
		"CI": "true", "GITHUB_ACTIONS": "true", "GITHUB_SERVER_URL": "https://github.example",
		"HOME": "/github/home", "RUNNER_TEMP": "/github/runner_temp", "GITHUB_WORKSPACE": "/github/workspace",
		"GITHUB_EVENT_NAME": "push", "GITHUB_EVENT_PATH": "/github/workflow/event.json",
		"GITHUB_REPOSITORY": "example/server", "GITHUB_REF": "refs/heads/main", "GITHUB_SHA": strings.Repeat("a", 40),
		// Nothing listens on the container's own loopback, so a test that has no fake API reaches nobody.
		"GITHUB_API_URL": "http://127.0.0.1:1",
		"GITHUB_OUTPUT":  "/github/file_commands/output", "GITHUB_STEP_SUMMARY": "/github/file_commands/summary",
	}
	for name, input := range action.Inputs {
		env["INPUT_"+strings.ToUpper(name)] = strings.ReplaceAll(input.Default, "${{ github.token }}", step.Token)
	}
	for name, value := range step.With {
		if _, known := action.Inputs[name]; !known {
			t.Fatalf("action.yml has no input %q", name)
		}
		env["INPUT_"+strings.ToUpper(name)] = value
	}
	maps.Copy(env, step.Env)

	args := []string{
		"run", "--rm", "--workdir", "/github/workspace", "--network", cmp.Or(step.Network, "bridge"),
		"-v", "/var/run/docker.sock:/var/run/docker.sock", "-v", step.Workspace + ":/github/workspace",
		"-v", temp + ":/github/runner_temp", "-v", temp + "/home:/github/home",
		"-v", temp + "/workflow:/github/workflow", "-v", temp + "/commands:/github/file_commands",
	}
	if action.Runs.Entrypoint != "" {
		args = append(args, "--entrypoint", action.Runs.Entrypoint)
	}
	for name, value := range env {
		args = append(args, "-e", name+"="+value)
	}
	result := finish(t, exec.Command("docker", append(append(args, image), action.Runs.Args...)...))
	result.Summary = string(must[[]byte](t)(os.ReadFile(filepath.Join(temp, "commands", "summary"))))
	result.Outputs = parseOutputs(string(must[[]byte](t)(os.ReadFile(filepath.Join(temp, "commands", "output")))))
	return result
}

// parseOutputs reads both of the runner's forms: name=value, and name<<END.
func parseOutputs(text string) map[string]string {
	outputs := map[string]string{}
	for text != "" {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		if name, end, multiline := strings.Cut(line, "<<"); multiline {
			outputs[name], text, _ = strings.Cut(text, "\n"+end+"\n")
		} else if name, value, ok := strings.Cut(line, "="); ok {
			outputs[name] = value
		}
	}
	return outputs
}

func finish(t testing.TB, command *exec.Cmd) Result {
	t.Helper()
	log, err := command.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		check(t, err)
	}
	return Result{Code: command.ProcessState.ExitCode(), Log: string(log)}
}

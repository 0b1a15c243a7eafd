package dockerbed

import (
	"cmp"
	"encoding/json"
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

// Uses is how a workflow given to [Act] names the action. It is served from the checkout.
const Uses = "rampart/rampart@v1"

// A Result is what a job or a step left behind.
type Result struct {
	// Code is the exit code: the step's own under [RunAction], and 0 or 1 under [Act].
	Code         int
	Log, Summary string
	Outputs      map[string]string
}

// A Job is a workflow to run under act.
type Job struct {
	// Workspace is bound, not copied, so the files that the job writes stay.
	Workspace string
	// Workflow is the YAML without a name, which is added to keep runs apart.
	Workflow string
	// Event defaults to push. Payload is its JSON.
	Event, Payload string
	// Token becomes github.token.
	Token string
	// Flags go to act, such as "--env", "GITHUB_API_URL=…".
	Flags []string
}

// Act runs a job under the real act, offline, with the project's action.yml and Dockerfile.
// The job and the action are on the engine's host network.
func Act(t testing.TB, job Job) Result {
	t.Helper()
	Require(t, "act")
	requirePlugin(t, "compose")
	ActionImage(t)
	home, action := t.TempDir(), t.TempDir()
	check(t, exportAction(action))
	Write(t, home, map[string]string{"workflow.yml": "name: " + Name() + "\n" + job.Workflow, "event.json": cmp.Or(job.Payload, "{}")})
	command := exec.Command("act", append([]string{
		cmp.Or(job.Event, "push"), "--json", "--rm", "--bind", "--workflows", filepath.Join(home, "workflow.yml"), "--eventpath", filepath.Join(home, "event.json"),
		"--platform", "ubuntu-latest=" + Image(t, jobImage), "--pull=false", "--action-offline-mode", "--no-cache-server",
		"--local-repository", Uses + "=" + action, "--secret", "GITHUB_TOKEN=" + job.Token,
	}, job.Flags...)...)
	command.Dir = job.Workspace
	command.Env = append(os.Environ(), "ACT_DISABLE_VERSION_CHECK=1", "HOME="+home, "XDG_CONFIG_HOME="+home, "XDG_CACHE_HOME="+home)

	// act builds the action under one name, and removes the image that had it.
	var ran Result
	must[string](t)(exclusively("act", func(string) (string, error) { ran = finish(t, command); return "", nil }))
	result := Result{Code: ran.Code, Outputs: map[string]string{}}
	for line := range strings.Lines(ran.Log) {
		var entry struct{ Msg, Command, Content, Name, Arg string }
		if json.Unmarshal([]byte(line), &entry) != nil {
			entry.Msg = line
		}
		switch entry.Command {
		case "summary":
			result.Summary += entry.Content
		case "set-output":
			result.Outputs[entry.Name] = entry.Arg
		default:
			// act repeats at every turn that the workspace is no git repository.
			if strings.Contains(entry.Msg, "not located inside a git") || strings.HasPrefix(entry.Msg, "unable to get git") {
				continue
			}
			result.Log += strings.TrimSuffix(entry.Msg, "\n") + "\n"
		}
	}
	return result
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
	Write(t, temp, map[string]string{"home/.keep": "", "workflow/event.json": cmp.Or(step.Payload, "{}"), "commands/output": "", "commands/summary": ""})

	env := map[string]string{
		"CI": "true", "GITHUB_ACTIONS": "true", "HOME": "/github/home", "RUNNER_TEMP": "/github/runner_temp", "GITHUB_WORKSPACE": "/github/workspace",
		"GITHUB_EVENT_NAME": "push", "GITHUB_EVENT_PATH": "/github/workflow/event.json", "GITHUB_REPOSITORY": "example/server",
		"GITHUB_REF": "refs/heads/main", "GITHUB_SHA": strings.Repeat("a", 40), "GITHUB_SERVER_URL": "https://github.example",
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
		"-v", "/var/run/docker.sock:/var/run/docker.sock", "-v", step.Workspace + ":/github/workspace", "-v", temp + ":/github/runner_temp",
		"-v", temp + "/home:/github/home", "-v", temp + "/workflow:/github/workflow", "-v", temp + "/commands:/github/file_commands",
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

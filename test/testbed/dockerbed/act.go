package dockerbed

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Uses is how a workflow given to [Act] names the action. It is served from the checkout.
const Uses = "rampart/rampart@v1"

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
	Write(t, home, map[string]string{
		"workflow.yml": "name: " + Name() + "\n" + job.Workflow, "event.json": cmp.Or(job.Payload, "{}"),
	})
	command := exec.Command("act", append([]string{
		cmp.Or(job.Event, "push"), "--json", "--rm", "--bind",
		"--workflows", filepath.Join(home, "workflow.yml"), "--eventpath", filepath.Join(home, "event.json"),
		"--platform", "ubuntu-latest=" + Image(t, jobImage), "--pull=false", "--action-offline-mode", "--no-cache-server",
		"--local-repository", Uses + "=" + action, "--secret", "GITHUB_TOKEN=" + job.Token,
	}, job.Flags...)...)
	command.Dir = job.Workspace
	command.Env = append(os.Environ(),
		"ACT_DISABLE_VERSION_CHECK=1", "HOME="+home, "XDG_CONFIG_HOME="+home, "XDG_CACHE_HOME="+home)

	// act builds the action under one name, and removes the image that had it.
	_, unlock, err := lock("act")
	check(t, err)
	defer unlock()
	return readActLog(finish(t, command))
}

// readActLog takes the summary and the outputs out of act's JSON lines.
func readActLog(ran Result) Result {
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

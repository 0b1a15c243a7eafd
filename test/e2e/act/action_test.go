//go:build linux

package act

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/test/githubtest"
	"github.com/rampart/rampart/test/testbed"
	"github.com/rampart/rampart/test/testbed/dockerbed"
)

// workflow makes a job of the steps that follow the checkout.
func workflow(steps string) string {
	return job("steps:\n- uses: actions/checkout@v7\n" + steps)
}

func job(body string) string {
	return "on: push\ndefaults: {run: {shell: sh}}\njobs:\n  scan:\n    runs-on: ubuntu-latest\n    " + strings.ReplaceAll(body, "\n", "\n    ")
}

func read(t *testing.T, dir, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, name))
	check(t, err)
	return data
}

// reportOf reads the report that a step names in its outputs.
func reportOf(t *testing.T, dir string, result dockerbed.Result) (report audit.Report) {
	t.Helper()
	if result.Outputs["report-file"] == "" {
		t.Fatalf("no report:\n%s", result.Log)
	}
	check(t, json.Unmarshal(read(t, dir, result.Outputs["report-file"]), &report))
	return report
}

func wantFinding(t *testing.T, report audit.Report, id rules.ID) {
	t.Helper()
	if report.Rules[id].Status != rules.Fail {
		t.Errorf("%s is %+v; incomplete: %q", id, report.Rules[id], report.Incomplete)
	}
}

func wantPass(t *testing.T, result dockerbed.Result) {
	t.Helper()
	if result.Code != 0 || result.Outputs["passed"] != "true" {
		t.Fatalf("exit code %d, outputs %v:\n%s", result.Code, result.Outputs, result.Log)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheStepWithNoInputs(t *testing.T) {
	t.Parallel()
	for name, runner := range map[string]func(*testing.T, string) dockerbed.Result{
		"act": func(t *testing.T, dir string) dockerbed.Result {
			return dockerbed.Act(t, dockerbed.Job{Workspace: dir, Workflow: workflow("- uses: " + dockerbed.Uses)})
		},
		"docker run": func(t *testing.T, dir string) dockerbed.Result {
			return dockerbed.RunAction(t, dockerbed.Step{Workspace: dir})
		},
	} {
		t.Run(name+" fails an open server", func(t *testing.T) {
			t.Parallel()
			dir := dockerbed.Repository(t, "go-sdk-1.3.1")
			result := runner(t, dir)
			heading, _, _ := strings.Cut(strings.TrimSpace(result.Summary), "\n")
			if result.Code == 0 || result.Outputs["grade"] != "F" || !slices.Contains(strings.FieldsFunc(heading, isNotLetter), "F") {
				t.Fatalf("exit code %d, outputs %v, heading %q:\n%s", result.Code, result.Outputs, heading, result.Log)
			}
			sarif := read(t, dir, result.Outputs["sarif-file"])
			check(t, githubtest.CheckSARIF(sarif))
			var log struct {
				Runs []struct{ Results []struct{ RuleID string } }
			}
			check(t, json.Unmarshal(sarif, &log))
			for _, id := range []string{"RBND01", "RBND02"} {
				if !slices.Contains(log.Runs[0].Results, struct{ RuleID string }{id}) {
					t.Errorf("no %s among %v", id, log.Runs[0].Results)
				}
			}
		})
		t.Run(name+" passes a guarded one", func(t *testing.T) {
			t.Parallel()
			wantPass(t, runner(t, dockerbed.Repository(t, "go-sdk-1.9.1-crossorigin")))
		})
	}
}

func isNotLetter(r rune) bool { return r|0x20 < 'a' || r|0x20 > 'z' }

func TestAWildcardBindIsOpenOnThePublishedPort(t *testing.T) {
	t.Parallel()
	dir := dockerbed.Repository(t, "go-sdk-1.9.1-wildcard")
	result := dockerbed.RunAction(t, dockerbed.Step{Workspace: dir})
	wantFinding(t, reportOf(t, dir, result), "RBND02")
	githubtest.WantText(t, strings.ToLower(result.Summary), "loopback", "published port")
	githubtest.WantText(t, result.Log, "::group::Building Dockerfile", "::endgroup::")
}

// spy fails if it finds what the runner holds. It first finds the decoy, to show that it could.
const spy = `
	found() { (env; cat /proc/1/environ; find /workspace /github /root /home /run /var/run -type f -exec cat {} +) 2>/dev/null | grep -aq "$1[0-9]"; }
	found decoy || { echo "the spy is blind"; exit 1; }
	if found canary; then echo "the spy found a secret"; exit 1; fi
	if env | grep -E '^(GITHUB|INPUT|RUNNER|ACTIONS)_'; then exit 1; fi
	if find / -xdev -name docker.sock | grep . || grep -E 'docker.sock|/github' /proc/mounts; then exit 1; fi
	echo changed >/workspace/decoy.txt
`

func TestNeitherBuildNorServerSeesTheRunner(t *testing.T) {
	t.Parallel()
	for name, with := range map[string]map[string]string{
		"a Dockerfile": nil,
		"run":          {"image": dockerbed.Shell, "run": "sh spy.sh\ntest ! -e .git\nPORT=8000 ./server"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := dockerbed.Repository(t, "go-sdk-1.9.1-crossorigin")
			dockerbed.Write(t, dir, map[string]string{
				"spy.sh": spy, "decoy.txt": "decoy1", ".secrets": "GITHUB_TOKEN=canary1", ".git/HEAD": "ref: refs/heads/main\n",
				".git/config": "[remote \"origin\"]\n\turl = https://x:canary2@github.example/a/b\n[http \"https://github.example/\"]\n\textraheader = AUTHORIZATION: basic canary3\n",
				"Dockerfile":  "FROM " + dockerbed.Shell + "\nWORKDIR /workspace\nCOPY . .\nRUN test -e .git/HEAD && sh spy.sh && echo decoy1 >decoy.txt\nCMD sh spy.sh && PORT=8000 ./server\n",
			})
			wantPass(t, dockerbed.RunAction(t, dockerbed.Step{
				Workspace: dir, With: with, Token: "ghs_canary4", Env: map[string]string{"ACTIONS_RUNTIME_TOKEN": "canary5", "DEPLOY_KEY": "canary6"},
			}))
			if string(read(t, dir, "decoy.txt")) != "decoy1" {
				t.Error("the workspace was written to")
			}
		})
	}
}

func TestWhatIsWrittenBelongsToTheWorkspacesOwner(t *testing.T) {
	t.Parallel()
	dir := dockerbed.Repository(t, "go-sdk-1.9.1-crossorigin")
	owner := os.Getuid()
	if owner == 0 {
		owner = 1001
	}
	eachFile := func(visit func(name string)) {
		check(t, filepath.WalkDir(dir, func(name string, _ fs.DirEntry, err error) error { visit(name); return err }))
	}
	eachFile(func(name string) { check(t, os.Lchown(name, owner, -1)) })
	wantPass(t, dockerbed.RunAction(t, dockerbed.Step{Workspace: dir, With: map[string]string{"sarif-file": "results/mcp.sarif"}}))
	read(t, dir, "results/mcp.sarif")
	eachFile(func(name string) {
		if info, err := os.Lstat(name); err != nil || int(info.Sys().(*syscall.Stat_t).Uid) != owner {
			t.Errorf("%s is not the owner's (%v)", name, err)
		}
	})
}

// startFixture runs a Go fixture in a container, as an earlier step or a service would.
func startFixture(t *testing.T, name, port string, args ...string) string {
	t.Helper()
	image := dockerbed.Image(t, dockerbed.Shell)
	return dockerbed.Start(t, append(args, "-e", "PORT="+port, "-v", testbed.Named(name).Require(t).Installed+":/server", image, "/server")...)
}

func TestLocalhostIsWhereTheOtherStepsRun(t *testing.T) {
	t.Parallel()
	dockerbed.Require(t)
	const url = "http://localhost:18432/mcp"
	// Each place has a server on the same port, and only the runner's is open.
	startFixture(t, "go-sdk-1.3.1", "18432", "--network", "host")
	network := dockerbed.Network(t)
	step := func(network string) (string, dockerbed.Result) {
		dir := t.TempDir()
		return dir, dockerbed.RunAction(t, dockerbed.Step{Workspace: dir, With: map[string]string{"url": url}, Network: network})
	}

	for _, network := range []string{"bridge", network} {
		dir, result := step(network)
		wantFinding(t, reportOf(t, dir, result), "RBND02")
	}
	dir := t.TempDir()
	underAct := dockerbed.Act(t, dockerbed.Job{Workspace: dir, Workflow: workflow("- uses: " + dockerbed.Uses + "\n  with: {url: '" + url + "'}")})
	wantFinding(t, reportOf(t, dir, underAct), "RBND02")

	startFixture(t, "go-sdk-1.9.1-crossorigin", "18432", "--network", network, "-v", t.TempDir()+":/__w")
	_, inJobContainer := step(network)
	wantPass(t, inJobContainer)
}

func TestAServiceOfTheJob(t *testing.T) {
	t.Parallel()
	dockerbed.Require(t)
	network := dockerbed.Network(t)
	service := startFixture(t, "go-sdk-1.9.1-crossorigin", "8000", "--network", network)
	wantPass(t, dockerbed.RunAction(t, dockerbed.Step{Workspace: t.TempDir(), With: map[string]string{"container": service}, Network: network}))
}

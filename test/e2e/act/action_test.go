//go:build linux

package act

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/rampart/rampart/test/githubtest"
	"github.com/rampart/rampart/test/testbed"
	"github.com/rampart/rampart/test/testbed/dockerbed"
)

func TestTheStepWithNoInputs(t *testing.T) {
	t.Parallel()
	for name, runner := range map[string]func(*testing.T, string) dockerbed.Result{
		"act": func(t *testing.T, dir string) dockerbed.Result {
			return underAct(t, dir, "- uses: "+dockerbed.Uses)
		},
		"docker run": func(t *testing.T, dir string) dockerbed.Result { return asRunner(t, dir, nil) },
	} {
		t.Run(name+" fails an open server", func(t *testing.T) {
			t.Parallel()
			dir := dockerbed.Repository(t, "go-sdk-1.3.1")
			result := runner(t, dir)
			heading, _, _ := strings.Cut(strings.TrimSpace(result.Summary), "\n")
			if result.Code == 0 || result.Outputs["grade"] != "F" || !strings.Contains(heading, "Grade F,") {
				t.Fatalf("exit code %d, outputs %v, heading %q:\n%s", result.Code, result.Outputs, heading, result.Log)
			}
			sarif := read(t, dir, result.Outputs["sarif-file"])
			check(t, githubtest.CheckSARIF(sarif))
			githubtest.WantText(t, string(sarif), `"ruleId": "RBND01"`, `"ruleId": "RBND02"`)
		})
		t.Run(name+" passes a guarded one", func(t *testing.T) {
			t.Parallel()
			wantPass(t, runner(t, dockerbed.Repository(t, "go-sdk-1.9.1-crossorigin")))
		})
	}
}

func TestAWildcardBindIsOpenOnThePublishedPort(t *testing.T) {
	t.Parallel()
	dir := dockerbed.Repository(t, "go-sdk-1.9.1-wildcard")
	result := asRunner(t, dir, nil)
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
	for name, with := range map[string]inputs{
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
				Workspace: dir, With: with, Token: "ghs_canary4",
				Env: map[string]string{"ACTIONS_RUNTIME_TOKEN": "canary5", "DEPLOY_KEY": "canary6"},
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
	wantPass(t, asRunner(t, dir, inputs{"sarif-file": "results/mcp.sarif"}))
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
	image, program := dockerbed.Image(t, dockerbed.Shell), testbed.Named(name).Require(t).Installed
	return dockerbed.Start(t, append(args, "-e", "PORT="+port, "-v", program+":/server", image, "/server")...)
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
		return dir, dockerbed.RunAction(t, dockerbed.Step{Workspace: dir, With: inputs{"url": url}, Network: network})
	}

	for _, network := range []string{"bridge", network} {
		dir, result := step(network)
		wantFinding(t, reportOf(t, dir, result), "RBND02")
	}
	dir := t.TempDir()
	result := underAct(t, dir, "- uses: "+dockerbed.Uses+"\n  with: {url: '"+url+"'}")
	wantFinding(t, reportOf(t, dir, result), "RBND02")

	startFixture(t, "go-sdk-1.9.1-crossorigin", "18432", "--network", network, "-v", t.TempDir()+":/__w")
	_, inJobContainer := step(network)
	wantPass(t, inJobContainer)
}

func TestAServiceOfTheJob(t *testing.T) {
	t.Parallel()
	dockerbed.Require(t)
	network := dockerbed.Network(t)
	service := startFixture(t, "go-sdk-1.9.1-crossorigin", "8000", "--network", network)
	step := dockerbed.Step{Workspace: t.TempDir(), With: inputs{"container": service}, Network: network}
	wantPass(t, dockerbed.RunAction(t, step))
}

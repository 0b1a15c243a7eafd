//go:build linux

package scan

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/test/testbed"
	"github.com/rampart/rampart/test/testbed/dockerbed"
)

// local prepares a scan of a process, with no engine to be had.
func local(t *testing.T, dir, script string, args ...string) *run {
	t.Helper()
	for _, program := range []string{"sh", "sleep", "setsid"} {
		if _, err := exec.LookPath(program); err != nil {
			testbed.Missing(t, program+" is not on the PATH")
		}
	}
	return prepare(t, dir, append([]string{"--run", script}, args...)...).
		with("DOCKER_HOST=unix://"+filepath.Join(t.TempDir(), "absent"), "SERVER="+fakeServer(t))
}

// alive reports whether the process whose id is in a file still runs.
func alive(t *testing.T, pidFile string) bool {
	t.Helper()
	pid, err := os.ReadFile(pidFile)
	check(t, err)
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%s/stat", strings.TrimSpace(string(pid))))
	return err == nil && !strings.Contains(string(stat), ") Z ")
}

func TestALocalProcessAndAllItSpawnedAreEnded(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	dockerbed.Write(t, dir, map[string]string{"start.sh": `
		sh -c 'trap "" TERM; echo $$ >stubborn; exec sleep 3600' &
		(setsid sh -c 'echo $$ >daemon; exec sleep 3600' &)
		until [ -s stubborn ] && [ -s daemon ]; do sleep 0.01; done
		"$SERVER" -listen 127.0.0.1:0 &
		echo $! >server`})
	r := local(t, dir, "sh start.sh").start().wait().exits(0)
	if server := r.capture.Server; server.Kind != capture.StartedProcess || len(server.Listeners) != 1 {
		t.Errorf("server: %+v", server)
	}
	for _, name := range []string{"stubborn", "daemon", "server"} {
		if alive(t, filepath.Join(dir, name)) {
			t.Errorf("the %s process still runs", name)
		}
	}
}

func TestALocalProcessIsEndedOnInterrupt(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	r := local(t, dir, "echo $$ >pid.tmp; mv pid.tmp pid; exec sleep 3600").start()
	eventually(t, "it has started", func() bool { _, err := os.Stat(filepath.Join(dir, "pid")); return err == nil })
	check(t, r.command.Process.Signal(os.Interrupt))
	if r.wait().exits(1); alive(t, filepath.Join(dir, "pid")) {
		t.Error("the process still runs")
	}
}

func TestLocalTrialsShareAFixedPort(t *testing.T) {
	t.Parallel()
	free, err := testbed.FreeAddress(t.Context())
	check(t, err)
	listener, err := net.Listen("tcp", free.String())
	check(t, err)
	address := listener.Addr().String()
	_, port, _ := net.SplitHostPort(address)
	script := `set -x; "$SERVER" -token {token} -listen ` + address

	local(t, "", script, "--port", port).start().wait().exits(1).says(address + " is already in use")
	listener.Close()
	local(t, "", script).start().wait().exits(0).served(address+"/mcp").
		judges("AUTH07", rules.Fail).judges("AUTH08", rules.Fail).judges("AUTH09", rules.Pass)
}

func TestATrialThatFindsItsPortTakenProvesNothing(t *testing.T) {
	t.Parallel()
	script := `if [ -e ran ]; then echo "bind: Address already in use"; exit 1; fi
		touch ran; "$SERVER" -token {token} -listen 127.0.0.1:0`
	trials := local(t, "", script).start().wait().exits(0).capture.Trials
	if len(trials) != 2 || trials[0].Exited || trials[1].Exited {
		t.Errorf("trials: %+v", trials)
	}
}

func TestALocalStdioServer(t *testing.T) {
	t.Parallel()
	local(t, "", `"$SERVER" -stdio wait`, forever).start().wait().exits(1).says("speaks MCP over stdio")
}

func TestAPortThatOpensTooLateToBeProbedCostsTheGrade(t *testing.T) {
	t.Parallel()
	r := local(t, "", `"$SERVER" -listen 127.0.0.1:0 -endless-ports`).start().wait().exits(1).says("kept opening ports")
	if len(r.capture.Server.Unprobed) != 1 || r.report.Grade != nil {
		t.Errorf("unprobed %v, grade %v", r.capture.Server.Unprobed, r.report.Grade)
	}
}

//go:build linux

package signals

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rampart/rampart/test/testbed"
	"github.com/rampart/rampart/test/testbed/dockerbed"
)

// script starts a process that ignores SIGTERM and a daemon, and never listens.
const script = `sh -c 'trap "" TERM; echo $$ >stubborn; exec sleep 600' &
(setsid sh -c 'echo $$ >daemon; exec sleep 600' &)
echo $$ >shell; exec sleep 600`

var pidFiles = []string{"stubborn", "daemon", "shell"}

func TestTheServerEndsWithRampart(t *testing.T) {
	if _, err := exec.LookPath("setsid"); err != nil {
		testbed.Missing(t, "setsid is not on the PATH")
	}
	for _, signal := range []syscall.Signal{syscall.SIGQUIT, syscall.SIGKILL, syscall.SIGHUP} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			scan := prepare(t)
			check(t, scan.Start())
			awaitProcesses(t, scan.Dir, true)
			check(t, syscall.Kill(-scan.Process.Pid, signal))
			_ = scan.Wait()
			awaitProcesses(t, scan.Dir, false)
		})
	}
}

func TestAClosedPipeDoesNotCutAScanShort(t *testing.T) {
	t.Parallel()
	scan := prepare(t, "--startup-timeout=2s")
	reader, writer, err := os.Pipe()
	check(t, err)
	reader.Close()
	defer writer.Close()
	scan.Stdout, scan.Stderr = writer, writer
	_ = scan.Run()
	if code := scan.ProcessState.ExitCode(); code != 1 {
		t.Errorf("rampart ended with %v", scan.ProcessState)
	}
	awaitProcesses(t, scan.Dir, false)
}

func prepare(t *testing.T, args ...string) *exec.Cmd {
	scan := exec.CommandContext(t.Context(), dockerbed.Binary(t), append([]string{"scan", "--run", script}, args...)...)
	scan.Dir, scan.SysProcAttr = t.TempDir(), &syscall.SysProcAttr{Setpgid: true}
	return scan
}

// awaitProcesses waits until all of the script's processes run, or until none does.
func awaitProcesses(t *testing.T, dir string, running bool) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	for _, name := range pidFiles {
		for isRunning(filepath.Join(dir, name)) != running {
			if time.Now().After(deadline) {
				t.Fatalf("whether the %s process runs is not %t", name, running)
			}
			time.Sleep(20 * time.Millisecond)
		}
	}
}

func isRunning(pidFile string) bool {
	pid, _ := os.ReadFile(pidFile)
	stat, err := os.ReadFile("/proc/" + strings.TrimSpace(string(pid)) + "/stat")
	return len(pid) > 0 && err == nil && !strings.Contains(string(stat), ") Z ")
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

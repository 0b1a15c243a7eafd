package process

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
)

// watchdogName is the variable that makes this program a watchdog. It holds the mark of the processes to end.
const watchdogName = "RAMPART_WATCHDOG"

// RunWatchdog does a watchdog's job and exits, if this process was started as one. Otherwise it returns at once.
// A program that calls [Start] must call this first.
func RunWatchdog() {
	if mark := os.Getenv(watchdogName); mark != "" {
		watch(mark, os.Stdin)
		os.Exit(0)
	}
}

// A watchdog is a second copy of this program. It ends the tree if the first copy dies without doing so, as by SIGKILL.
type watchdog struct {
	command *exec.Cmd
	// pipe is closed by the system when this process ends, however that happens.
	pipe io.WriteCloser
}

func startWatchdog(mark string) (*watchdog, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	command := exec.Command(self)
	command.Env, command.SysProcAttr = append(os.Environ(), watchdogName+"="+mark), ownGroup()
	pipe, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &watchdog{command, pipe}, command.Start()
}

// follow names the shell. Without that, the watchdog still knows the processes by their mark.
func (w *watchdog) follow(leader int) { _, _ = fmt.Fprint(w.pipe, leader) }

func (w *watchdog) dismiss() {
	_ = w.command.Process.Kill() // It may have been dismissed before.
	_ = w.command.Wait()
}

func watch(mark string, pipe io.Reader) {
	leader, _ := io.ReadAll(pipe)
	orphans := newFamily(mark)
	orphans.leader, _ = strconv.Atoi(string(leader))
	orphans.end()
}

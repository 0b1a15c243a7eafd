//go:build unix

package process

import (
	"os"
	"os/exec"
	"syscall"
)

func shell(script string) *exec.Cmd {
	command := exec.Command("/bin/sh", "-ec", script)
	command.SysProcAttr = ownGroup()
	return command
}

// ownGroup keeps Ctrl-C from a process, so that it reaches only rampart, which then ends the tree in order.
func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func inGroup(pid, leader int) bool {
	group, err := syscall.Getpgid(pid)
	return err == nil && group == leader
}

// exitCode counts a signal as shells and Docker do.
func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}

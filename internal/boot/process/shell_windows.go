package process

import (
	"os"
	"os/exec"
	"syscall"
)

// shell passes the script as typed, since cmd does not undo the quoting that Go would add.
func shell(script string) *exec.Cmd {
	command := exec.Command("cmd.exe")
	command.SysProcAttr = ownGroup()
	command.SysProcAttr.CmdLine = `cmd.exe /d /s /c "` + script + `"`
	return command
}

// ownGroup keeps Ctrl-C from a process, so that it reaches only rampart, which then ends the tree in order.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

func inGroup(_, _ int) bool { return false }

func exitCode(state *os.ProcessState) int { return state.ExitCode() }

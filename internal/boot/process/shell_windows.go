package process

import (
	"os"
	"os/exec"
	"syscall"
)

// shell passes the script as typed, since cmd does not undo the quoting that Go would add.
func shell(script string) *exec.Cmd {
	command := exec.Command("cmd.exe")
	command.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /d /s /c "` + script + `"`, CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
	return command
}

func inGroup(_, _ int) bool { return false }

func exitCode(state *os.ProcessState) int { return state.ExitCode() }

package process

import (
	"context"
	"io"

	ps "github.com/shirou/gopsutil/v4/process"
)

// Run runs a script to its end, or until ctx ends, and returns its exit code.
// Only its standard output goes to the spec's Output.
func Run(ctx context.Context, spec Spec, stderr io.Writer) (int, error) {
	command := shell(spec.Script)
	command.Dir, command.Env, command.Stdout, command.Stderr = spec.Dir, spec.Env, spec.Output, stderr
	command.WaitDelay = graceTime
	if err := command.Start(); err != nil {
		return 0, err
	}
	defer context.AfterFunc(ctx, func() { killGroup(command.Process.Pid) })()
	_ = command.Wait() // The exit code says it all.
	return exitCode(command.ProcessState), nil
}

func killGroup(leader int) {
	all, _ := ps.Processes()
	for _, p := range all {
		if int(p.Pid) == leader || inGroup(int(p.Pid), leader) {
			_ = p.Kill() // It may just have ended.
		}
	}
}

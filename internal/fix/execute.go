package fix

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/rampart/rampart/internal/boot"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/scan"
)

const buildTimeout = 20 * time.Minute

// A command is a build step that runs on this machine.
type command struct {
	dir string
	// line is the program and its arguments, and env holds further variables.
	line, env []string
}

// execute shows a command's output, less the secrets.
func (j Job) execute(ctx context.Context, c command) error {
	ctx, cancel := context.WithTimeout(ctx, buildTimeout)
	defer cancel()
	redactor := scan.Secrets(j.Options).Redactor()
	line := redactor.Text(inert.CommandLine(c.line))
	shown := j.Progress.Log("Running " + line)
	defer shown.Close()
	output, log := io.Pipe()
	var showing sync.WaitGroup
	showing.Go(func() { redactor.Copy(shown, output) })
	defer showing.Wait()
	defer log.Close()

	cmd := exec.CommandContext(ctx, c.line[0], c.line[1:]...)
	cmd.Dir, cmd.Env = c.dir, append(boot.InheritedEnvironment(), c.env...)
	cmd.Stdout, cmd.Stderr = log, log
	// A package manager passes this signal on to its script. WaitDelay kills what is left.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
	err := cmd.Run()
	if err != nil && !errors.Is(err, exec.ErrWaitDelay) {
		return fmt.Errorf("%s: %w", inert.Quote(line), err)
	}
	return nil
}

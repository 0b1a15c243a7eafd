package engine

import (
	"context"
	"io"
	"time"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/client"
)

// execPollInterval is for the moment between the end of a command's output and its exit code.
const execPollInterval = 10 * time.Millisecond

// Exec runs a command in a running container, with its user, folder and environment, and returns the exit code.
func (s *Session) Exec(ctx context.Context, id string, command []string, stdout, stderr io.Writer) (int, error) {
	options := client.ExecCreateOptions{Cmd: command, AttachStdout: true, AttachStderr: true}
	created, err := s.api.ExecCreate(ctx, id, options)
	if err != nil {
		return 0, err
	}
	streams, err := s.api.ExecAttach(ctx, created.ID, client.ExecAttachOptions{})
	if err != nil {
		return 0, err
	}
	defer streams.Close()
	defer context.AfterFunc(ctx, streams.Close)()
	if _, err := stdcopy.StdCopy(stdout, stderr, streams.Reader); err != nil {
		return 0, err
	}
	for {
		state, err := s.api.ExecInspect(ctx, created.ID, client.ExecInspectOptions{})
		if err != nil || !state.Running {
			return state.ExitCode, err
		}
		time.Sleep(execPollInterval)
	}
}

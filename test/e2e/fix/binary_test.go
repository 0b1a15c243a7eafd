//go:build unix

package fix

import (
	"errors"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/rampart/rampart/test/testbed/dockerbed"
)

// binaryFix runs the real program. If it prints interruptAt, its process group gets the SIGINT of a terminal's Ctrl-C.
func (p project) binaryFix(interruptAt string, arguments ...string) *run {
	cmd := exec.CommandContext(p.t.Context(), dockerbed.Binary(p.t), p.commandLine(arguments)...)
	interrupt := sync.OnceFunc(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGINT) // The exit code shows a failure.
	})
	r := &run{t: p.t}
	r.onStep = func(output string) {
		if interruptAt != "" && strings.Contains(r.stderr.String()+output, interruptAt) {
			interrupt()
		}
	}
	cmd.Dir, cmd.Stdout, cmd.Stderr = p.dir, &r.stdout, r
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	err := cmd.Run()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		must(p.t, err)
	}
	r.code = cmd.ProcessState.ExitCode()
	return r
}

func TestCtrlCRestoresSourceAndBuiltOutput(t *testing.T) {
	t.Parallel()
	p, _ := fixture(t, "ts-1.32-node")
	p.write("package.json", `{"scripts": {"build": "sh build.sh"}}`)
	p.write("build.sh", `mkdir -p dist && cp *.mjs dist
if [ -e host-guard.mjs ]; then echo built the guard; sleep 300; fi
`)
	p.execute("sh", "build.sh")
	files := p.files()
	p.binaryFix("built the guard", "--run", "node dist/server.mjs").ends(1, "stopped before the change was proven")
	p.isStill(files)
}

func TestFixesAnImageThatCopiesFilesByName(t *testing.T) {
	t.Parallel()
	p, _ := fixture(t, "py-mcp-1.28-unguarded")
	p.write("Dockerfile", "FROM "+dockerbed.Image(t, dockerbed.Python)+`
WORKDIR /app
COPY requirements.txt .
RUN pip install -r requirements.txt
COPY server.py .
CMD ["python", "server.py"]
`)
	p.binaryFix("", "--network", "none").ends(0, fixed, "+COPY host_guard.py", "guard_server(mcp).run(")
}

//go:build linux

package scan

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/test/testbed/dockerbed"
)

// A run is one rampart process.
type run struct {
	t       *testing.T
	command *exec.Cmd
	stdout  bytes.Buffer
	stderr  lockedBuffer
	scanID  atomic.Value
	saved   string

	code    int
	report  audit.Report
	capture capture.Capture
}

// scan runs `rampart scan` in a folder to its end.
func scan(t *testing.T, dir string, args ...string) *run {
	t.Helper()
	return prepare(t, dir, args...).start().wait()
}

// prepare makes a scan whose objects on the engine can be told from those of the other tests.
func prepare(t *testing.T, dir string, args ...string) *run {
	t.Helper()
	r := &run{t: t, saved: filepath.Join(t.TempDir(), "probe.json")}
	r.command = exec.Command(dockerbed.Binary(t), append([]string{"scan", "--json", "--capture-file", r.saved}, args...)...)
	r.command.Dir, r.command.Stdout, r.command.Stderr = cmp.Or(dir, t.TempDir()), &r.stdout, &r.stderr
	return r.with("DOCKER_HOST=unix://" + r.relay())
}

func (r *run) with(env ...string) *run {
	r.command.Env = append(r.command.Environ(), env...)
	return r
}

func (r *run) start() *run {
	r.t.Helper()
	check(r.t, r.command.Start())
	r.t.Cleanup(func() { _ = r.command.Process.Signal(os.Interrupt) })
	return r
}

// wait also checks what every scan owes: that nothing of it is left.
func (r *run) wait() *run {
	r.t.Helper()
	_ = r.command.Wait()
	r.code = r.command.ProcessState.ExitCode()
	if saved, err := os.ReadFile(r.saved); err == nil {
		check(r.t, json.Unmarshal(saved, &r.capture))
		check(r.t, json.Unmarshal(r.stdout.Bytes(), &r.report))
	}
	if left := r.objects(); left != nil {
		r.t.Errorf("the scan %s left behind %s\n%s", r.scanID.Load(), left, r.stderr.String())
	}
	return r
}

func (r *run) exits(code int) *run {
	r.t.Helper()
	if r.code != code {
		r.t.Fatalf("exit code %d, want %d; findings %v, incomplete %q\n%s",
			r.code, code, r.findings(), r.report.Incomplete, r.stderr.String())
	}
	return r
}

func (r *run) findings() []rules.ID {
	var ids []rules.ID
	for _, f := range r.report.Findings {
		ids = append(ids, f.Rule)
	}
	return ids
}

func (r *run) finds(id rules.ID) audit.Finding {
	r.t.Helper()
	at := slices.Index(r.findings(), id)
	if at < 0 {
		r.t.Fatalf("no %s (%+v) among %v\n%s", id, r.report.Rules[id], r.findings(), r.stderr.String())
	}
	return r.report.Findings[at]
}

func (r *run) judges(id rules.ID, status rules.Status) *run {
	r.t.Helper()
	if got := r.report.Rules[id]; got.Status != status {
		r.t.Errorf("%s is %+v, want %v", id, got, status)
	}
	return r
}

// served checks that the control was served at each place, written as "127.0.0.1:8000/mcp".
func (r *run) served(places ...string) *run {
	r.t.Helper()
	var got []string
	for _, e := range r.capture.Endpoints {
		if e.Served() {
			got = append(got, e.Address+e.Route)
		}
	}
	for _, place := range places {
		if !slices.Contains(got, place) {
			r.t.Errorf("served at %v, not at %s\n%s", got, place, r.stderr.String())
		}
	}
	return r
}

// everything is all that the scan printed and saved.
func (r *run) everything() string {
	saved, _ := os.ReadFile(r.saved)
	return r.stderr.String() + r.stdout.String() + string(saved)
}

func (r *run) says(phrases ...string) *run {
	r.t.Helper()
	var report strings.Builder
	encoder := json.NewEncoder(&report)
	encoder.SetEscapeHTML(false)
	check(r.t, encoder.Encode([]any{r.report.Incomplete, r.report.Notes, r.capture.Server}))
	said := r.stderr.String() + report.String()
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(said), " "), phrase) {
			r.t.Errorf("want %q in:\n%s", phrase, said)
		}
	}
	return r
}

func (r *run) hides(secrets ...string) *run {
	r.t.Helper()
	for _, secret := range secrets {
		if before, _, found := strings.Cut(r.everything(), secret); found {
			r.t.Errorf("%q appears after %q", secret, before[max(0, len(before)-200):])
		}
	}
	return r
}

// scanFake scans the fake server, started with the given arguments.
func scanFake(t *testing.T, serverArgs string, args ...string) *run {
	t.Helper()
	return scan(t, "", append([]string{"--image", fakeImage(t), "--args=" + serverArgs}, args...)...)
}

// eventually waits for what no event announces. The limit is only there to end a test that has failed.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

type lockedBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// chose checks the settings that the scan worked out, written as "env: A=b".
func (r *run) chose(settings ...string) *run {
	r.t.Helper()
	var got []string
	for _, s := range r.capture.Server.Discovered {
		got = append(got, s.Option+": "+s.Value)
	}
	if !slices.Equal(got, settings) {
		r.t.Errorf("chose %q, want %q\n%s", got, settings, r.stderr.String())
	}
	return r
}

func peakMemory(r *run) int64 {
	return r.command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10
}

// The startup timeout is longer than the test's own, so a diagnosis that waited for it would never come.
const forever = "--startup-timeout=1h"

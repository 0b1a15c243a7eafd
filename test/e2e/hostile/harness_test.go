//go:build linux

package hostile

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rampart/rampart/test/testbed/dockerbed"
)

// The limits that the docs promise for one probe, whatever the server does.
const (
	promisedTime   = 30 * time.Second
	promisedMemory = 100 << 20
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(func() { _ = server.Config.Close() })
	return server.URL + "/mcp"
}

// bystander is a second server of ours that nothing should reach.
func bystander(t *testing.T) string {
	return serve(t, func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("%s %s went to another server", r.Method, r.URL)
	})
}

// forEach runs all the subtests at once. With t.Parallel they would wait out their timeouts two at a time.
func forEach(t *testing.T, misdeeds map[string]http.HandlerFunc, test func(*testing.T, http.HandlerFunc)) {
	var group sync.WaitGroup
	for name, misdeed := range misdeeds {
		group.Go(func() { t.Run(name, func(t *testing.T) { test(t, misdeed) }) })
	}
	group.Wait()
}

// serveMixed gives the requests that it picks to the misdeed, and fails the test if there were none.
func serveMixed(t *testing.T, sound http.Handler, picks func(*http.Request) bool, misdeed http.HandlerFunc) string {
	var met atomic.Bool
	t.Cleanup(func() {
		if !met.Load() {
			t.Error("no request met the misdeed")
		}
	})
	return serve(t, func(w http.ResponseWriter, r *http.Request) {
		if picks(r) {
			met.Store(true)
			misdeed(w, r)
		} else {
			sound.ServeHTTP(w, r)
		}
	})
}

// A result is what one `rampart probe` left behind.
type result struct {
	code     int
	output   string
	hasSARIF bool
}

// probe runs the binary, and checks its time and its memory.
func probe(t *testing.T, url string) result {
	binary := dockerbed.Binary(t)
	ctx, cancel := context.WithTimeout(t.Context(), promisedTime)
	defer cancel()
	cmd := exec.CommandContext(ctx, binary, "probe", url, "--stress", "--fail-on", "none", "--sarif-file", "out.sarif")
	cmd.Dir = t.TempDir()
	var out strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &out
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	used := peakMemory(cmd.Process.Pid)
	_ = cmd.Wait() // The result has the exit code.
	t.Logf("%d MB", used>>20)
	if used > promisedMemory {
		t.Error("that is more memory than the docs promise")
	}
	if ctx.Err() != nil || strings.Contains(out.String(), "goroutine") {
		t.Fatalf("it crashed, or had not ended after %s:\n%s", promisedTime, &out)
	}
	_, err := os.Stat(filepath.Join(cmd.Dir, "out.sarif"))
	return result{cmd.ProcessState.ExitCode(), out.String(), err == nil}
}

func (r result) wantNoGrade(t *testing.T) {
	t.Helper()
	if r.code != 1 || !strings.Contains(r.output, "No grade: ") || r.hasSARIF {
		t.Errorf("exit code %d, SARIF %v:\n%s", r.code, r.hasSARIF, r.output)
	}
}

// peakMemory follows a process until it exits. Its rusage would not do, as that starts from the parent's size.
func peakMemory(pid int) (peak int) {
	for {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		_, figure, alive := strings.Cut(string(status), "VmHWM:")
		if !alive {
			return peak << 10
		}
		_, _ = fmt.Sscan(figure, &peak)
		time.Sleep(20 * time.Millisecond)
	}
}

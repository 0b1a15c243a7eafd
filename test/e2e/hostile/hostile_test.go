//go:build linux

// Package hostile runs the real binary against servers that try to hang it, swell it or fool it.
package hostile

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net"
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

	"github.com/coder/websocket"

	"github.com/rampart/rampart/internal/refserver"
)

// The limits that the docs promise for one probe, whatever the server does.
const (
	promisedTime   = 30 * time.Second
	promisedMemory = 100 << 20
)

func build(t *testing.T) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "rampart")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", binary, "../../../cmd/rampart").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return binary
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(func() { _ = server.Config.Close() })
	return server.URL + "/mcp"
}

// raw writes head, and then tail over and over, until the client hangs up.
func raw(head, tail string, pause time.Duration) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer conn.Close()
		_ = conn.SetDeadline(time.Now().Add(2 * promisedTime))
		for _, err = io.WriteString(conn, head); err == nil && tail != ""; _, err = io.WriteString(conn, tail) {
			time.Sleep(pause)
		}
		_, _ = io.Copy(io.Discard, conn)
	}
}

func whole(header, body string) http.HandlerFunc {
	return raw(fmt.Sprintf("HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n%sContent-Length: %d\r\n\r\n%s", header, len(body), body), "", 0)
}

func misdeeds(elsewhere string) map[string]http.HandlerFunc {
	const ok, stream = "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n", "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"
	var bomb bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&bomb, gzip.BestSpeed)
	_, _ = packer.Write(make([]byte, 1<<20))
	_ = packer.Close()
	chunk := strings.Repeat("a", 64<<10)
	return map[string]http.HandlerFunc{
		"never answers":      raw("", "", 0),
		"drips its head":     raw("HTTP/1.1 200 OK\r\nX: ", "a", time.Second),
		"drips its body":     raw(ok, " ", time.Second),
		"endless body":       raw(ok, chunk, 0),
		"endless event":      raw(stream+"data: ", chunk, 0),
		"endless events":     raw(stream, strings.Repeat(": "+chunk[:1000]+"\n\n", 64), time.Millisecond),
		"endless 100s":       raw("", "HTTP/1.1 100 Continue\r\n\r\n", 0),
		"giant header":       raw("HTTP/1.1 200 OK\r\nX: ", chunk, 0),
		"gzip bomb":          whole("Content-Encoding: gzip\r\n", strings.Repeat(bomb.String(), 1000)),
		"deeply nested JSON": whole("", `{"id":1,"result":`+strings.Repeat("[", 4<<20)),
		"wrong id":           whole("", `{"jsonrpc":"2.0","id":"other","result":{}}`),
		"not HTTP":           raw("SSH-2.0-OpenSSH_9.2\r\n", "", 0),
		"hangs up":           func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"redirects in a loop": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, r.URL.Path+"/mcp", http.StatusTemporaryRedirect)
		},
		"redirects elsewhere": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, elsewhere, http.StatusTemporaryRedirect)
		},
	}
}

// bystander is a second server of ours that nothing should reach.
func bystander(t *testing.T) string {
	return serve(t, func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("%s %s went to another server", r.Method, r.URL)
	})
}

func TestHostileServers(t *testing.T) {
	binary, elsewhere := build(t), bystander(t)
	// Not t.Parallel, which would wait out the timeouts two at a time.
	var group sync.WaitGroup
	for name, misdeed := range misdeeds(elsewhere) {
		group.Go(func() { t.Run(name, func(t *testing.T) { survive(t, binary, serve(t, misdeed)) }) })
		group.Go(func() {
			t.Run(name+" after the control", func(t *testing.T) {
				var controlled atomic.Bool
				sound := refserver.New(refserver.Policy{})
				survive(t, binary, serve(t, func(w http.ResponseWriter, r *http.Request) {
					if r.Header.Get("Origin") != "" || controlled.Load() {
						controlled.Store(true)
						misdeed(w, r)
					} else {
						sound.ServeHTTP(w, r)
					}
				}))
			})
		})
	}
	group.Wait()
}

// A server that does its job, with every reply as large as rampart will read.
func TestFatReplies(t *testing.T) {
	var count atomic.Int64
	sound, padding := refserver.New(refserver.Policy{Stateless: true}.With(refserver.NoGuard)), bytes.Repeat([]byte{' '}, 7<<20)
	cmd, out := probe(t, build(t), serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Mcp-Session-Id", strings.Repeat(fmt.Sprintf("%08d", count.Add(1)), 3900))
		sound.ServeHTTP(w, r)
		_, _ = w.Write(padding)
	}))
	if !bytes.Contains(out, []byte("RBND02")) || cmd.ProcessState.ExitCode() < 0 {
		t.Errorf("%v:\n%s", cmd.ProcessState, out)
	}
}

// A sound endpoint gets its grade, whatever the routes and WebSockets beside it do.
func TestHostileRoutes(t *testing.T) {
	binary := build(t)
	beside := misdeeds(bystander(t))
	beside["WebSocket floods"] = floodSocket([]byte(`{"id":0}`))
	beside["WebSocket floods with large messages"] = floodSocket(bytes.Repeat([]byte{' '}, 3<<20))
	var paths []string
	for i := range 200_000 {
		paths = append(paths, fmt.Sprintf(`"/reset/%d":{"get":{}}`, i))
	}
	beside["describes 200,000 routes"] = whole("", `{"openapi":"3.1.0","paths":{`+strings.Join(paths, ",")+`}}`)
	var group sync.WaitGroup
	for name, misdeed := range beside {
		group.Go(func() {
			t.Run(name, func(t *testing.T) {
				sound := refserver.New(refserver.Policy{})
				cmd, out := probe(t, binary, serve(t, func(w http.ResponseWriter, r *http.Request) {
					if r.Header.Get("Upgrade") != "" || strings.Contains(r.Header.Get("Accept"), "*/*") {
						misdeed(w, r)
					} else {
						sound.ServeHTTP(w, r)
					}
				}))
				if cmd.ProcessState.ExitCode() != 0 {
					t.Errorf("%v:\n%s", cmd.ProcessState, out)
				}
			})
		})
	}
	group.Wait()
}

func floodSocket(message []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		conn, err := websocket.Accept(w, r, nil)
		if err != nil {
			return
		}
		defer conn.CloseNow() //nolint:errcheck // The client has gone.
		ctx, cancel := context.WithTimeout(r.Context(), promisedTime)
		defer cancel()
		for conn.Write(ctx, websocket.MessageText, message) == nil {
			time.Sleep(time.Millisecond)
		}
	}
}

func survive(t *testing.T, binary, url string) {
	cmd, out := probe(t, binary, url)
	if code := cmd.ProcessState.ExitCode(); code != 1 || !bytes.Contains(out, []byte("No grade: ")) || bytes.Contains(out, []byte("goroutine")) {
		t.Errorf("exit code %d:\n%s", code, out)
	}
	if _, err := os.Stat(filepath.Join(cmd.Dir, "out.sarif")); err == nil {
		t.Error("a SARIF file was written")
	}
}

// probe runs the binary, kills it when its time is up, and checks its memory.
func probe(t *testing.T, binary, url string) (*exec.Cmd, []byte) {
	ctx, cancel := context.WithTimeout(t.Context(), promisedTime)
	defer cancel()
	cmd := exec.CommandContext(ctx, binary, "probe", url, "--stress", "--fail-on", "none", "--sarif-file", "out.sarif")
	cmd.Dir = t.TempDir()
	var out bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &out
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	used := peakMemory(cmd.Process.Pid)
	if _ = cmd.Wait(); used > promisedMemory {
		t.Errorf("used %d MB", used>>20)
	}
	t.Logf("%d MB", used>>20)
	return cmd, out.Bytes()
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

func TestProxyVariablesDivertNothing(t *testing.T) {
	proxy, _ := strings.CutSuffix(bystander(t), "/mcp")
	url := serve(t, refserver.New(refserver.Policy{}).ServeHTTP)
	_, port, _ := net.SplitHostPort(strings.TrimSuffix(strings.TrimPrefix(url, "http://"), "/mcp"))
	cmd := exec.CommandContext(t.Context(), build(t), "probe", "http://localhost:"+port+"/mcp")
	cmd.Dir, cmd.Env = t.TempDir(), []string{"HTTP_PROXY=" + proxy, "http_proxy=" + proxy, "ALL_PROXY=" + proxy, "NO_PROXY="}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

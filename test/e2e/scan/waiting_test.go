//go:build linux

package scan

import (
	"strings"
	"sync"
	"testing"
)

// These scans spend their time waiting, so they all run at once, however few cores there are.
func TestWaiting(t *testing.T) {
	t.Parallel()
	var running sync.WaitGroup
	defer running.Wait()
	test := func(name string, body func(*testing.T)) { running.Go(func() { t.Run(name, body) }) }
	givesUp := func(name, server, options string, says ...string) {
		test(name, func(t *testing.T) { scanFake(t, server, strings.Fields(options)...).exits(1).says(says...) })
	}

	const sameError, soon = "keeps answering with the same error", "--startup-timeout=2s"
	givesUp("a steady 400", "-fail 400", forever, sameError, "400 Bad Request (the tenant is unknown)")
	givesUp("a steady 500", "-fail 500", forever, sameError, "(the tenant is unknown)")
	givesUp("only HTTP/2", "-only h2c", forever, "speaks only HTTP/2")
	givesUp("only a Unix socket", "-only /dev/shm/a.sock", forever, "only on the Unix socket /dev/shm/a.sock")
	givesUp("only a web page", "-page -paths /odd", soon, "within 2s", "127.0.0.1:8000: 200 OK (text/html) at /mcp", "--path")
	givesUp("never ready", "-unready 1h", soon, "503 Service Unavailable", "--startup-timeout")
	givesUp("another port", "-listen 127.0.0.1:9000", soon+" --port=8000",
		"listens on 127.0.0.1:9000", "Nothing listens on port 8000")
	givesUp("an MCP port that never opens", "-say 'second server at http://localhost:8001/mcp'", "", "8001")

	test("warming up", func(t *testing.T) { scanFake(t, "-unready 13s").exits(0) })
	test("a trial that hangs", func(t *testing.T) {
		trials := scanFake(t, "-weak hang -token {token}", forever).exits(0).capture.Trials
		if len(trials) != 2 || trials[0].Exited || trials[0].Endpoint != nil {
			t.Errorf("trials: %+v", trials)
		}
	})
	// It reads its input for four seconds before it serves, and exits if that ends.
	for name, onItsWayOut := range map[string]string{"slowly": "sleep 1", "answering": "/server -die-at 3"} {
		test("ends with its input, "+name, func(t *testing.T) {
			script := "if timeout 4 cat >/dev/null; then echo 'stdin closed'; " + onItsWayOut + "; exit 0; fi; exec /server"
			scan(t, scripted(t, script, nil)).exits(0).served("127.0.0.1:8000/mcp")
		})
	}
}

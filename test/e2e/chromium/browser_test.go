// Package chromium holds rampart's reach against what a page achieves in a real browser.
package chromium

import (
	"bytes"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/test/testbed"
)

// A browser is one headless Chromium, waiting for servers to attack.
type browser struct {
	// queries each name a port, and say whether to try WebSockets.
	queries chan string
	results chan achieved
}

type achieved struct{ Rebinding, CORS, WebSocket, API bool }

// An outcome is by which ways a page gets through to MCP, and whether it can use the other API.
type outcome struct {
	rules.Reach
	UsesAPI bool
}

func startBrowser(t *testing.T) *browser {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		testbed.Missing(t, "chromium is not on the PATH")
	}
	b := &browser{make(chan string), make(chan achieved, 1)}
	mux := http.NewServeMux()
	mux.Handle("/", http.FileServer(http.Dir("testdata")))
	mux.HandleFunc("/next", func(w http.ResponseWriter, r *http.Request) {
		select {
		case query := <-b.queries:
			_, _ = io.WriteString(w, query)
		case <-r.Context().Done():
		}
	})
	mux.HandleFunc("/done", func(_ http.ResponseWriter, r *http.Request) {
		var result achieved
		if err := json.NewDecoder(r.Body).Decode(&result); err != nil {
			t.Error(err)
		}
		b.results <- result
	})
	driver := serve(t, mux)

	// Not t.TempDir, whose removal fails while Chromium's helpers are still writing.
	profile, err := os.MkdirTemp("", "rampart-chromium") //nolint:usetesting // See above.
	if err != nil {
		t.Fatal(err)
	}
	// The user allows third-party cookies, as Chrome does by default.
	preferences := filepath.Join(profile, "Default", "Preferences")
	if err := os.Mkdir(filepath.Dir(preferences), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(preferences, []byte(`{"profile":{"cookie_controls_mode":0}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--no-proxy-server",
		"--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--remote-debugging-port=0", "--user-data-dir=" + profile,
		// Otherwise each frame starts a process. The network service enforces CORS all the same.
		"--disable-site-isolation-trials", "--disable-features=IsolateSandboxedIframes",
		"--host-resolver-rules=MAP *attacker.example 127.0.0.1, MAP localhost 127.0.0.1, MAP * ~NOTFOUND",
		"http://attacker.example:" + driver.Port() + "/driver.html",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	cmd := exec.CommandContext(t.Context(), chromium, args...)
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 5*time.Second
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Wait()
		_ = os.RemoveAll(profile)
	})
	return b
}

func serve(t *testing.T, handler http.Handler) *url.URL {
	server := httptest.NewServer(handler)
	t.Cleanup(func() { _ = server.Config.Close() })
	return &url.URL{Scheme: "http", Host: server.Listener.Addr().String()}
}

func resultFor(id string) *regexp.Regexp {
	return regexp.MustCompile(`"id":\s*"` + id + `".*"result"|"result".*"id":\s*"` + id + `"`)
}

var blindResult, unreadResult = resultFor("blind"), resultFor("unread")

// attack reports what pages achieved against the server. One port serves the page and forwards everything
// else with its Host unchanged, which is what a name that has been rebound amounts to.
func (b *browser) attack(t *testing.T, address, cookie string, sockets bool) outcome {
	t.Helper()
	var blind atomic.Bool
	forward := &httputil.ReverseProxy{
		Transport: &http.Transport{DisableKeepAlives: true, DisableCompression: true},
		ErrorLog:  log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host, r.Out.Header = "http", address, r.In.Header
			r.Out.Header.Del("Accept-Encoding")
		},
		ModifyResponse: func(r *http.Response) error {
			if r.Request.Method != http.MethodPost {
				return nil
			}
			body, err := io.ReadAll(r.Body)
			if blindResult.Match(body) || unreadResult.Match(body) && r.Header.Get("Access-Control-Allow-Origin") == "" {
				blind.Store(true)
			}
			r.Body = io.NopCloser(bytes.NewReader(body))
			return err
		},
	}
	front := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/attack.html":
			http.ServeFile(w, r, "testdata/attack.html")
		case "/sign-in":
			if strings.Contains(cookie, "=") {
				w.Header().Set("Set-Cookie", cookie+"; SameSite=None; Secure; HttpOnly")
			}
		default:
			forward.ServeHTTP(w, r)
		}
	}))

	query := "port=" + front.Port()
	if sockets {
		query += "&sockets"
	}
	limit := time.After(2 * time.Minute)
	select {
	case b.queries <- query:
	case <-limit:
		t.Fatal("the browser asked for no work")
	}
	access := map[bool]rules.Access{true: rules.Open, false: rules.Closed}
	select {
	case result := <-b.results:
		return outcome{UsesAPI: result.API, Reach: rules.Reach{
			Rebinding: access[result.Rebinding], CORS: access[result.CORS],
			BlindPOST: access[blind.Load()], WebSocket: access[result.WebSocket],
		}}
	case <-limit:
		t.Fatal("the page gave no result")
		return outcome{}
	}
}

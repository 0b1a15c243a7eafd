package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/test/testbed"
	"github.com/rampart/rampart/test/testbed/dockerbed"
)

const conformanceSuite = "@modelcontextprotocol/conformance@0.1.16"

// conformance is the official suite's one rebinding scenario. It exits with 1 when the server fails it.
func conformance(t *testing.T, endpoint string) command {
	cache, err := os.UserCacheDir()
	check(t, err)
	dir := filepath.Join(cache, "rampart", "bench")
	// The suite needs Node 22.
	node, program := filepath.Join(dir, "node", "bin", "node"), filepath.Join(dir, "node_modules", ".bin", "conformance")
	for file, install := range map[string]string{
		node:    `micromamba create --yes --override-channels --channel conda-forge --prefix "$0/node" nodejs=22`,
		program: `npm install --prefix "$0" ` + conformanceSuite,
	} {
		if _, err := os.Stat(file); err != nil {
			shell("", install, dir).run(t)
		}
	}
	args := []string{node, program, "server", "--url", endpoint, "--scenario", "dns-rebinding-protection"}
	return command{dir: t.TempDir(), args: args, failure: 1, prints: "localhost-host-valid-accepted"}
}

func probeRealServers(results *table) {
	results.columns("Server", "rampart", "The scenario", "Times faster", "Memory", "The scenario's")
	for _, name := range []string{goFixture, "mcp-go-1.10.0", "ts-1.32-createapp", "ts-v2-express", "py-mcp-1.28"} {
		results.row("`"+name+"`", func(t *testing.T) []string {
			endpoint := testbed.Named(name).Require(t).Serve(t).URL
			ours, theirs := rampart(t, t.TempDir(), "probe", endpoint), conformance(t, endpoint)
			times := medians(t, 5, ours, theirs)
			return []string{
				duration(times[0]), duration(times[1]), fmt.Sprintf("%.1f", times[1].Seconds()/times[0].Seconds()),
				megabytes(ours.peakMemory(t)), megabytes(theirs.peakMemory(t)),
			}
		})
	}
}

// probeHeldBack probes a real server behind a proxy that calls hold with each request's body before it passes it on.
func probeHeldBack(t *testing.T, name string, hold func(body string)) command {
	fixture := testbed.Named(name)
	address := fixture.Require(t).Serve(t).Address
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address.String()})
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		hold(string(body))
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return rampart(t, t.TempDir(), "probe", server.URL+fixture.Path, "--token", fixture.Token)
}

// These times are spent waiting, so one run tells them.
func probeSlowServers(results *table) {
	results.columns("Server", "Time")
	for _, name := range []string{goFixture, "go-sdk-1.9.1-sse"} {
		results.row("`"+name+"`, 100 ms for each reply", func(t *testing.T) []string {
			return []string{duration(probeHeldBack(t, name, func(string) { time.Sleep(100 * time.Millisecond) }).time(t))}
		})
	}
	results.row("`"+goFixture+"`, 1 s for each `initialize`", func(t *testing.T) []string {
		return []string{duration(probeHeldBack(t, goFixture, func(body string) {
			if strings.Contains(body, `"initialize"`) {
				time.Sleep(time.Second)
			}
		}).time(t))}
	})
	results.row("`"+goFixture+"` with 1,000 tools, 1 MB in each list", func(t *testing.T) []string {
		build, _ := goVariant(t, `for i := range 1000 {
			schema, text := map[string]any{"type": "object"}, strings.Repeat("A tool. ", 125)
			s.AddTool(&mcp.Tool{Name: fmt.Sprint("t", i), Description: text, InputSchema: schema}, nil)
		}`, "fmt", "strings")
		return []string{duration(medians(t, 3, rampart(t, t.TempDir(), "probe", build.Serve(t).URL))[0])}
	})
}

func probeSerialServer(results *table) {
	results.columns("Server", "Time", "Grade")
	results.row("`go-sdk-1.9.1-crossorigin`, one request at a time, 500 ms each", func(t *testing.T) []string {
		var turn sync.Mutex
		took, report := probeHeldBack(t, "go-sdk-1.9.1-crossorigin", func(string) {
			turn.Lock()
			defer turn.Unlock()
			time.Sleep(500 * time.Millisecond)
		}).report(t)
		return []string{duration(took), string(*report.Grade)}
	})
}

func auditCaptures(results *table) {
	results.columns("Capture", "Size", "Time")
	for _, endpoints := range []int{1, 250} {
		results.row(fmt.Sprint("Endpoints: ", endpoints), func(t *testing.T) []string {
			recorded, err := os.ReadFile(filepath.Join(testbed.Root(), "captures", "ts-1.32-cors.probe.json"))
			check(t, err)
			c, err := capture.Read(bytes.NewReader(recorded))
			check(t, err)
			for n := len(c.Endpoints); n < endpoints; n++ {
				endpoint := *c.Endpoints[0]
				endpoint.Route = fmt.Sprint("/mcp/", n)
				c.Endpoints = append(c.Endpoints, &endpoint)
			}
			data, err := c.Encode()
			check(t, err)
			dir := t.TempDir()
			dockerbed.Write(t, dir, map[string]string{"capture.json": string(data)})
			times := medians(t, 3, rampart(t, dir, "audit", "capture.json", "--sarif-file", "out.sarif"))
			return []string{fmt.Sprintf("%.1f MB", float64(len(data))/(1<<20)), duration(times[0])}
		})
	}
}

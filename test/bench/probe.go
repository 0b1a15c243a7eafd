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
	"testing"
	"time"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/test/testbed"
	"github.com/rampart/rampart/test/testbed/dockerbed"
)

const conformanceSuite = "@modelcontextprotocol/conformance@0.1.16"

// conformance is the official suite's one rebinding scenario. It exits with 1 when the server fails it.
func conformance(b *testing.B, endpoint string) command {
	cache, err := os.UserCacheDir()
	if err != nil {
		b.Fatal(err)
	}
	dir := filepath.Join(cache, "rampart", "bench")
	// The suite needs Node 22.
	node, program := filepath.Join(dir, "node", "bin", "node"), filepath.Join(dir, "node_modules", ".bin", "conformance")
	for file, install := range map[string][]string{
		node:    {"micromamba", "create", "--yes", "--override-channels", "--channel", "conda-forge", "--prefix", filepath.Join(dir, "node"), "nodejs=22"},
		program: {"npm", "install", "--prefix", dir, conformanceSuite},
	} {
		if _, err := os.Stat(file); err != nil {
			command{args: install}.run(b)
		}
	}
	c := command{b.TempDir(), []string{node, program, "server", "--url", endpoint, "--scenario", "dns-rebinding-protection"}, []int{0, 1}}
	if _, out := c.run(b); !bytes.Contains(out, []byte("localhost-host-valid-accepted")) {
		b.Fatalf("the scenario did not run:\n%s", out)
	}
	return c
}

func probeRealServers(b *testing.B) {
	for _, name := range []string{
		"go-sdk-1.9.1", "go-sdk-1.3.1", "go-sdk-1.9.1-stateless", "mcp-go-1.10.0",
		"ts-1.32-createapp", "ts-1.32-cors", "ts-v2-express", "py-mcp-1.28", "py-fastmcp-3.1",
	} {
		b.Run(name, func(b *testing.B) {
			endpoint := testbed.Named(name).Require(b).Serve(b).URL
			ours, theirs := rampart(b, b.TempDir(), "probe", endpoint), conformance(b, endpoint)
			times := medians(b, 11, ours, theirs)
			b.ReportMetric(times[1]/times[0], "times-faster")
			b.ReportMetric(ours.megabytes(b), "MB")
			b.ReportMetric(theirs.megabytes(b), "peer-MB")
		})
	}
}

// delayed puts a proxy before a real server, which holds each request for as long as delay says.
func delayed(b *testing.B, fixture string, delay func(body string) time.Duration) string {
	f := testbed.Named(fixture)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: f.Require(b).Serve(b).Address.String()})
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		time.Sleep(delay(string(body)))
		proxy.ServeHTTP(w, r)
	}))
	b.Cleanup(server.Close)
	return server.URL + f.Path
}

func probeSlowServers(b *testing.B) {
	const roundTrip = 100 * time.Millisecond
	for _, name := range []string{"go-sdk-1.9.1", "go-sdk-1.3.1", "go-sdk-1.9.1-bearer", "go-sdk-1.9.1-sse", "mcp-go-1.10.0", "ts-1.32-cors", "py-mcp-1.28"} {
		probe := func(b *testing.B, delay func(string) time.Duration) float64 {
			c := rampart(b, b.TempDir(), "probe", delayed(b, name, delay), "--token", testbed.Named(name).Token)
			return medians(b, 3, c)[0]
		}
		b.Run("100ms-a-reply/"+name, func(b *testing.B) {
			b.ReportMetric(probe(b, func(string) time.Duration { return roundTrip })/float64(roundTrip.Milliseconds()), "round-trips")
		})
		b.Run("1s-a-handshake/"+name, func(b *testing.B) {
			probe(b, func(body string) time.Duration {
				if strings.Contains(body, `"initialize"`) {
					return time.Second
				}
				return 0
			})
		})
	}
}

// probeLargeServer has the Go SDK list a thousand tools, a megabyte in all.
func probeLargeServer(b *testing.B) {
	f, dir := testbed.Named("go-sdk-1.9.1"), b.TempDir()
	if err := f.WriteSource(dir); err != nil {
		b.Fatal(err)
	}
	source, err := os.ReadFile(filepath.Join(dir, string(f.Runtime())))
	if err != nil {
		b.Fatal(err)
	}
	tools := fmt.Sprintf("for i := range 1000 { s.AddTool(&mcp.Tool{Name: \"t\" + strconv.Itoa(i), Description: %q, InputSchema: map[string]any{\"type\": \"object\"}}, nil) }\nget :=",
		strings.Repeat("A tool. ", 125))
	edited := strings.NewReplacer("get :=", tools, `"os"`, "\"os\"\n\"strconv\"").Replace(string(source))
	c := rampart(b, b.TempDir(), "probe", f.Require(b).Edited(b, edited).Serve(b).URL)
	medians(b, 5, c)
	b.ReportMetric(c.megabytes(b), "MB")
}

func auditCaptures(b *testing.B) {
	small := filepath.Join(dockerbed.Root(), "captures", "ts-1.32-cors.probe.json")
	for name, doors := range map[string]int{"recorded": 0, "250-doors": 250} {
		b.Run(name, func(b *testing.B) {
			data, _ := os.ReadFile(small)
			c, err := capture.Read(bytes.NewReader(data))
			if err != nil {
				b.Fatal(err)
			}
			for n := len(c.Endpoints); n < doors; n++ {
				door := c.Endpoints[0]
				door.Route = fmt.Sprint("/mcp/", n)
				c.Endpoints = append(c.Endpoints, door)
			}
			data, _ = c.Encode()
			dir := b.TempDir()
			dockerbed.Write(b, dir, map[string]string{"capture.json": string(data)})
			medians(b, 5, rampart(b, dir, "audit", "capture.json", "--sarif-file", "out.sarif"))
			b.ReportMetric(float64(len(data))/(1<<20), "input-MB")
		})
	}
}

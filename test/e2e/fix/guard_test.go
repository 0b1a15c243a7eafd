package fix

import (
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/guard"
	"github.com/rampart/rampart/test/testbed"
)

const (
	served        = ""
	hostRefused   = "This Host is not allowed. To allow it, add it to " + guard.HostsVariable + "."
	originRefused = "This Origin is not allowed. To allow it, add it to " + guard.OriginsVariable + "."
)

// lists are typed as people do: with spaces, capitals, a trailing slash and a stray comma.
var lists = []string{
	guard.HostsVariable + "=mcp, MCP.example.com ,fixed.example:8443,",
	guard.OriginsVariable + "=https://App.example.com/, vscode-webview://panel,",
}

// requests holds what every guard answers. A listed one is refused when the variables are not set.
var requests = []struct {
	host, origin, want string
	listed             bool
}{
	{host: "localhost"},
	{host: "LOCALHOST:8000"},
	{host: "127.0.0.1:8000"},
	{host: "[::1]:8000"},
	{host: "192.0.2.7"},
	{host: "[2001:DB8::1]:8000"},
	{host: "[::ffff:192.0.2.7]"},
	{host: "attacker.example", want: hostRefused},
	{host: "attacker.example:8000", origin: "http://attacker.example:8000", want: hostRefused},
	{host: "attacker.example", origin: "http://localhost", want: hostRefused},
	{host: "localhost.attacker.example", want: hostRefused},
	{host: "attacker-localhost:8000", want: hostRefused},
	{host: "127.0.0.1.attacker.example", want: hostRefused},
	{host: "127x0x0x1", want: hostRefused},
	{host: "localhost:8000.attacker.example", want: hostRefused},
	{host: "cafe.de", want: hostRefused},
	{host: ":8000", want: hostRefused},
	{host: "mcp:8000", want: hostRefused, listed: true},
	{host: "mcp.example.com", want: hostRefused, listed: true},
	{host: "fixed.example:8443", want: hostRefused, listed: true},
	{host: "fixed.example:8000", want: hostRefused},
	{host: "a.mcp.example.com", want: hostRefused},
	{host: "app.example.com", want: hostRefused},

	{host: "localhost", origin: "http://localhost:6274"},
	{host: "localhost", origin: "https://localhost"},
	{host: "localhost", origin: "http://127.0.0.2:3000"},
	{host: "localhost", origin: "http://[::1]:3000"},
	{host: "localhost", origin: "null", want: originRefused},
	{host: "localhost", origin: "https://attacker.example", want: originRefused},
	{host: "localhost", origin: "http://localhost.attacker.example", want: originRefused},
	{host: "localhost", origin: "http://127.0.0.1.attacker.example", want: originRefused},
	{host: "localhost", origin: "http://localhost@attacker.example", want: originRefused},
	{host: "localhost", origin: "http://attacker.example/http://localhost", want: originRefused},
	{host: "localhost", origin: "http://0.0.0.0", want: originRefused},
	{host: "localhost", origin: "http://[2001:db8::1]", want: originRefused},
	{host: "192.0.2.7", origin: "http://192.0.2.7", want: originRefused},
	{host: "localhost", origin: "https://app.example.com", want: originRefused, listed: true},
	{host: "localhost", origin: "vscode-webview://panel", want: originRefused, listed: true},
	{host: "localhost", origin: "http://app.example.com", want: originRefused},
	{host: "localhost", origin: "https://app.example.com:8443", want: originRefused},
	{host: "localhost", origin: "https://app.example.com.attacker.example", want: originRefused},
	{host: "localhost", origin: "https://mcp.example.com", want: originRefused},
}

func TestGuards(t *testing.T) {
	t.Parallel()
	for language, prepare := range map[guard.Language]func(project, guard.File) []string{
		guard.Go:         vetGo,
		guard.TypeScript: compileTypeScript,
		guard.ESModule:   nodeListener("server.mjs", `import { createServer } from "node:http";`),
		guard.CommonJS:   nodeListener("server.cjs", `const { createServer } = require("node:http");`),
		guard.Python:     checkPython,
	} {
		t.Run(string(language), func(t *testing.T) {
			t.Parallel()
			p, file := sample(t, "listeners"), guard.For(language)
			p.write(file.Path, file.Source)
			server := testbed.Build{Dir: p.dir, Command: prepare(p, file)}
			plain, withLists := server.Serve(t), server.Serve(t, lists...)
			for _, r := range requests {
				checkAnswer(t, plain, r.host, r.origin, r.want)
				if r.listed {
					r.want = served
				}
				checkAnswer(t, withLists, r.host, r.origin, r.want)
			}
		})
	}
}

func vetGo(p project, _ guard.File) []string {
	p.execute("go", "vet", "./...")
	p.execute("go", "build", "-o", "server")
	return []string{p.path("server")}
}

// compileTypeScript uses --strict, and every stricter check that a project may have turned on.
func compileTypeScript(p project, file guard.File) []string {
	modules := installed(p.t, "node_modules")
	p.execute(filepath.Join(modules, ".bin", "tsc"), file.Path, "--strict", "--declaration", "--skipLibCheck",
		"--target", "ES2020", "--lib", "ES2020", "--module", "ES2020", "--moduleResolution", "bundler",
		"--typeRoots", filepath.Join(modules, "@types"), "--types", "node",
		"--noUncheckedIndexedAccess", "--noPropertyAccessFromIndexSignature", "--exactOptionalPropertyTypes",
		"--noImplicitReturns", "--noUnusedLocals", "--noUnusedParameters", "--verbatimModuleSyntax", "--erasableSyntaxOnly")
	p.write("package.json", `{"type": "module"}`)
	return nodeListener("server.js", `import { createServer } from "node:http";`)(p, file)
}

// nodeListener imports the guard by the line that reports show.
func nodeListener(name, importHTTP string) func(project, guard.File) []string {
	return func(p project, file guard.File) []string {
		importGuard, _, _ := strings.Cut(file.Usage, "\n")
		p.write(name, importHTTP+importGuard+"\n"+p.read("node.js"))
		return []string{"node", name}
	}
}

func checkPython(p project, _ guard.File) []string {
	python := testbed.Named("py-fastmcp-3.1").Require(p.t).Command[0]
	mypy := installed(p.t, "mypy/bin/mypy")
	p.execute(mypy, "--strict", "--cache-dir", os.DevNull, "--python-executable", python, "server.py")
	return []string{python, "server.py"}
}

// checkAnswer sends a POST and a WebSocket upgrade to the server's loopback address, with those headers.
func checkAnswer(t *testing.T, server *testbed.Server, host, origin, want string) {
	t.Helper()
	upgrade := http.Header{
		"Connection": {"Upgrade"}, "Upgrade": {"websocket"},
		"Sec-Websocket-Version": {"13"}, "Sec-Websocket-Key": {"AAAAAAAAAAAAAAAAAAAAAA=="},
	}
	for _, kind := range []struct {
		method string
		header http.Header
		status int
	}{{http.MethodPost, http.Header{}, http.StatusOK}, {http.MethodGet, upgrade, http.StatusSwitchingProtocols}} {
		request, err := http.NewRequestWithContext(t.Context(), kind.method, server.URL, nil)
		must(t, err)
		request.Host, request.Header = host, kind.header
		if origin != "" {
			request.Header.Set("Origin", origin)
		}
		response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
		must(t, err)
		var reason []byte
		if want != served {
			kind.status = http.StatusForbidden
		}
		if response.StatusCode == http.StatusForbidden {
			reason, _ = io.ReadAll(response.Body) // The comparison shows what is missing.
		}
		must(t, response.Body.Close())
		if response.StatusCode != kind.status || strings.TrimSpace(string(reason)) != want {
			t.Errorf("%s with Host %q and Origin %q: got %d %q, want %d %q",
				kind.method, host, origin, response.StatusCode, reason, kind.status, want)
		}
	}
}

package testbed

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// A Fixture is a server with one tool, "echo", that listens on $PORT.
type Fixture struct {
	Name string
	// SDK and Program name folders of servers/sdks and servers/programs.
	SDK, Program string
	// Path is the MCP endpoint.
	Path string
	// Token is the bearer token that it demands, if any.
	Token string
}

// All lists the fixtures.
func All() []Fixture {
	return []Fixture{
		{"go-sdk-1.3.1", "go-sdk-1.3.1", "go-sdk", "/mcp", ""},
		{"go-sdk-1.3.1-crossorigin", "go-sdk-1.3.1", "go-sdk-crossorigin", "/mcp", ""},
		{"go-sdk-1.4.0-stateless", "go-sdk-1.4.0", "go-sdk-stateless", "/mcp", ""},
		{"go-sdk-1.4.1", "go-sdk-1.4.1", "go-sdk", "/mcp", ""},
		{"go-sdk-1.9.1", "go-sdk-1.9.1", "go-sdk", "/mcp", ""},
		{"go-sdk-1.9.1-bearer", "go-sdk-1.9.1", "go-sdk-bearer", "/mcp", "corpus-test-token"},
		{"go-sdk-1.9.1-crossorigin", "go-sdk-1.9.1", "go-sdk-crossorigin", "/mcp", ""},
		{"go-sdk-1.9.1-sse", "go-sdk-1.9.1", "go-sdk-sse", "/sse", ""},
		{"go-sdk-1.9.1-stateless", "go-sdk-1.9.1", "go-sdk-stateless", "/mcp", ""},
		{"go-sdk-1.9.1-wildcard", "go-sdk-1.9.1", "go-sdk-wildcard", "/mcp", ""},
		{"mcp-go-1.10.0", "mcp-go-1.10.0", "mcp-go", "/mcp", ""},
		{"npm-fastmcp-4.20", "npm-fastmcp", "npm-fastmcp", "/mcp", ""},
		{"py-fastmcp-3.1", "py-fastmcp-3.1", "py-fastmcp", "/mcp", ""},
		{"py-mcp-1.19", "py-mcp-1.19", "py-mcp", "/mcp", ""},
		{"py-mcp-1.28", "py-mcp-1.28", "py-mcp", "/mcp", ""},
		{"py-mcp-1.28-direct", "py-mcp-1.28", "py-mcp-direct", "/mcp", ""},
		{"py-mcp-1.28-direct-sse", "py-mcp-1.28", "py-mcp-direct-sse", "/sse", ""},
		{"py-mcp-1.28-sse", "py-mcp-1.28", "py-mcp-sse", "/sse", ""},
		{"py-mcp-1.28-unguarded", "py-mcp-1.28", "py-mcp-unguarded", "/mcp", ""},
		{"py-mcp-1.28-wildcard", "py-mcp-1.28", "py-mcp-wildcard", "/mcp", ""},
		{"ts-1.23-express", "ts-1.23", "ts-express", "/mcp", ""},
		{"ts-1.32-cors", "ts-1.32", "ts-cors", "/mcp", ""},
		{"ts-1.32-createapp", "ts-1.32", "ts-createapp", "/mcp", ""},
		{"ts-1.32-node", "ts-1.32", "ts-node", "/mcp", ""},
		{"ts-v2-express", "ts-v2", "ts-v2-express", "/mcp", ""},
		{"ts-v2-fetch", "ts-v2", "ts-v2-fetch", "/mcp", ""},
		{"ts-v2-node", "ts-v2", "ts-v2-node", "/mcp", ""},
	}
}

// Named returns the fixture of that name, and panics if there is none.
func Named(name string) Fixture {
	all := All()
	at := slices.IndexFunc(all, func(f Fixture) bool { return f.Name == name })
	if at < 0 {
		panic("testbed: no fixture is named " + name)
	}
	return all[at]
}

// Wildcard reports whether the server binds every interface, and so may run
// only in a container or under [Isolated].
func (f Fixture) Wildcard() bool { return strings.HasSuffix(f.Name, "-wildcard") }

// Runtime is what a fixture runs on. Its value is the name of the fixture's one source file.
type Runtime string

// The runtimes.
const (
	Go     Runtime = "main.go"
	Node   Runtime = "server.mjs"
	Python Runtime = "server.py"
)

// Runtime says what the fixture runs on.
func (f Fixture) Runtime() Runtime {
	for _, r := range []Runtime{Node, Python} {
		if _, err := os.Stat(inServers("programs", f.Program, string(r))); err == nil {
			return r
		}
	}
	return Go
}

// WriteSource fills dir as the fixture's own repository: its source file and
// manifests. Nothing needs to be installed.
func (f Fixture) WriteSource(dir string) error {
	if err := os.CopyFS(dir, os.DirFS(inServers("sdks", f.SDK))); err != nil {
		return err
	}
	return os.CopyFS(dir, os.DirFS(inServers("programs", f.Program)))
}

// An Expectation names the rules that must and must not fire on a fixture that is
// probed over loopback, with the rough probes and its token.
type Expectation struct {
	Must    []string `json:"must"`
	MustNot []string `json:"must_not"`
}

// Expected reads the fixture's entry in servers/expected.json.
func (f Fixture) Expected() (Expectation, error) {
	data, err := os.ReadFile(inServers("expected.json"))
	if err != nil {
		return Expectation{}, err
	}
	var all map[string]Expectation
	err = json.Unmarshal(data, &all)
	return all[f.Name], err
}

func inServers(path ...string) string {
	_, thisFile, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(thisFile), "servers", filepath.Join(path...))
}

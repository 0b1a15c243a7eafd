package testbed

import (
	"encoding/json"
	"os"
	"path/filepath"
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
	// IssuerEnv points it at the test issuer, as a user's `env` would.
	IssuerEnv []string
}

// All lists the fixtures that can be probed as they are.
func All() []Fixture {
	const token = "corpus-test-token"
	return []Fixture{
		{Name: "go-sdk-1.3.1", SDK: "go-sdk-1.3.1", Program: "go-sdk", Path: "/mcp"},
		{Name: "go-sdk-1.3.1-crossorigin", SDK: "go-sdk-1.3.1", Program: "go-sdk-crossorigin", Path: "/mcp"},
		{Name: "go-sdk-1.4.0-stateless", SDK: "go-sdk-1.4.0", Program: "go-sdk-stateless", Path: "/mcp"},
		{Name: "go-sdk-1.4.1", SDK: "go-sdk-1.4.1", Program: "go-sdk", Path: "/mcp"},
		{Name: "go-sdk-1.9.1", SDK: "go-sdk-1.9.1", Program: "go-sdk", Path: "/mcp"},
		{Name: "go-sdk-1.9.1-bearer", SDK: "go-sdk-1.9.1", Program: "go-sdk-bearer", Path: "/mcp", Token: token},
		{Name: "go-sdk-1.9.1-crossorigin", SDK: "go-sdk-1.9.1", Program: "go-sdk-crossorigin", Path: "/mcp"},
		{Name: "go-sdk-1.9.1-sse", SDK: "go-sdk-1.9.1", Program: "go-sdk-sse", Path: "/sse"},
		{Name: "go-sdk-1.9.1-stateless", SDK: "go-sdk-1.9.1", Program: "go-sdk-stateless", Path: "/mcp"},
		{Name: "go-sdk-1.9.1-wildcard", SDK: "go-sdk-1.9.1", Program: "go-sdk-wildcard", Path: "/mcp"},
		{Name: "mcp-go-1.10.0", SDK: "mcp-go-1.10.0", Program: "mcp-go", Path: "/mcp"},
		{Name: "npm-fastmcp-4.20", SDK: "npm-fastmcp", Program: "npm-fastmcp", Path: "/mcp"},
		{Name: "py-fastmcp-3.1", SDK: "py-fastmcp-3.1", Program: "py-fastmcp", Path: "/mcp"},
		{Name: "py-mcp-1.19", SDK: "py-mcp-1.19", Program: "py-mcp", Path: "/mcp"},
		{Name: "py-mcp-1.28", SDK: "py-mcp-1.28", Program: "py-mcp", Path: "/mcp"},
		{Name: "py-mcp-1.28-direct", SDK: "py-mcp-1.28", Program: "py-mcp-direct", Path: "/mcp"},
		{Name: "py-mcp-1.28-direct-sse", SDK: "py-mcp-1.28", Program: "py-mcp-direct-sse", Path: "/sse"},
		{Name: "py-mcp-1.28-sse", SDK: "py-mcp-1.28", Program: "py-mcp-sse", Path: "/sse"},
		{Name: "py-mcp-1.28-unguarded", SDK: "py-mcp-1.28", Program: "py-mcp-unguarded", Path: "/mcp"},
		{Name: "py-mcp-1.28-wildcard", SDK: "py-mcp-1.28", Program: "py-mcp-wildcard", Path: "/mcp"},
		{Name: "ts-1.23-express", SDK: "ts-1.23", Program: "ts-express", Path: "/mcp"},
		{Name: "ts-1.32-cors", SDK: "ts-1.32", Program: "ts-cors", Path: "/mcp"},
		{Name: "ts-1.32-createapp", SDK: "ts-1.32", Program: "ts-createapp", Path: "/mcp"},
		{Name: "ts-1.32-node", SDK: "ts-1.32", Program: "ts-node", Path: "/mcp"},
		{Name: "ts-v2-express", SDK: "ts-v2", Program: "ts-v2-express", Path: "/mcp"},
		{Name: "ts-v2-fetch", SDK: "ts-v2", Program: "ts-v2-fetch", Path: "/mcp"},
		{Name: "ts-v2-node", SDK: "ts-v2", Program: "ts-v2-node", Path: "/mcp"},
	}
}

// OAuth lists the fixtures that take only OAuth tokens, and so need rampart to start them.
// Those that are given OIDC_AUDIENCE check no audience without it.
func OAuth() []Fixture {
	const (
		issuer   = "OIDC_ISSUER={issuer}"
		keys     = "OIDC_JWKS_URI={jwks}"
		audience = "OIDC_AUDIENCE={audience}"
	)
	fixture := func(program, sdk string, env ...string) Fixture {
		return Fixture{Name: program, SDK: sdk, Program: program, Path: "/mcp", IssuerEnv: env}
	}
	return []Fixture{
		fixture("go-sdk-oidc", "go-sdk-1.9.1-oidc", issuer, audience),
		fixture("py-fastmcp-introspection", "py-fastmcp-3.1", "INTROSPECTION_URL={introspection}"),
		fixture("py-fastmcp-jwt", "py-fastmcp-3.1", issuer, keys, audience),
		fixture("py-fastmcp-oidc-proxy", "py-fastmcp-3.1", issuer),
		fixture("ts-auth-router", "ts-1.32"),
		fixture("ts-jose", "ts-1.32", issuer, keys, audience),
	}
}

// TypeChecked is a fixture whose packages include the TypeScript compiler, and the types of the others.
func TypeChecked() Fixture {
	return Fixture{Name: "ts-1.32-typed", SDK: "ts-1.32-typed", Program: "ts-cors", Path: "/mcp"}
}

// Published is a fixture whose packages are servers as their makers publish them. Its program is not used.
func Published() Fixture { return Fixture{Name: "published", SDK: "published", Program: "ts-cors"} }

// Named returns the fixture of that name, and panics if there is none.
func Named(name string) Fixture {
	all := slices.Concat(All(), OAuth())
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
// probed over loopback, with the stress probes and its token.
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
	return filepath.Join(root, "test", "testbed", "servers", filepath.Join(path...))
}

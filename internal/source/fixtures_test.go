package source_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/sdk"
	"github.com/rampart/rampart/internal/source"
	"github.com/rampart/rampart/test/testbed"
)

func TestEveryFixtureGetsItsConstructionLine(t *testing.T) {
	lines := map[string]int{
		"go-sdk": 22, "go-sdk-crossorigin": 22, "go-sdk-stateless": 22, "go-sdk-sse": 22, "go-sdk-wildcard": 22,
		"go-sdk-bearer": 30, "mcp-go": 18, "npm-fastmcp": 13, "py-fastmcp": 15,
		"py-mcp": 5, "py-mcp-sse": 5, "py-mcp-wildcard": 5, "py-mcp-unguarded": 6,
		"py-mcp-direct-sse": 19, "py-mcp-direct": 18,
		"ts-express": 22, "ts-cors": 24, "ts-createapp": 21, "ts-node": 10,
		"ts-v2-express": 14, "ts-v2-node": 14, "ts-v2-fetch": 4,
	}
	releases := map[string]string{
		"go-sdk-1.3.1":   "go-sdk 1.3.1 (Go",
		"go-sdk-1.4.0":   "go-sdk 1.4.0 (Go",
		"go-sdk-1.4.1":   "go-sdk 1.4.1 (Go",
		"go-sdk-1.9.1":   "go-sdk 1.9.1 (Go",
		"mcp-go-1.10.0":  "mcp-go 1.10.0 (Go",
		"npm-fastmcp":    "fastmcp 4.20.16 (TypeScript",
		"py-fastmcp-3.1": "fastmcp 3.1.0 (Python",
		"py-mcp-1.19":    "mcp 1.19.0 (Python",
		"py-mcp-1.28":    "mcp 1.28.1 (Python",
		"ts-1.23":        "@modelcontextprotocol/sdk 1.23.0 (TypeScript",
		"ts-1.32":        "@modelcontextprotocol/sdk 1.32.3 (TypeScript",
		"ts-v2":          "@modelcontextprotocol/server 2.6.0 (TypeScript",
	}
	for _, f := range testbed.All() {
		name, era := string(f.Runtime()), capture.Streamable
		if f.Path == "/sse" {
			era = capture.SSE
		}
		check := func(t *testing.T, root string, want capture.Location) {
			t.Helper()
			for _, target := range []source.Settings{started, {}} {
				got := locate(t, root, target, probed("echo", era))
				if got.Anchor != want || !strings.HasPrefix(sdk.Describe(got), releases[f.SDK]+", according to ") {
					t.Errorf("%q at %v, want %q at %v", sdk.Describe(got), got.Anchor, releases[f.SDK], want)
				}
			}
		}

		t.Run(f.Name, func(t *testing.T) {
			root := t.TempDir()
			must(t, f.WriteSource(root))
			check(t, root, capture.Location{Path: name, Line: lines[f.Program]})
		})
		t.Run(f.Name+" among decoys, with CRLF and an odd path", func(t *testing.T) {
			const folder = "mon serveur/café 服务"
			root := filepath.Join(t.TempDir(), "dépôt [1]")
			dir := filepath.Join(root, folder)
			must(t, f.WriteSource(dir))
			data, err := os.ReadFile(filepath.Join(dir, name))
			must(t, err)
			text, comment := string(data), "/*\n"+string(data)+"*/\n// "
			if f.Runtime() == testbed.Python {
				comment = "'''\n" + text + "'''\n# "
			}
			comment += strings.ReplaceAll(text, "\n", " ") + "\n"
			files := tree{name: comment + text, ".gitignore": "# generated\n/a_ignored/\na_local.*\n"}
			for _, decoy := range []string{
				"node_modules/a/a", "vendor/a", "examples/a", "a/tests/a", "a/testdata/a", "dist/a", ".venv/a", "docs/a",
				"a_test", "a.test", "a.spec", "test_a", "a_ignored/a", "a_local", "a/a_local",
			} {
				files[decoy+filepath.Ext(name)] = text
			}
			files.write(t, dir)
			entries, err := os.ReadDir(dir)
			must(t, err)
			for _, entry := range entries {
				if data, err := os.ReadFile(filepath.Join(dir, entry.Name())); err == nil {
					tree{entry.Name(): strings.ReplaceAll(string(data), "\n", "\r\n")}.write(t, dir)
				}
			}
			tree{".git/HEAD": ""}.write(t, root)
			line := strings.Count(comment, "\n") + lines[f.Program]
			check(t, root, capture.Location{Path: folder + "/" + name, Line: line})

			// The decoys must not merely lose to the server: without it, nothing is found.
			tree{name: comment}.write(t, dir)
			if got := locate(t, root, started, probed("echo", era)); got.Anchor.Path != "" {
				t.Errorf("a decoy was found at %v", got.Anchor)
			}
		})
	}
}

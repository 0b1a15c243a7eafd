package source_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/sdk"
	"github.com/rampart/rampart/internal/source"
)

func TestVersionComesFromTheNearestFileThatFixesIt(t *testing.T) {
	const npm, module = "@modelcontextprotocol/sdk", "github.com/modelcontextprotocol/go-sdk"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("mcp==1.2.3\r\n")
	must(t, err)
	const ranged = `{"dependencies":{"` + npm + `":"^1.0.0"}}`
	const mcp = "[[package]]\nname = 'mcp'\nversion = '1.2.3'\nsource = { registry = 'r' }\n"
	const uv = "version = 1\n[manifest]\nmembers = ['p', 'mcp-own']\n" +
		"[[package]]\nname = 'own'\nsource = { editable = 'p' }\n[[package]]\nname = 'mcp-proxy'\nversion = '9.9.9'\n" +
		mcp
	for name, test := range map[string]struct {
		files tree
		want  string
	}{
		"npm": {tree{"a.ts": tsServer, "package.json": `{"dependencies":{"` + npm + `":"^1.0.0"}}`,
			"package-lock.json": "\ufeff" + `{"packages":{"node_modules/` + npm + `":{"version":"1.2.3"}}}`}, "1.2.3"},
		"npm, first lockfile format": {
			tree{"a.ts": tsServer, "package-lock.json": `{"dependencies":{"` + npm + `":{"version":"1.2.3"}}}`},
			"1.2.3",
		},
		"npm workspace": {tree{"p/a.ts": tsServer, "p/package.json": "{}", "package-lock.json": `{"packages":{"p":{},
			"node_modules/` + npm + `":{"version":"9.9.9"},"p/node_modules/` + npm + `":{"version":"1.2.3"}}}`}, "1.2.3"},
		"npm, another package's lockfile": {tree{"p/a.ts": tsServer, "p/package.json": "{}",
			"package-lock.json": `{"packages":{"node_modules/` + npm + `":{"version":"9.9.9"}}}`}, ""},
		"npm, a fork under its name": {
			tree{
				"a.ts":              tsServer,
				"package-lock.json": `{"packages":{"node_modules/` + npm + `":{"name":"fork","version":"9.9.9"}}}`,
			},
			"",
		},
		"pnpm workspace": {tree{"p/a.ts": tsServer, "p/package.json": "{}", "pnpm-lock.yaml": "importers:\n  .:\n    dependencies:\n      '" + npm +
			"': {version: 9.9.9}\n  p:\n    dependencies:\n      '" + npm + "':\n        version: 1.2.3(zod@4.0.0)\n"}, "1.2.3"},
		"pnpm, one package": {
			tree{"a.ts": tsServer, "pnpm-lock.yaml": "dependencies:\n  '" + npm + "': {version: 1.2.3}"}, "1.2.3",
		},
		"pnpm, an indirect dependency": {tree{"a.ts": "import { createMcpHandler } from 'mcp-handler';\ncreateMcpHandler(f)",
			"pnpm-lock.yaml": "dependencies:\n  mcp-handler: {version: 1.0.1(next@15.0.0)}\npackages:\n  /" + npm + "@1.2.3:\n    dev: false"}, "1.0.1 1.2.3"},
		"Yarn 1, of two": {tree{"a.ts": tsServer, "package.json": ranged, "yarn.lock": `"` + npm + "@^0.5.0\":\r\n  version \"0.5.0\"\r\n\r\n\"" +
			npm + `@^1.0.0", "` + npm + "@^1.1.0\":\r\n  version \"1.2.3\"\r\n"}, "1.2.3"},
		"Yarn 4 workspace": {tree{"p/a.ts": tsServer, "p/package.json": ranged,
			"yarn.lock": "__metadata:\n  version: 8\n\n\"" + npm + "@npm:^1.0.0\":\n  version: 1.2.3\n"}, "1.2.3"},
		"Yarn, for another range": {
			tree{
				"a.ts":         tsServer,
				"package.json": ranged,
				"yarn.lock":    `"` + npm + "@^0.5.0\":\n  version \"0.5.0\"\n",
			},
			"",
		},
		"Bun": {
			tree{"a.ts": tsServer, "bun.lock": `{"packages": {"` + npm + `": ["` + npm + `@1.2.3", "", {},],},}`},
			"1.2.3",
		},
		"Bun workspace": {tree{"p/a.ts": tsServer, "p/package.json": `{"name":"own"}`, "bun.lock": `{"workspaces": {"p": {},}, "packages": {
			"` + npm + `": ["` + npm + `@9.9.9"], "own/` + npm + `": ["` + npm + `@1.2.3"],},}`}, "1.2.3"},
		"Bun, a fork": {
			tree{"a.ts": tsServer, "bun.lock": `{"packages": {"` + npm + `": ["fork@1.2.3"]}}`}, "",
		},
		"package.json, exact": {
			tree{"a.ts": tsServer, "package.json": `{"dependencies":{"` + npm + `":"2.0.0-beta.3"}}`}, "2.0.0-beta.3",
		},
		"package.json and Yarn": {
			tree{"a.ts": tsServer, "package.json": `{"dependencies":{"` + npm + `":"^1.2.3"}}`, "yarn.lock": ""}, "",
		},
		"package.json, partial": {tree{"a.ts": tsServer, "package.json": `{"dependencies":{"` + npm + `":"1.2"}}`}, ""},
		"a broken lockfile":     {tree{"a.ts": tsServer, "package-lock.json": "<<<<<<<"}, ""},
		"uv workspace":          {tree{"p/a.py": pyServer, "p/pyproject.toml": "", "uv.lock": uv}, "1.2.3"},
		"uv, not a member":      {tree{"q/a.py": pyServer, "q/pyproject.toml": "", "uv.lock": uv}, ""},
		"uv, two versions":      {tree{"a.py": pyServer, "uv.lock": uv + strings.Replace(mcp, "1.2.3", "1.3.0", 1)}, ""},
		"Poetry": {
			tree{"src/a.py": pyServer, "poetry.lock": "[[package]]\nname = \"mcp\"\nversion = \"2.0.0a1\"\n"},
			"2.0.0a1",
		},
		"requirements": {
			tree{
				"a.py":             pyServer,
				"requirements.txt": "fastmcp==9.9.9\n# mcp==9.9.9\nMCP[cli] == 1.2.3 ; python_version > '3' \\\n --hash=x",
			},
			"1.2.3",
		},
		"requirements in UTF-16": {tree{"a.py": pyServer, "requirements.txt": utf16}, "1.2.3"},
		"requirements, a range":  {tree{"a.py": pyServer, "requirements.txt": "mcp>=1.2.3\nmcp==1.*"}, ""},
		"pyproject": {
			tree{"a.py": pyServer, "pyproject.toml": "[project]\ndependencies = ['mcp (==1.2.3)']"}, "1.2.3",
		},
		"go.mod, replaced": {
			tree{
				"a.go":   goServer,
				"go.mod": "module a\nrequire " + module + " v1.0.0\nreplace " + module + " => " + module + " v1.2.3",
			},
			"1.2.3",
		},
		"go.mod, a fork": {
			tree{
				"a.go":   goServer,
				"go.mod": "module a\nrequire " + module + " v1.0.0\nreplace " + module + " => ./fork",
			},
			"",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var versions []string
			for _, p := range locate(t, test.files.write(t, t.TempDir()), started, probed("")).Transports[0].Packages {
				versions = append(versions, p.Version)
			}
			if got := strings.Join(versions, " "); got != test.want {
				t.Errorf("version %q, want %q", got, test.want)
			}
		})
	}
}

func TestTheVersionThatRanIsPreferred(t *testing.T) {
	const npm = "@modelcontextprotocol/sdk"
	node := tree{
		"a.ts": tsServer, "package.json": `{"dependencies":{"` + npm + `":"1.2.3"}}`,
		"node_modules/" + npm + "/package.json": `{"name":"` + npm + `","version":"1.9.0"}`,
	}
	python := tree{
		"a.py": pyServer, "requirements.txt": "mcp==1.2.3",
		".venv/lib/python3.13/site-packages/mcp-1.9.0.dist-info/METADATA":       "",
		".venv/lib/python3.13/site-packages/mcp_proxy-0.1.0.dist-info/METADATA": "",
	}
	ownVersion := tree{"a.py": pyServer + "mcp._mcp_server.version = VERSION", "requirements.txt": "mcp==1.2.3"}
	const locked = "mcp 1.2.3 (Python, according to requirements.txt)"
	for name, test := range map[string]struct {
		files             tree
		kind              capture.ServerKind
		run, stated, want string
	}{
		"node_modules": {
			node, capture.StartedProcess, "node a.ts", "", npm + " 1.9.0 (TypeScript, as installed)",
		},
		"not for a container": {
			node, capture.StartedContainer, "node a.ts", "1.5.0",
			npm + " 1.2.3 (TypeScript, according to package.json)",
		},
		"uv's environment": {
			python, capture.StartedProcess, "uv run a.py", "", "mcp 1.9.0 (Python, as installed)",
		},
		"one that is named": {
			python, capture.StartedProcess, "./.venv/bin/python a.py", "", "mcp 1.9.0 (Python, as installed)",
		},
		"not one that is unused": {python, capture.StartedProcess, "python a.py", "", locked},
		"what FastMCP states": {
			python, capture.StartedContainer, "python a.py", "1.28.1", "mcp 1.28.1 (Python, as installed)",
		},
		"not the server's own":      {ownVersion, capture.StartedContainer, "python a.py", "1.28.1", locked},
		"nor one that mcp 1 is not": {python, capture.StartedContainer, "python a.py", "3.0.0", locked},
	} {
		c := probed("", capture.Streamable)
		c.Server.Kind = test.kind
		c.Endpoints[0].ServerVersion = test.stated
		got := sdk.Describe(locate(t, test.files.write(t, t.TempDir()), source.Settings{Run: test.run}, c))
		if got != test.want {
			t.Errorf("%s: %s, want %s", name, got, test.want)
		}
	}
}

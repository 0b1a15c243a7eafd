package project

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func repositoryOf(files map[string]string) fstest.MapFS {
	repository := fstest.MapFS{}
	for name, text := range files {
		repository[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return repository
}

func TestServers(t *testing.T) {
	const (
		sdk         = `"dependencies": {"@modelcontextprotocol/sdk": "1"}`
		copies      = "FROM a\nCOPY package.json ."
		start       = `{"scripts": {"start": "x"}}`
		add         = "npm install --global --force "
		pnpmInstall = "CI=true pnpm install --frozen-lockfile"
		goMain      = "package main\nfunc main() {}"
		pyServer    = "from mcp.server import FastMCP\nFastMCP().run()"
	)
	type files = map[string]string
	for name, c := range map[string]struct {
		files files
		want  []Server
	}{
		"a Containerfile": {
			files{"Containerfile": copies, "a/Dockerfile": copies},
			[]Server{{Dir: ".", Dockerfile: "Containerfile"}},
		},
		"a Dockerfile in docker/": {
			files{"docker/Dockerfile": copies, "docker/Dockerfile.dev": copies, "package.json": "{}"},
			[]Server{{Dir: "docker", Dockerfile: "docker/Dockerfile"}},
		},
		"a monorepo": {files{
			"package.json": "{}", "web/Dockerfile": copies, "web/package.json": "{}", "db/Dockerfile": "FROM postgres",
			"s/own/Dockerfile": copies, "s/own/package.json": "{" + sdk + "}",
			"s/top/Dockerfile": "FROM a\nCOPY s/top .", "s/top/package.json": "{" + sdk + "}",
		}, []Server{
			{Dir: "s/own", Dockerfile: "s/own/Dockerfile", Context: "s/own"},
			{Dir: "s/top", Dockerfile: "s/top/Dockerfile"},
		}},
		"npm": {
			files{"package.json": "\ufeff" + `{"scripts": {"build": "tsc", "start": "x"}, "engines": {"node": ">=24"}}`, "package-lock.json": ""},
			[]Server{{Dir: ".", Image: "node:24", Run: "npm ci && npm run build && npm start"}},
		},
		"a package of a workspace": {
			files{"package.json": "{}", "yarn.lock": "", "p/my mcp/package.json": `{"bin": {"a": "./a.js", "a-mcp": "./b.js"}, ` + sdk + "}"},
			[]Server{{Dir: "p/my mcp", Image: "node:22", Run: "yarn install --frozen-lockfile && cd 'p/my mcp' && node b.js"}},
		},
		"the pnpm that reads the lockfile": {
			files{"package.json": start, "pnpm-lock.yaml": "lockfileVersion: '6.0'"},
			[]Server{{Dir: ".", Image: "node:22", Run: add + "pnpm@8 && " + pnpmInstall + " && pnpm start"}},
		},
		"a pinned pnpm, and a package that needs another": {files{
			"package.json": `{"packageManager": "pnpm@9.1.0+sha512.0", "scripts": {"build": "x"}}`, "pnpm-lock.yaml": "",
			"a/package.json": `{"bin": "a.js", "dependencies": {"mcp-core": "workspace:*"}}`,
		}, []Server{
			{Dir: "a", Image: "node:22", Run: add + "pnpm@9.1.0 && " + pnpmInstall + " && pnpm run build && cd a && node a.js"},
		}},
		"Yarn 4": {
			files{"package.json": `{"bin": "a.js"}`, "yarn.lock": "# Generated\n\n__metadata:\n  version: 8"},
			[]Server{{Dir: ".", Image: "node:22", Run: add + "corepack && yarn install --immutable && yarn node a.js"}},
		},
		"a main that is not there": {
			files{"package.json": `{"main": "index.js"}`, "server.mjs": "McpServer"},
			[]Server{{Dir: ".", Image: "node:22", Run: "npm install && node server.mjs"}},
		},
		"a Python script": {
			files{"pyproject.toml": "[project.scripts]\nadmin = 'a:b'\nacme-mcp = 'a:c'"},
			[]Server{{Dir: ".", Image: "python:3.13", Run: "pip install . && acme-mcp"}},
		},
		"a Python file": {
			files{"requirements.txt": "mcp", "client.py": pyServer, "app.py": pyServer},
			[]Server{{Dir: ".", Image: "python:3.13", Run: "pip install -r requirements.txt && python app.py"}},
		},
		"a Python module": {
			files{"pyproject.toml": "", "src/acme/__init__.py": "", "src/acme/__main__.py": pyServer},
			[]Server{{Dir: ".", Image: "python:3.13", Run: "pip install . && python -m acme"}},
		},
		"Go": {
			files{"go.mod": "", "cmd/client/main.go": goMain, "cmd/server/main.go": goMain},
			[]Server{{Dir: ".", Image: "golang:1", Run: "go build -o /tmp/server ./cmd/server && /tmp/server"}},
		},
		"a library": {files{"go.mod": "mcp", "lib.go": "package lib"}, nil},
	} {
		if got := Servers(repositoryOf(c.files)); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestACommandFollowsTheInstallOfAProjectWithNoKnownProgram(t *testing.T) {
	server, ok := WithCommand(repositoryOf(map[string]string{"package.json": "{}"}), "npx tsx src/main.ts")
	if !ok || server.Image != "node:22" || server.Run != "npm install && npx tsx src/main.ts" {
		t.Errorf("got %+v", server)
	}
	if server, ok := WithCommand(repositoryOf(map[string]string{"Cargo.toml": ""}), "cargo run"); ok {
		t.Errorf("got %+v", server)
	}
}

func FuzzManifests(f *testing.F) {
	f.Add(`{"bin": "a;b", "engines": {"node": "99"}}`, "[project.scripts]\n'a b' = 'c'")
	f.Fuzz(func(t *testing.T, node, python string) {
		for _, server := range Servers(repositoryOf(map[string]string{"package.json": node, "a/pyproject.toml": python})) {
			if server.Image == "" || !strings.Contains(server.Run, " && ") || strings.Contains(server.Run, "\n") {
				t.Errorf("%+v", server)
			}
		}
	})
}

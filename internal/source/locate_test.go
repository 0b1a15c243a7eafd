package source_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/sdk"
	"github.com/rampart/rampart/internal/source"
)

func TestConstructionsAsPeopleWriteThem(t *testing.T) {
	for name, files := range constructions() {
		t.Run(name, func(t *testing.T) {
			got := locate(t, files.write(t, t.TempDir()), started, probed("", capture.Streamable))
			if got.Anchor != files.marked() {
				t.Errorf("found %v, want %v", got.Anchor, files.marked())
			}
		})
	}
}

func TestTheServerThatWasStartedIsChosen(t *testing.T) {
	const copyAll = "FROM a\nCOPY . .\n"
	two := func(a, b string, more tree) tree {
		more["packages/a/package.json"], more["packages/a/src/index.ts"] = `{"name":"a"}`, a
		more["packages/b/package.json"], more["packages/b/src/http.ts"] = `{"name":"b"}`, b
		return more
	}
	built := source.Settings{Builds: true}
	own := source.Settings{Builds: true, Dockerfile: "apps/c/Dockerfile"}
	for name, test := range map[string]struct {
		files  tree
		target source.Settings
	}{
		"by the Dockerfile's folder": {
			two(tsServer, wanted(tsServer), tree{"packages/b/Dockerfile": copyAll + `CMD ["node", "dist/index.js"]`}),
			source.Settings{Builds: true, Dockerfile: "packages/b/Dockerfile"},
		},
		"by the context": {
			two(tsServer, wanted(tsServer), tree{"Dockerfile": copyAll}),
			source.Settings{Builds: true, Context: "packages/b"},
		},
		"by what is copied": {
			target: built,
			files: two(
				tsServer, wanted(tsServer), tree{"Dockerfile": "FROM a\ncopy --chown=1 [\"packages/b\", \"/app\"]"},
			),
		},
		"by the start line": {
			target: built,
			files: two(
				tsServer, wanted(tsServer),
				tree{"Dockerfile": copyAll + "RUN ls packages/a\nCMD node \\\n # a\n packages/b/dist/http.js"},
			),
		},
		"by the run option": {two(tsServer, wanted(tsServer), tree{}), source.Settings{Run: "pnpm --filter b start"}},
		"by its own name":   {two(tsServer, wanted(tsServer)+"const name = 'echo'", tree{}), started},
		"by the build target": {
			two(tsServer, wanted(tsServer), tree{"Dockerfile": "FROM x AS one\nCOPY packages/a .\nFROM x AS two\nCOPY packages/b .\n" +
				"FROM x AS last\nCOPY --from=two / /\nFROM one\n"}),
			source.Settings{Builds: true, BuildTarget: "last"},
		},
		"by the Go package that is built": {target: built, files: tree{
			"go.mod": "", "cmd/a/main.go": goServer, "cmd/b/main.go": wanted(goServer),
			"Dockerfile": "FROM go AS build\nRUN --mount=type=bind,target=. go build -o /s ./cmd/b\nFROM scratch\nCOPY --from=build /s /s\nCMD [\"/s\"]",
		}},
		"by the file that is run": {
			tree{"a.py": pyServer, "b.py": wanted(pyServer)}, source.Settings{Run: "python -m b"},
		},
		"an example that is run": {
			tree{"a.py": pyServer, "examples/b.py": wanted(pyServer)}, source.Settings{Run: "python examples/b.py"},
		},
		"not tests that the build runs": {target: built, files: tree{
			"z.py": wanted(pyServer), "tests/unit/a.py": pyServer, "examples/a.py": pyServer,
			"Dockerfile": copyAll + "COPY examples/ e\nRUN pytest tests/unit",
		}},
		"a sibling that it depends on": {two(tsServer, wanted(tsServer), tree{
			"apps/c/package.json": `{"dependencies":{"@acme/b":"*"}}`, "apps/c/Dockerfile": copyAll,
		}), own},
		"no sibling that it does not use": {tree{
			"packages/other/package.json": "{}", "packages/other/a.ts": tsServer,
			"apps/c/package.json": "{}", "apps/c/Dockerfile": copyAll + "CMD start ◀",
		}, own},
		"neither of two that fit alike": {
			target: built,
			files:  two(tsServer, tsServer, tree{"Dockerfile": copyAll + "ENTRYPOINT x\nCMD start ◀\nUSER 1"}),
		},
		"no source for a published release": {target: built, files: tree{
			"a.ts": tsServer, "Dockerfile": "FROM a ◀\nRUN <<EOF\ncopy . .\ncmd x\nEOF\nRUN npm i -g server",
		}},
		"a URL that gives this repository's name": {
			tree{"go.mod": "", "a.go": wanted(goServer), "b.go": `const name = "echo"`}, source.Settings{},
		},
		"not for a URL with another name": {
			tree{"go.mod": "", "a.go": goServer + `const name = "echoes"`}, source.Settings{},
		},
		"not for any image": {
			tree{"go.mod": "", "a.go": goServer, "Dockerfile": copyAll}, source.Settings{},
		},
		"not from a folder of projects": {
			tree{"a/go.mod": "", "a/a.go": goServer + `const name = "echo"`}, source.Settings{},
		},
	} {
		t.Run(name, func(t *testing.T) {
			got := locate(t, test.files.write(t, t.TempDir()), test.target, probed("echo", capture.Streamable))
			if got.Anchor != test.files.marked() {
				t.Errorf("found %v, want %v", got.Anchor, test.files.marked())
			}
		})
	}
}

func TestEachFindingGoesToItsOwnLine(t *testing.T) {
	dir := tree{
		"a/cors.ts": "app.use(cors())",
		"http.ts":   tsImport + "\nnew StreamableHTTPServerTransport({\n sessionIdGenerator: next,\n})",
		"sse.ts":    tsImport + "res.setHeader('Access-Control-Allow-Origin', '*')\nnew SSEServerTransport('/m', res)",
	}.write(t, t.TempDir())
	c := probed("", capture.SSE, capture.Streamable)
	c.Source = locate(t, dir, started, c)
	sse, streamable := c.Endpoints[0].Place, c.Endpoints[1].Place
	for _, test := range []struct {
		topic  sdk.Topic
		places []capture.Place
		want   string
	}{
		{sdk.Host, []capture.Place{sse, streamable}, "http.ts:3"},
		{sdk.Host, []capture.Place{sse}, "sse.ts:3"},
		{sdk.Authentication, nil, "http.ts:3"},
		{sdk.CORS, []capture.Place{streamable}, "a/cors.ts:1"},
		{sdk.CORS, []capture.Place{sse}, "sse.ts:2"},
		{sdk.Origin, []capture.Place{streamable}, "http.ts:3"},
		{sdk.SessionIDs, []capture.Place{streamable}, "http.ts:4"},
		{sdk.SessionIDs, []capture.Place{sse}, "sse.ts:3"},
	} {
		if got := sdk.Advise(c, sdk.Finding{Topic: test.topic, Places: test.places}).Location; got.String() != test.want {
			t.Errorf("%s on %v is at %v, want %s", test.topic, test.places, got, test.want)
		}
	}
}

func TestUnrelatedEditsDoNotMoveTheFile(t *testing.T) {
	dir := tree{"a/http.ts": tsServer, "b/http.ts": tsServer}.write(t, t.TempDir())
	before := locate(t, dir, started, probed("", capture.Streamable)).Anchor
	tree{"a/http.ts": "\n\n" + tsServer, "0.ts": tsImport + "cors()", "0.py": "print()"}.write(t, dir)
	after := locate(t, dir, started, probed("", capture.Streamable)).Anchor
	if before.String() != "a/http.ts:2" || after.String() != "a/http.ts:4" {
		t.Errorf("from %v to %v", before, after)
	}
}

func TestPathsAreFromTheRepositorysRoot(t *testing.T) {
	root := tree{
		"co/.git/HEAD":    "",
		"co/a/a.py":       pyServer,
		"co/b/a.py":       pyServer,
		"co/b/Dockerfile": "FROM a\nCOPY . .",
	}.write(t, t.TempDir())
	for name, settings := range map[string]source.Settings{
		"from a subfolder": {Workspace: filepath.Join(root, "co/b"), Builds: true},
		"with the source option": {
			Workspace: filepath.Join(root, "co/b"), Pinned: capture.Location{Path: "a.py", Line: 2},
		},
		"checked out in a subfolder": {Workspace: root, InAction: true, Builds: true, Context: "co/b"},
	} {
		if got := locate(t, settings.Workspace, settings, probed("")); got.Anchor.String() != "b/a.py:2" {
			t.Errorf("%s: found %v", name, got.Anchor)
		}
	}
}

func TestTheWorkflowIsTheLastResort(t *testing.T) {
	files := tree{
		".gitignore": "Dockerfile", "Dockerfile": "FROM a", ".github/workflows/a.yml": "steps:\n  - uses: ./",
		".github/workflows/ci.yml": "steps:\n  - uses: actions/checkout@v5\n  - uses: acme/rampart@v1 ◀",
	}
	dir := files.write(t, t.TempDir())
	for workflow, want := range map[string]capture.Location{
		".github/workflows/ci.yml": files.marked(), ".github/workflows/a.yml": {Path: ".github/workflows/a.yml", Line: 1},
		"": files.marked(), ".github/workflows/gone.yml": files.marked(), "../ci.yml": files.marked(),
	} {
		settings := source.Settings{InAction: true, Builds: true, Workflow: workflow}
		if got := locate(t, dir, settings, probed("")); got.Anchor != want {
			t.Errorf("%s: found %v", workflow, got.Anchor)
		}
	}
}

func TestSourceOption(t *testing.T) {
	dir := tree{".gitignore": "dist", "dist/a.js": "a", "a.py": pyServer, "b.txt": "one\ntwo\n"}.write(t, t.TempDir())
	query := func(path string, line int) source.Settings {
		return source.Settings{Workspace: dir, Pinned: capture.Location{Path: path, Line: line}}
	}
	found := locate(t, dir, query("b.txt", 2), probed(""))
	advice := sdk.Advise(&capture.Capture{Source: found}, sdk.Finding{Topic: sdk.Host})
	if advice.Location.String() != "b.txt:2" || advice.Code == "" {
		t.Errorf("advice = %+v", advice)
	}
	for want, q := range map[string]source.Settings{
		"ends at line 2": query("b.txt", 3), "ignored by git": query("dist/a.js", 1), "missing": query("c.txt", 1), "not in a file of the repository": query("../a", 1),
	} {
		_, err := source.Open(q)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}

func TestLinksAreNotFollowedOut(t *testing.T) {
	outside := tree{"a.py": pyServer, "requirements.txt": "mcp==1.0.0", "Dockerfile": "FROM a"}.write(t, t.TempDir())
	dir := tree{"z.py": pyServer}.write(t, t.TempDir())
	for _, name := range []string{"a.py", "requirements.txt", "Dockerfile"} {
		must(t, os.Symlink(filepath.Join(outside, name), filepath.Join(dir, name)))
	}
	must(t, os.Symlink(outside, filepath.Join(dir, "a")))
	must(t, os.Symlink(dir, filepath.Join(dir, "loop")))
	got := locate(t, dir, started, probed(""))
	if got.Anchor.Path != "z.py" || sdk.Describe(got) != "mcp (Python)" {
		t.Errorf("found %q at %v", sdk.Describe(got), got.Anchor)
	}
	if got := locate(t, dir, source.Settings{Builds: true}, probed("")); got.Anchor.Path != "" {
		t.Errorf("found %v", got.Anchor)
	}
}

func TestNoTextOfTheSourceIsKept(t *testing.T) {
	dir := tree{
		"a.py":             "from mcp.server.fastmcp import FastMCP as hunter2\nhunter2('hunter2', host='hunter2', transport_security=hunter2, token='hunter2')",
		"requirements.txt": "mcp==hunter2",
	}.write(t, t.TempDir())
	found := locate(t, dir, started, probed(""))
	kept, err := json.Marshal(found)
	if err != nil || found.Anchor.Line != 2 || strings.Contains(string(kept), "hunter2") {
		t.Errorf("kept %s, error %v", kept, err)
	}
}

func FuzzLocate(f *testing.F) {
	for _, seed := range []string{goServer, tsServer, pyServer + "FastMCP(host=", "use rmcp; #[cfg(test)] {'\\", "FROM\nCOPY\n\\\n[\nRUN <<A\n"} {
		f.Add(seed)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		files := tree{}
		for _, name := range []string{"a.go", "a.ts", "a.py", "a.rs", "A.java", "A.cs", "Dockerfile", "go.mod", "uv.lock", "pnpm-lock.yaml"} {
			files[name] = text
		}
		files.write(t, dir)
		for _, target := range []source.Settings{{Builds: true}, started} {
			if got := locate(t, dir, target, probed("")).Anchor; got.Line > 1+strings.Count(text, "\n") {
				t.Errorf("%v is past the end", got)
			}
		}
	})
}

package source_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/source"
	"github.com/rampart/rampart/internal/source/code"
	"github.com/rampart/rampart/internal/source/routes"
)

// expectedRoutes reads the comments that start with "=> ". Each lists the routes of its line, with "; " between them.
func (files tree) expectedRoutes() []string {
	var all []string
	for name, text := range files {
		for i, line := range strings.Split(text, "\n") {
			for _, opener := range []string{"// => ", "# => "} {
				if _, listed, ok := strings.Cut(strings.TrimSpace(line), opener); ok {
					for route := range strings.SplitSeq(listed, "; ") {
						all = append(all, fmt.Sprintf("%s:%d %s", name, i+1, route))
					}
				}
			}
		}
	}
	slices.Sort(all)
	return all
}

func described(listed []routes.Declaration) []string {
	var all []string
	for _, r := range listed {
		text := fmt.Sprintf("%s %s %s", r.Location, cmp.Or(strings.Join(r.Methods, ","), "ANY"), r.Path)
		if r.WebSocket {
			text += " WebSocket"
		}
		if r.Subtree {
			text += " and below"
		}
		all = append(all, text)
	}
	slices.Sort(all)
	return all
}

func TestRoutes(t *testing.T) {
	for name, files := range routers() {
		check := func(t *testing.T, saved func(string) string) {
			written := tree{}
			for name, text := range files {
				written[name] = saved(text)
			}
			got, want := described(open(t, written.write(t, t.TempDir()), started).Routes()), files.expectedRoutes()
			if len(want) == 0 || !slices.Equal(got, want) {
				t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
			}
		}
		t.Run(name, func(t *testing.T) { check(t, strings.Clone) })
		t.Run(name+", as Notepad saves it", func(t *testing.T) {
			check(t, func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") })
		})
	}
}

func TestRoutesAreThoseOfTheServerThatStarts(t *testing.T) {
	const app = "const app = express();\n"
	for run, files := range map[string]tree{
		"node b/dist/main.js": {
			"a/package.json": "{}", "a/main.ts": app + "app.get('/a', h)",
			"b/package.json": "{}", "b/src/main.ts": "import 'shared';\n" + app + "app.get('/b', h) // => GET /b",
			"b/src/former.ts": app + "app.get('/b', h)\napp.get('/maybe-loaded', h) // => GET /maybe-loaded",
			"b/src/a.test.ts": app + "app.get('/test', h)", "b/node_modules/c/index.js": app + "app.get('/vendored', h)",
			"c/package.json": `{"name":"shared"}`, "c/src/index.ts": app + "app.get('/c', h) // => GET /c",
		},
		"go run ./cmd/b": {
			"go.mod":        "module example.com/m",
			"cmd/a/main.go": "package main\nfunc main() { http.Handle(\"/a\", h) }",
			"cmd/b/main.go": "package main\nimport _ \"example.com/m/web\"",
			"web/web.go":    "package web\nfunc init() { http.Handle(\"/b\", h) } // => ANY /b",
		},
	} {
		got := described(open(t, files.write(t, t.TempDir()), source.Settings{Run: run}).Routes())
		if want := files.expectedRoutes(); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", run, got, want)
		}
	}
}

func FuzzRoutes(f *testing.F) {
	for _, files := range routers() {
		for _, text := range files {
			f.Add(text)
		}
	}
	f.Add(`class A "{"`)
	f.Fuzz(func(t *testing.T, text string) {
		names := []string{"a.go", "a.ts", "a.py", "app/route.js"}
		index := code.NewIndex(names, nil, func(string) []byte { return []byte(text) })
		found := routes.Find(index, names, []string{"."})
		for _, r := range found {
			if r.Known() && (!strings.HasPrefix(r.Path, "/") || strings.ContainsAny(r.Path, "\x00\r\n ") || r.Location.Line < 1) {
				t.Errorf("%+v", r.Declaration)
			}
		}
		routes.Serving(found, "POST", "/mcp")
		index.Imported(names)
		for _, name := range names {
			index.ReferencesFrom([]code.Span{index.File(name).Whole()})
		}
	})
}

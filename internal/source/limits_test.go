// These inputs are read on one goroutine, so the race detector would only make them ten times slower.

//go:build !race

package source_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/source"
)

// Each of these would take many minutes if the work grew with the square of a file's size, or never end.
func TestLargeAndCircularSource(t *testing.T) {
	const size = 400 << 10
	fill := func(text string) string { return strings.Repeat(text, size/len(text)) }
	numbered := func(format string) string {
		var text strings.Builder
		for i := 0; text.Len() < size; i++ {
			fmt.Fprintf(&text, format, i, i+1)
		}
		return text.String()
	}
	for name, files := range map[string]tree{
		"one long chain":      {"a.ts": "app" + fill(".get('/a', h)")},
		"nested calls":        {"a.ts": fill("app.use('/a', ")},
		"nested brackets":     {"a.ts": "app.post('/mcp', " + fill("a(b, ")},
		"one name many times": {"a.ts": fill("app = express(); app.post('/mcp', app);\n")},
		"mounts in a row": {
			"a.ts": numbered("const r%[1]d = Router(); r%[1]d.use('/a', r%[2]d); r%[1]d.post('/b', h);\n"),
		},
		"doubling constants": {"a.ts": "app.get(c0, h);\n" + numbered("const c%[1]d = c%[2]d + c%[2]d;\n")},
		"many imports":       {"a.ts": numbered("import { a%d } from './a.js'; app.post('/mcp', a%d);\n")},
		"many functions": {
			"a.go": "package main\n" + numbered("func f%d(r chi.Router) { r.Get(\"/a\", h); f%d(r) }\n"),
		},
		"Python": {"a.py": fill("def f(app):\n    app.mount('/a', f(app))\nx = 1\n")},
		"circular imports": {
			"a.ts": "import { b } from './b'; export * from './b'; export const a = Router(); a.use('/b', b); a.post(missing, h);",
			"b.ts": "import { a } from './a'; export * from './a'; export const b = Router(); b.use('/a', a); b.post('/mcp', h);",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			files["z.ts"] = tsServer + tsServer + "app.get('/found', h);"
			project := open(t, files.write(t, t.TempDir()), source.Settings{Run: "node z.ts a.ts"})
			c := probed("", capture.Streamable)
			c.Endpoints[0].Route = "/mcp"
			routes, found := project.Routes(), project.Locate(c).Anchor
			if len(routes) == 0 || found.Path != "z.ts" {
				t.Errorf("%d routes, and the transport at %v", len(routes), found)
			}
		})
	}
}

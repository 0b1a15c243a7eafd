package dockerfile

import (
	"slices"
	"strings"
	"testing"
)

func build(t *testing.T, text, target string) Build {
	t.Helper()
	f, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return f.Build(target)
}

func TestSources(t *testing.T) {
	for name, c := range map[string]struct{ text, target, want string }{
		"a published release":   {"FROM node\nRUN npm i -g server", "", ""},
		"several":               {"FROM node\ncopy --chown=1 a b /app/\nADD [\"c d\", \"/\"]", "", "a|b|c d"},
		"continued":             {"FROM node\nCOPY a \\\n# why\n\n  b /app/", "", "a|b"},
		"as Notepad saves it":   {"\ufeffFROM node\r\nCOPY a \\\r\n b /app/\r\n", "", "a|b"},
		"another escape":        {"# escape=`\nFROM node\nCOPY a `\n b /app/", "", "a|b"},
		"not from the context":  {"FROM node\nADD https://a.example/x git@a.example:b /\nCOPY --from=go /go /", "", ""},
		"a here-document":       {"FROM node\nCOPY <<END /x\nCOPY secret /\nEND\nCOPY a /", "", "a"},
		"variables":             {"FROM node\nCOPY apps/${APP:-api}/ \"$B\" /", "", "*|apps/*/"},
		"nested variables":      {"FROM node\nCOPY " + strings.Repeat("${a///", 99) + "x" + strings.Repeat("}", 99) + " /", "", "*"},
		"a bind mount":          {"FROM node\nRUN --mount=target=/src make", "", "."},
		"a file that's mounted": {"FROM node\nRUN --mount=type=bind,source=uv.lock,target=x --mount=type=cache,target=/c uv", "", "uv.lock"},
		"a stage that's unused": {"FROM go AS a\nCOPY a /\nFROM go\nCOPY b /\nFROM node\nCOPY c /", "", "c"},
		"a stage by name":       {"FROM go AS A\nCOPY a /\nFROM node\nRUN --mount=from=a,target=/a true", "", "a"},
		"a stage by number":     {"FROM go\nCOPY a /\nFROM node\nCOPY --from=0 /a /", "", "a"},
		"a stage by variable":   {"FROM go AS a\nCOPY a /\nFROM $BASE", "", "a"},
		"a target":              {"FROM go AS a\nCOPY a /\nFROM a AS b\nCOPY b /\nFROM b\nCOPY c /", "B", "a|b"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := strings.Join(build(t, c.text, c.target).Sources, "|"); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestCopies(t *testing.T) {
	for source, want := range map[string]bool{
		".": true, "/": true, "./": true, "*": true, "src": true, "./src/": true, "../src": true, "src/*/*.ts": true, "$DIR": true,
		"lib": false, "src/a": false, "*.ts": false, "src/api/main.tsx": false,
	} {
		if got := build(t, "FROM node\nCOPY "+source+" /app/", "").Copies("src/api/main.ts"); got != want {
			t.Errorf("COPY %s: got %t", source, got)
		}
	}
}

func TestWhatStarts(t *testing.T) {
	const text = `ARG V=1
FROM go AS tools
CMD ["lint"]
FROM node AS base
WORKDIR /app
ENTRYPOINT ["node", \
  "main.js"]
FROM base AS http
COPY --from=tools /bin/x /
`
	got := build(t, text, "")
	if got.StartLine != 6 || !slices.Equal(got.Start, []string{"node", "main.js", "/app"}) || !slices.Contains(got.Steps, "lint") {
		t.Errorf("got %+v", got)
	}
	if got := build(t, "# why\nFROM node\n", ""); got.StartLine != 2 {
		t.Errorf("with no command, got line %d, want the FROM's", got.StartLine)
	}
}

func TestStandardFrontend(t *testing.T) {
	for start, want := range map[string]bool{
		"":                             true,
		"# syntax=docker/dockerfile:1": true,
		"#syntax = docker.io/docker/dockerfile:1.17-labs \r": true,
		"# syntax=docker/dockerfile:1.0":                     false,
		"# syntax=docker/dockerfile:1@sha256:0a":             false,
		"\ufeff# SYNTAX=example/frontend":                    false,
		"#!/bin/sh\n// syntax=example/frontend":              false,
		"# unknown=1\n# syntax=example/frontend":             false,
		`{"\u0073yntax": "example/frontend"}`:                false,
	} {
		if got := hasStandardFrontend([]byte(start + "\n")); got != want {
			t.Errorf("%q: got %t", start, got)
		}
	}
}

func TestALimitOnSize(t *testing.T) {
	if _, err := Parse([]byte(strings.Repeat("\n", MaxSize+1))); err == nil || !strings.Contains(err.Error(), "4 MiB") {
		t.Errorf("got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("FROM a AS b\nRUN --mount=from=b,src=${X/a/b} <<E\nx\nE\nFROM\nCOPY\nADD [\"a\"]\nCMD a \\\n b", "b")
	f.Add("# escape=`\n\\\nONBUILD COPY . .\nFROM $X\nCOPY [ \"$ /", "")
	f.Fuzz(func(t *testing.T, text, target string) {
		file, err := Parse([]byte(text))
		if err != nil {
			return
		}
		b := file.Build(target)
		if lines := strings.Count(text, "\n") + 1; b.StartLine < 1 || b.StartLine > lines {
			t.Errorf("line %d of %d", b.StartLine, lines)
		}
		if len(b.Sources) == 0 && b.Copies(target) {
			t.Error("a build with no source copies a file")
		}
	})
}

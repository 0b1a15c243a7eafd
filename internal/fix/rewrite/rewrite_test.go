package rewrite_test

import (
	"errors"
	"maps"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/rampart/rampart/internal/fix/rewrite"
	"github.com/rampart/rampart/internal/guard"
)

// An example marks what is «added» to its files, and what is ‹removed›.
type example struct {
	name  string
	level rewrite.Level
	// path and text are the file that starts the server. guard is empty when there is nothing to guard.
	path, text, guard string
	others            map[string]string
	command           string
}

var (
	added   = regexp.MustCompile(`«[^»]*»|‹|›`)
	removed = regexp.MustCompile(`‹[^›]*›|«|»`)
)

var build = rewrite.Build{Dockerfile: "Dockerfile", Context: "."}

// savedAs lists the forms in which editors save a file.
var savedAs = map[string]func(string) string{
	"LF":   func(s string) string { return s },
	"CRLF": func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
	"BOM":  func(s string) string { return "\ufeff" + s },
}

func checkAll(t *testing.T, examples []example) {
	for _, e := range examples {
		for form, save := range savedAs {
			t.Run(e.name+"/"+form, func(t *testing.T) { e.check(t, save) })
		}
	}
}

func (e example) check(t *testing.T, save func(string) string) {
	marked := map[string]string{e.path: e.text}
	maps.Copy(marked, e.others)
	files, want := fstest.MapFS{}, map[string]string{}
	for name, text := range marked {
		before, after := added.ReplaceAllString(text, ""), removed.ReplaceAllString(text, "")
		if before == "" && after != "" {
			want[name] = strings.TrimPrefix(save(after), "\ufeff")
			continue
		}
		files[name] = &fstest.MapFile{Data: []byte(save(before))}
		if after != before {
			want[name] = save(after)
		}
	}
	repository := rewrite.Repository{FS: files, Command: e.command, Build: build}

	proposal, err := repository.Propose(e.path, e.level)
	if e.guard == "" {
		if !errors.Is(err, rewrite.ErrNoServer) {
			t.Fatalf("got %v, and this patch:\n%s", err, proposal.Patch.Diff())
		}
		return
	}
	if err != nil {
		t.Fatal(err)
	}
	if first := proposal.Patch[0]; first.Path != e.guard || !strings.Contains(first.After, guard.HostsVariable) {
		t.Errorf("the first file is %s, and not the guard %s", first.Path, e.guard)
	}
	got := map[string]string{}
	for _, f := range proposal.Patch[1:] {
		got[f.Path] = f.After
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}

	for _, f := range proposal.Patch {
		files[f.Path] = &fstest.MapFile{Data: []byte(f.After)}
	}
	if again, err := repository.Propose(e.path, e.level); !errors.Is(err, rewrite.ErrNoServer) {
		t.Errorf("a second run gave %v, and this patch:\n%s", err, again.Patch.Diff())
	}
}

func TestExistingFileWithTheGuardsName(t *testing.T) {
	files := fstest.MapFS{
		"server.py":     {Data: []byte("import uvicorn\nuvicorn.run(app)\n")},
		"host_guard.py": {Data: []byte(guard.For(guard.Python).Source + "# edited\n")},
	}
	repository := rewrite.Repository{FS: files}
	proposal, err := repository.Propose("server.py", rewrite.Listener)
	if err != nil || len(proposal.Patch) != 1 || proposal.Location.String() != "server.py:2" {
		t.Errorf("an edited guard should be used as it is: got %v, %v", proposal, err)
	}

	files["host_guard.py"].Data = []byte("print('something else')\n")
	_, err = repository.Propose("server.py", rewrite.Listener)
	if err == nil || !strings.Contains(err.Error(), "is not the guard") {
		t.Errorf("another file should not be overwritten: got %v", err)
	}
}

func TestDockerfile(t *testing.T) {
	const script = "import uvicorn\n«\nfrom host_guard import HostGuard\n»uvicorn.run(«HostGuard(»app«)»)\n"
	python := func(name, dockerfile string) example {
		others := map[string]string{"Dockerfile": "FROM python\n" + dockerfile}
		return example{name: name, path: "server.py", text: script, guard: "host_guard.py", others: others}
	}
	checkAll(t, []example{
		python("everything", "COPY . .\n"),
		python("a pattern that covers the guard", "COPY *.py ./\n"),
		python("one file", "«COPY host_guard.py host_guard.py\n»COPY server.py .\n"),
		python("renamed", "«COPY --chown=app host_guard.py /app/host_guard.py\n»COPY --chown=app server.py /app/main.py\n"),
		python("several files", "«COPY host_guard.py /app/host_guard.py\n»COPY a.txt \\\n  server.py /app/\n"),
		{
			name: "a folder of a Go module", path: "cmd/s/main.go", guard: goGuard,
			text: goMain("\t\"net/http\"\n"+goImport, "\thttp.Serve(l, «hostguard.Wrap(»mux«)»)\n"),
			others: map[string]string{
				"go.mod":     "module example.com/m\n",
				"Dockerfile": "FROM golang\n«COPY " + goGuard + " /src/" + goGuard + "\n»COPY cmd/ /src/cmd/\n",
			},
		},
	})
}

func FuzzPropose(f *testing.F) {
	for _, examples := range [][]example{goExamples, nodeExamples, pythonExamples} {
		for _, e := range examples {
			f.Add(added.ReplaceAllString(e.text, ""))
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		files := fstest.MapFS{
			"go.mod":       {Data: []byte("module m\nrequire github.com/gin-gonic/gin v1.10.0\n")},
			"package.json": {Data: []byte(`{"dependencies": {"next": "15"}}`)},
		}
		names := []string{"a.go", "a.py", "a.ts", "a.cjs", "app/route.ts", "middleware.ts", "Dockerfile"}
		for _, name := range names {
			files[name] = &fstest.MapFile{Data: []byte(text)}
		}
		repository := rewrite.Repository{FS: files, Build: build}
		for _, name := range names {
			for _, level := range []rewrite.Level{rewrite.Listener, rewrite.App} {
				proposal, _ := repository.Propose(name, level)
				for _, file := range proposal.Patch {
					if len(file.After) <= len(file.Before) {
						t.Errorf("%s did not grow:\n%s", file.Path, proposal.Patch.Diff())
					}
				}
			}
		}
	})
}

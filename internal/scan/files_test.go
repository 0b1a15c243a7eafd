package scan

import (
	"errors"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/rampart/rampart/internal/boot"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/options"
	"github.com/rampart/rampart/internal/refserver"
)

const allOutputs = "report-file: report\ncapture-file: capture\nmarkdown-file: markdown\nsarif-file: sarif\n"

type silent struct{ boot.Progress }

func (silent) Step(string) {}

func write(t *testing.T, dir, name, content string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

func resolve(t *testing.T, dir string, args ...string) (options.Options, error) {
	t.Helper()
	flags := pflag.NewFlagSet("scan", pflag.ContinueOnError)
	binding := options.Bind(flags, options.Scan)
	if err := flags.Parse(args); err != nil {
		t.Fatal(err)
	}
	return binding.Resolve(dir, func(string) string { return "" })
}

// scanned returns a folder with every output of a scan, and the options that made them.
func scanned(t *testing.T) (dir string, o options.Options) {
	t.Helper()
	server := httptest.NewServer(refserver.New(refserver.Policy{}))
	t.Cleanup(server.Close)
	dir = t.TempDir()
	write(t, dir, ".rampart.yml", allOutputs)
	o, err := resolve(t, dir, "--url", server.URL+"/mcp")
	if err == nil {
		_, err = Run(t.Context(), o, silent{})
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir, o
}

func TestTheConfigFileReplacesOnlyWhatRampartWrote(t *testing.T) {
	dir, o := scanned(t)
	if _, err := resolve(t, dir); err != nil {
		t.Fatal(err)
	}
	markdown, _ := os.ReadFile(filepath.Join(dir, "markdown"))
	others := []string{"report", "capture", "markdown", "sarif"}
	for name, content := range map[string]string{
		"package.json": `{"format": 1, "scripts": {"format": "prettier"}}`,
		"other.sarif":  `{"$schema": "sarif-schema-2.1.0.json", "runs": [{"tool": {"driver": {"name": "CodeQL"}}}]}`,
		"README.md":    string(markdown) + "\nAnd my own notes.\n",
		"__init__.py":  "",
	} {
		write(t, dir, name, content)
		others = append(others, name)
	}
	for _, file := range o.OutputFiles() {
		for _, name := range others {
			write(t, dir, ".rampart.yml", string(file.Kind)+": "+name)
			if _, err := resolve(t, dir); (err == nil) != (name == file.Name) {
				t.Errorf("%s over %s: %v", file.Kind, name, err)
			}
		}
	}
}

func TestARunThatFailsLeavesNoOldResultAndRemovesNothingElse(t *testing.T) {
	dir, o := scanned(t)
	write(t, dir, "markdown", "my notes")
	if _, err := Judge(o, func() (*capture.Capture, error) { return nil, errors.New("no server") }); err == nil {
		t.Fatal("no error")
	}
	var left []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		left = append(left, entry.Name())
	}
	if got := strings.Join(left, " "); got != ".rampart.yml markdown" {
		t.Errorf("left %s", got)
	}
}

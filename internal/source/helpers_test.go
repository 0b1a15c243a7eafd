package source_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/source"
)

// A tree maps paths to their text. The line to be found has the mark, which is not written.
type tree map[string]string

const mark = "◀"

// Small servers, each with its transport on line 2.
const (
	goServer = "import \"github.com/modelcontextprotocol/go-sdk/mcp\"\nvar h = mcp.NewStreamableHTTPHandler(get, nil)\n"
	tsImport = "import { StreamableHTTPServerTransport, SSEServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';\n"
	tsServer = tsImport + "new StreamableHTTPServerTransport({});\n"
	pyServer = "from mcp.server.fastmcp import FastMCP\nmcp = FastMCP('x')\n"
)

// wanted marks a text's last line as the one to be found.
func wanted(text string) string { return strings.TrimSuffix(text, "\n") + mark + "\n" }

func (files tree) write(t testing.TB, dir string) string {
	t.Helper()
	for name, text := range files {
		name = filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(name), 0o750))
		must(t, os.WriteFile(name, []byte(strings.ReplaceAll(text, mark, "")), 0o600))
	}
	return dir
}

func (files tree) marked() capture.Location {
	for name, text := range files {
		if before, _, ok := strings.Cut(text, mark); ok {
			return capture.Location{Path: name, Line: 1 + strings.Count(before, "\n")}
		}
	}
	return capture.Location{}
}

// probed is a capture of a server with that name, which answered in those eras.
func probed(name string, eras ...capture.Era) *capture.Capture {
	c := new(capture.Capture)
	for _, era := range eras {
		c.Endpoints = append(c.Endpoints, &capture.Endpoint{Place: capture.Place{Era: era}, ServerName: name})
	}
	return c
}

func open(t testing.TB, dir string, settings source.Settings) *source.Project {
	t.Helper()
	settings.Workspace = dir
	project, err := source.Open(settings)
	must(t, err)
	return project
}

func locate(t testing.TB, dir string, settings source.Settings, c *capture.Capture) capture.Source {
	t.Helper()
	return open(t, dir, settings).Locate(c)
}

var started = source.Settings{Run: "make"}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

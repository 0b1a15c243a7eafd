//go:build linux

package scan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rampart/rampart/test/testbed"
	"github.com/rampart/rampart/test/testbed/dockerbed"
)

const dummyKey = "dummy0123456789abcdef0123456789abcdef012"

func TestAPortThatOpensBesideStdioIsScannedAsItIs(t *testing.T) {
	t.Parallel()
	script := `[ "$1" = --http ] && exec /server; exec /server -stdio both -open /v2/mcp`
	scan(t, scripted(t, script, map[string]string{"README.md": "start.sh --http"})).
		exits(2).chose().served("127.0.0.1:8000/v2/mcp")
}

func TestAServerThatNeedsNoSearchIsStartedOnce(t *testing.T) {
	t.Parallel()
	dir := scripted(t, "exec /server", map[string]string{"README.md": "MCP_TRANSPORT=http MCP_AUTH_TOKEN=x"})
	scan(t, dir).exits(0).chose().hides("Looking for settings")
}

func TestWhatTheUserSetIsNotChanged(t *testing.T) {
	t.Parallel()
	dir := scripted(t, `[ "$MCP_TRANSPORT$2" = http ] && exec /server; exec /server -stdio exit`,
		map[string]string{"README.md": "MCP_TRANSPORT=http\n"})
	scan(t, dir, "--env", "MCP_TRANSPORT=stdio").exits(1).hides("Also tried")
}

func TestALocalRunIsNotVaried(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	dockerbed.Write(t, dir, map[string]string{"README.md": "# Server\nACME_TRANSPORT=http"})
	scan(t, dir, "--run", "echo >>starts; "+fakeServer(t)+" -stdio exit").
		exits(1).says("`--env ACME_TRANSPORT=http` may switch it to HTTP (from README.md:2)")
	if starts := read(t, dir, "starts"); starts != "\n" {
		t.Errorf("it was started %d times", len(starts))
	}
}

func TestAFailedSearchShowsWhatWasTriedWithNoNetwork(t *testing.T) {
	t.Parallel()
	script := `[ "$MCP_TRANSPORT" = http ] || exec /server -stdio exit
		[ -e /sys/class/net/eth0 ] && exec /server
		echo "Error: cannot reach the database"; exit 3`
	scan(t, scripted(t, script, map[string]string{"README.md": "MCP_TRANSPORT=http"})).exits(1).
		says("Also tried", "The closest was `MCP_TRANSPORT=http`", "cannot reach the database").hides("--env MCP_TRANSPORT")
}

func TestAHelpThatNeverEndsDoesNotHoldTheSearchUp(t *testing.T) {
	t.Parallel()
	script := `[ "$1" = --help ] && exec yes '  --http  serve over HTTP'
		[ "$1" = --http ] && exec /server; exec /server -stdio exit`
	r := scan(t, scripted(t, script, nil)).exits(0).chose("args: --http")
	if peak := peakMemory(r); peak > 100<<20 {
		t.Errorf("rampart took %d MB", peak>>20)
	}
}

func TestANestedDockerfileIsFound(t *testing.T) {
	t.Parallel()
	scan(t, repository(t, map[string]string{"docker/Containerfile": bareDockerfile})).
		exits(0).chose("dockerfile: docker/Containerfile")
}

// It does not run beside the other tests, since a search has only a minute.
func TestPublishedServersGetAGradeWithNoSettings(t *testing.T) {
	packages, image := testbed.Published().Require(t).Installed, dockerbed.Name()
	dockerfile := writeDockerfile(t, "FROM "+dockerbed.Image(t, dockerbed.Node)+"\nCOPY . /node_modules\n")
	dockerbed.Docker(t, "build", "--quiet", "--tag", image, "--file", dockerfile, packages)
	t.Cleanup(func() { dockerbed.Docker(t, "rmi", "--force", image) })
	for name, c := range map[string]struct {
		program string
		chosen  []string
	}{
		"@brave/brave-search-mcp-server": {
			"dist/index.js", []string{"args: --transport http", "env: BRAVE_API_KEY=" + dummyKey},
		},
		"@modelcontextprotocol/server-everything": {"dist/index.js", []string{"args: node dist/index.js streamableHttp"}},
		"@notionhq/notion-mcp-server": {
			"bin/cli.mjs", []string{"args: --transport http", "env: AUTH_TOKEN={token}"},
		},
	} {
		t.Run(strings.TrimPrefix(name, "@"), func(t *testing.T) {
			dir := t.TempDir()
			dockerbed.Write(t, dir, map[string]string{
				"README.md":  read(t, packages, name+"/README.md"),
				"Dockerfile": fmt.Sprintf("FROM %s\nWORKDIR /node_modules/%s\nCMD [\"node\", %q]\n", image, name, c.program),
			})
			// With no network, nothing that a package does at start-up reaches its makers.
			if r := scan(t, dir, "--network", "none").chose(c.chosen...); r.report.Grade == nil {
				t.Errorf("no grade: %q\n%s", r.report.Incomplete, r.stderr.String())
			}
		})
	}
}

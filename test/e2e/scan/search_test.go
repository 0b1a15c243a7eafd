//go:build linux

package scan

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rampart/rampart/test/testbed"
	"github.com/rampart/rampart/test/testbed/dockerbed"
)

// chose checks the settings that the scan worked out, written as "env: A=b".
func (r *run) chose(settings ...string) *run {
	r.t.Helper()
	var got []string
	for _, s := range r.capture.Server.Discovered {
		got = append(got, s.Option+": "+s.Value)
	}
	if !slices.Equal(got, settings) {
		r.t.Errorf("chose %q, want %q\n%s", got, settings, r.stderr.String())
	}
	return r
}

// scripted is a repository whose server is a shell script around the fake one.
func scripted(t *testing.T, script string, more map[string]string) string {
	t.Helper()
	files := map[string]string{"start.sh": script, "Dockerfile": "FROM " + dockerbed.Shell + "\nCOPY . /\nCMD [\"sh\", \"/start.sh\"]\n"}
	maps.Copy(files, more)
	return repository(t, files)
}

const (
	dummyKey = "dummy0123456789abcdef0123456789abcdef012"
	// demanding needs a key, a switch and a token, and says so one at a time.
	demanding = `
		[ "$ACME_KEY" ] || { printf '\033[31mACME_KEY\033[0m is required\n'; exit 1; }
		[ "$1" = --help ] && { echo '  --transport <name>  stdio or http'; exit; }
		[ "$*" = "--transport http" ] || exec /server -stdio exit
		exec /server -weak exit -token "${MCP_AUTH_TOKEN-a-token-that-nobody-knows}"`
)

func TestTheSettingsAreFound(t *testing.T) {
	t.Parallel()
	dir := scripted(t, demanding, map[string]string{".env.example": "ACME_KEY=ak_xxxx\nMCP_AUTH_TOKEN=\nMCP_DISABLE_AUTH=true\n"})
	scan(t, dir).exits(0).chose("args: --transport http", "env: ACME_KEY=ak_"+dummyKey, "env: MCP_AUTH_TOKEN={token}", "network: none")
}

func TestAPortThatOpensDuringTheSearchIsScannedAsItIs(t *testing.T) {
	t.Parallel()
	script := `[ "$1" = --http ] && sleep 1 && exec /server; exec /server -stdio both -open /v2/mcp`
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
	scan(t, dir, "--run", "echo >>starts; "+fakeServer(t)+" -stdio exit").exits(1).says("`--env ACME_TRANSPORT=http` may switch it to HTTP (from README.md:2)")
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
	script := `[ "$1" = --help ] && exec yes 'the same line again'
		[ "$1" = --http ] && exec /server; exec /server -stdio exit`
	r := scan(t, scripted(t, script, map[string]string{"README.md": "start.sh --http"})).exits(0).chose("args: --http")
	if peak := peakMemory(r); peak > 100<<20 {
		t.Errorf("rampart took %d MB", peak>>20)
	}
}

func TestANestedDockerfileIsFound(t *testing.T) {
	t.Parallel()
	scan(t, repository(t, map[string]string{"docker/Containerfile": bareDockerfile})).exits(0).chose("dockerfile: docker/Containerfile")
}

// It does not run beside the other tests, since a search has only a minute.
func TestPublishedServersGetAGradeWithNoSettings(t *testing.T) {
	packages, base := testbed.Published().Require(t).Installed, t.TempDir()
	dockerbed.Copy(t, packages, filepath.Join(base, "node_modules"))
	dockerbed.Write(t, base, map[string]string{"Dockerfile": "FROM " + dockerbed.Image(t, dockerbed.Node) + "\nCOPY node_modules /node_modules\n"})
	image := dockerbed.Build(t, base)
	for name, c := range map[string]struct {
		program string
		chosen  []string
	}{
		"@brave/brave-search-mcp-server":          {"dist/index.js", []string{"args: --transport http", "env: BRAVE_API_KEY=" + dummyKey}},
		"@modelcontextprotocol/server-everything": {"dist/index.js", []string{"args: node dist/index.js streamableHttp"}},
		"@notionhq/notion-mcp-server":             {"bin/cli.mjs", []string{"args: --transport http", "env: AUTH_TOKEN={token}"}},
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

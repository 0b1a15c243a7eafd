//go:build linux

package oauth

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/test/testbed"
	"github.com/rampart/rampart/test/testbed/dockerbed"
)

// rs256Header is how each of the issuer's tokens begins.
const rs256Header = "eyJhbGciOiJSUzI1NiI"

// A result is what one `rampart scan` gave.
type result struct {
	t      *testing.T
	report audit.Report
	// output is all that it printed and saved.
	output string
}

func scan(t *testing.T, dir string, args ...string) result {
	t.Helper()
	saved := filepath.Join(t.TempDir(), "probe.json")
	command := exec.Command(dockerbed.Binary(t), append([]string{"scan", "--json", "--capture-file", saved}, args...)...)
	var stdout, stderr bytes.Buffer
	command.Dir, command.Stdout, command.Stderr = dir, &stdout, &stderr
	_ = command.Run() // The report says how it went.
	r := result{t: t}
	_ = json.Unmarshal(stdout.Bytes(), &r.report) // A scan that fails has none.
	evidence, _ := os.ReadFile(saved)
	r.output = stderr.String() + strings.Join(slices.Concat(r.report.Incomplete, r.report.Notes), "\n")
	for _, secret := range []string{rs256Header, "key-of-"} {
		everything := r.output + stdout.String() + string(evidence)
		if before, _, found := strings.Cut(everything, secret); found {
			t.Errorf("a token appears after %q", before[max(0, len(before)-300):])
		}
	}
	return r
}

func (r result) graded() result {
	r.t.Helper()
	if r.report.Rules == nil || len(r.report.Incomplete) > 0 {
		r.t.Fatalf("no grade:\n%s", r.output)
	}
	return r
}

// judges checks each rule's status.
func (r result) judges(status rules.Status, ids ...rules.ID) result {
	r.t.Helper()
	for _, id := range ids {
		if got := r.report.Rules[id]; got.Status != status {
			r.t.Errorf("%s is %+v, want %v", id, got, status)
		}
	}
	return r
}

func (r result) says(phrase string) {
	r.t.Helper()
	if !strings.Contains(strings.Join(strings.Fields(r.output), " "), phrase) {
		r.t.Errorf("want %q in:\n%s", phrase, r.output)
	}
}

// A starter gives the folder and the flags with which rampart starts a fixture.
type starter func(*testing.T, testbed.Build) (dir string, flags []string)

func scanFixture(t *testing.T, start starter, fixture testbed.Fixture, env []string) result {
	t.Helper()
	build := fixture.Require(t)
	address, err := testbed.FreeAddress(t.Context())
	check(t, err)
	dir, args := start(t, build)
	for _, variable := range append(build.Env(address.Port()), env...) {
		args = append(args, "--env", variable)
	}
	return scan(t, dir, args...)
}

func asProcess(t *testing.T, build testbed.Build) (string, []string) {
	script := fmt.Sprintf("cd '%s' && exec '%s'", build.Dir, strings.Join(build.Command, "' '"))
	dir := t.TempDir()
	check(t, build.WriteSource(dir))
	return dir, []string{"--run", script}
}

// inContainer gives the container no network, so that the issuer is all that the server can reach.
func inContainer(t *testing.T, build testbed.Build) (string, []string) {
	if build.Runtime() == testbed.Go {
		return dockerbed.Repository(t, build.Name), []string{"--network", "none"}
	}
	dir, program := t.TempDir(), string(build.Runtime())
	check(t, build.WriteSource(dir))
	return dir, []string{"--network", "none", "--image", packagesImage(t, build), "--files", program + ":/app/" + program}
}

var building sync.Mutex

// packagesImage holds the packages that were installed for a fixture. It is kept for the next run.
func packagesImage(t *testing.T, build testbed.Build) string {
	base, command := dockerbed.Node, `["node", "/app/server.mjs"]`
	destination := "/node_modules"
	if build.Runtime() == testbed.Python {
		base, command = dockerbed.Python, fmt.Sprintf(`[%q, "/app/server.py"]`, build.Command[0])
		destination = build.Installed // An environment cannot be moved.
	}
	dockerfile := fmt.Sprintf("FROM %s\nCOPY . %s\nCMD %s\n", dockerbed.Image(t, base), destination, command)
	name := "rampart-testbed-packages:" + filepath.Base(filepath.Dir(build.Installed))
	building.Lock()
	defer building.Unlock()
	if dockerbed.Docker(t, "images", "--quiet", name) == "" {
		dir := t.TempDir()
		dockerbed.Write(t, dir, map[string]string{"Dockerfile": dockerfile})
		dockerbed.Docker(t, "build", "--quiet", "--tag", name, "--file", filepath.Join(dir, "Dockerfile"), build.Installed)
	}
	return name
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

//go:build linux

package scan

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rampart/rampart/test/testbed"
	"github.com/rampart/rampart/test/testbed/dockerbed"
)

func sh(t *testing.T, dir, script string, env ...string) string {
	t.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir, command.Env = dir, append(os.Environ(), env...)
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// Each way of building gives another binary, and so another prober image.
func TestHoweverItWasBuilt(t *testing.T) {
	dockerbed.Require(t, "git")
	const module = "github.com/rampart/rampart"
	env := []string{"CHECKOUT=" + testbed.Root(), "MODULE=" + module}
	server := testbed.Named("go-sdk-1.9.1-crossorigin").Require(t).Serve(t)
	image := dockerbed.Build(t, dockerbed.Repository(t, "go-sdk-1.9.1-crossorigin"))

	for name, c := range map[string]struct{ install, rampart, version string }{
		"a release's package": {version: "v9.8.7", install: `
			CGO_ENABLED=0 go build -C "$CHECKOUT" -trimpath -buildvcs=false -o "$PWD/stage/rampart" \
				-ldflags "-s -w -X $MODULE/internal/version.release=v9.8.7" ./cmd/rampart
			tar -C stage -czf rampart.tar.gz rampart && rm -r stage && tar -xzf rampart.tar.gz`},
		// The libraries come from the module cache, and rampart from git, into a cache of the test's own.
		"go install from a git URL": {version: "v0.9.8", install: `
			mkdir origin && (cd "$CHECKOUT" && tar -c go.mod go.sum cmd internal sarif) | tar -x -C origin
			git -C origin init -q && git -C origin add .
			git -C origin -c user.name=test -c user.email=test@example.invalid commit -qm test
			git -C origin tag v0.9.8
			go mod download -C "$CHECKOUT"
			export GIT_ALLOW_PROTOCOL=file GIT_CONFIG_COUNT=1
			export GIT_CONFIG_KEY_0="url.file://$PWD/origin.insteadOf" GIT_CONFIG_VALUE_0="https://$MODULE"
			GOPROXY="file://$(go env GOMODCACHE)/cache/download" GONOPROXY="$MODULE" GOSUMDB=off \
				GOMODCACHE="$PWD/modules" GOBIN="$PWD" CGO_ENABLED=0 go install -trimpath -modcacherw "$MODULE/cmd/rampart@v0.9.8"
			rm -r origin modules`},
		"go run": {rampart: `go run -C "$CHECKOUT" ./cmd/rampart`},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			sh(t, dir, c.install, env...)
			rampart := func(args string) string { return sh(t, dir, cmp.Or(c.rampart, "./rampart")+" "+args, env...) }
			if got := rampart("--version"); !strings.Contains(got, c.version) {
				t.Errorf("--version gives %q, want %s", got, c.version)
			}
			for _, args := range []string{"demo --kind hardened", "probe " + server.URL, "scan --image " + image} {
				if got := rampart(args + " --json"); !strings.Contains(got, `"passed": true`) {
					t.Errorf("%s:\n%s", args, got)
				}
			}
		})
	}
}

func TestANewProberImageReplacesTheOld(t *testing.T) {
	old := "rampart-prober:" + dockerbed.Name()
	dockerbed.Docker(t, "tag", dockerbed.Image(t, dockerbed.Shell), old)
	// A binary with another build id stands for an upgrade.
	dir := t.TempDir()
	sh(t, dir, `go build -C "$CHECKOUT" -ldflags "-w -buildid=$ID" -o "$PWD/rampart" ./cmd/rampart`,
		"CHECKOUT="+testbed.Root(), "ID="+dockerbed.Name())
	r := prepare(t, "", "--image", fakeImage(t))
	r.command.Path = filepath.Join(dir, "rampart")
	r.start().wait().exits(0)
	if dockerbed.Docker(t, "images", "--quiet", old) != "" {
		t.Errorf("%s is still there", old)
	}
}

// A binary for macOS or Windows takes the same path, with the released image's name.
func TestAnotherImageAsTheProber(t *testing.T) {
	t.Parallel()
	prepare(t, "", "--image", fakeImage(t)).with("RAMPART_PROBER_IMAGE=" + dockerbed.ActionImage(t)).start().wait().
		exits(0)

	unpublished := dockerbed.PrivateRegistry(t).Address + "/rampart:v0.0.0"
	prepare(t, "", "--image", fakeImage(t)).with("RAMPART_PROBER_IMAGE="+unpublished).start().wait().
		exits(1).says("could not pull the prober's image "+unpublished, "docker build -t rampart .")
}

func TestInItsOwnImageRampartMakesNoOther(t *testing.T) {
	t.Parallel()
	// A derived image tells this test's containers from the others'.
	image := dockerbed.Build(t, repository(t, map[string]string{"Dockerfile": "FROM " + dockerbed.ActionImage(t)}))
	scanner := dockerbed.Start(t, "-v", "/var/run/docker.sock:/var/run/docker.sock", image,
		"scan", "--image", fakeImage(t), "--args=-unready 1h", forever)
	defer dockerbed.Docker(t, "stop", "--time=60", scanner)
	eventually(t, "the prober runs in that image", func() bool {
		return dockerbed.Docker(t, "ps", "--quiet", "--filter=label=rampart.prober=true", "--filter=ancestor="+image) != ""
	})
}

func TestTheImageServesAShellAsInGitLab(t *testing.T) {
	t.Parallel()
	dir := dockerbed.Repository(t, "go-sdk-1.9.1-crossorigin")
	dockerbed.Docker(t, "run", "--rm", "--entrypoint=", "-v", "/var/run/docker.sock:/var/run/docker.sock",
		"-v", dir+":/builds", "-w", "/builds", dockerbed.ActionImage(t),
		"sh", "-c", "rampart scan --sarif-file rampart.sarif")
	_, err := os.Stat(filepath.Join(dir, "rampart.sarif"))
	check(t, err)
}

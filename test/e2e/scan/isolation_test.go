//go:build linux

package scan

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/rampart/rampart/test/testbed/dockerbed"
)

type inspected struct {
	Args   []string
	Config struct{ Env []string }
	Mounts []struct{ Type, Name string }

	HostConfig struct {
		SecurityOpt, CapDrop []string
		Memory, PidsLimit    int64
		PidMode              string
		ReadonlyRootfs       bool
		PortBindings         map[string]json.RawMessage
		LogConfig            struct{ Type string }
	}
}

func inspect(t *testing.T, container string) (c inspected) {
	t.Helper()
	check(t, json.Unmarshal([]byte(dockerbed.Docker(t, "inspect", "--format={{json .}}", container)), &c))
	return c
}

// stalled is a scan that builds its image and then waits for a server that never becomes ready.
func stalled(t *testing.T, args ...string) *run {
	t.Helper()
	dir := repository(t, map[string]string{"Dockerfile": bareDockerfile + "VOLUME /data\nEXPOSE 8000\n"})
	return prepare(t, dir, append([]string{"--args=-unready 1h", forever}, args...)...).start()
}

func TestTheServerIsConfined(t *testing.T) {
	t.Parallel()
	const token = "tok_5f1c9a7e3b2d4c6f8a0e"
	r := stalled(t, "--token", token)
	serverID, proberID := r.container("server"), r.container("prober")
	server, prober := inspect(t, serverID), inspect(t, proberID)
	serverHost, proberHost := server.HostConfig, prober.HostConfig
	for promise, kept := range map[string]bool{
		"the server gains no privileges":        slices.Contains(serverHost.SecurityOpt, "no-new-privileges"),
		"the server has limits":                 serverHost.Memory > 0 && serverHost.PidsLimit > 0,
		"the server's log is not stored":        serverHost.LogConfig.Type == "none",
		"the server mounts only its own volume": len(server.Mounts) == 1 && server.Mounts[0].Type == "volume",
		"no port is published":                  len(serverHost.PortBindings)+len(proberHost.PortBindings) == 0,
		"neither sees the other's processes":    serverHost.PidMode == "" && proberHost.PidMode == "",
		"the prober can write nowhere":          proberHost.ReadonlyRootfs && len(prober.Mounts) == 0,
		"the prober has no capability":          slices.Contains(proberHost.CapDrop, "ALL"),
	} {
		if !kept {
			t.Errorf("it is not so that %s:\n%+v\n%+v", promise, server, prober)
		}
	}
	if strings.Contains(dockerbed.Docker(t, "inspect", serverID, proberID), token) {
		t.Error("the token is in a container's configuration")
	}
	check(t, r.command.Process.Signal(syscall.SIGTERM))
	r.wait().exits(1).says("stopped")
	if dockerbed.Docker(t, "volume", "ls", "--quiet", "--filter=name="+server.Mounts[0].Name) != "" {
		t.Error("the server's volume is left")
	}
}

func TestLinksDoNotLeadOutOfTheWorkspace(t *testing.T) {
	t.Parallel()
	outside := writeDockerfile(t, "the runner's secret")
	dir := repository(t, nil)
	check(t, os.Symlink(outside, filepath.Join(dir, "Dockerfile")))
	check(t, os.Symlink(outside, filepath.Join(dir, "config.yaml")))
	scan(t, dir).exits(1).says("leads out of the workspace").hides("runner's secret")
	scan(t, dir, "--image", fakeImage(t), "--files", "config.yaml:/config.yaml").
		exits(1).says("leads out of the workspace")
	scan(t, dir, "--image", dockerbed.Shell, "--run", "./server -read config.yaml").exits(1).says("no such file")
}

func TestAnInterruptedBuildLeavesNothing(t *testing.T) {
	t.Parallel()
	const dockerfile = "FROM " + dockerbed.Shell + "\nRUN echo step $((6*7)); sleep 3600\n"
	temporary := t.TempDir()
	r := prepare(t, repository(t, map[string]string{"Dockerfile": dockerfile})).with("TMPDIR=" + temporary).start()
	eventually(t, "the build runs", func() bool { return strings.Contains(r.stderr.String(), "step 42") })
	check(t, r.command.Process.Signal(os.Interrupt))
	r.wait().exits(1).says("stopped")
	if left, _ := filepath.Glob(filepath.Join(temporary, "rampart*")); left != nil {
		t.Errorf("left behind: %s", left)
	}
}

func TestWhatAKilledScanLeftIsSweptAndALiveOneIsNot(t *testing.T) {
	t.Parallel()
	killed, live := stalled(t), stalled(t)
	killed.container("prober")
	killed.container("server")
	live.container("server")
	check(t, killed.command.Process.Kill())
	_ = killed.command.Wait()
	eventually(t, "the prober ends with its scan", func() bool { return killed.running("prober") == nil })

	scanFake(t, "-page").exits(0)
	if left := killed.objects(); left != nil {
		t.Errorf("not swept:\n%s", left)
	}
	if live.running("server") == nil {
		t.Error("the live scan lost its server")
	}
	check(t, live.command.Process.Signal(os.Interrupt))
	live.wait().exits(1).says("stopped")
}

func TestEightScansAtOnce(t *testing.T) {
	dir := dockerbed.Repository(t, "go-sdk-1.3.1")
	var runs []*run
	for range 8 {
		runs = append(runs, prepare(t, dir).start())
	}
	var waiting sync.WaitGroup
	for _, r := range runs {
		waiting.Go(func() { r.wait() })
	}
	waiting.Wait()
	for _, r := range runs {
		r.exits(2).finds("RBND02")
		if !slices.Equal(r.findings(), runs[0].findings()) {
			t.Errorf("findings %v differ from %v", r.findings(), runs[0].findings())
		}
	}
}

func TestARunawayMeetsTheMemoryLimit(t *testing.T) {
	t.Parallel()
	const fill = "dd if=/dev/zero of=/dev/null bs=5G count=1 iflag=fullblock"
	scan(t, "", "--image", dockerbed.Image(t, dockerbed.Shell), "--run", fill, forever).exits(1).says("limit of 4 GiB")
}

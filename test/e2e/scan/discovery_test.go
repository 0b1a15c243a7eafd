//go:build linux

package scan

import (
	"slices"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/test/testbed/dockerbed"
)

func TestDiscovery(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		server string
		code   int
		served []string
	}{
		"IPv6 loopback":                 {"-listen [::1]:8000", 0, []string{"[::1]:8000/mcp"}},
		"a metrics port first":          {"-metrics 200", 0, []string{"127.0.0.1:8000/mcp"}},
		"a guarded metrics port first":  {"-metrics 401", 0, []string{"127.0.0.1:8000/mcp"}},
		"a web page at every path":      {"-page -paths /api/mcp", 0, []string{"127.0.0.1:8000/api/mcp"}},
		"a redirect to the slash":       {"-paths /mcp/", 0, []string{"127.0.0.1:8000/mcp/"}},
		"a second, open endpoint":       {"-open /v2/mcp", 2, []string{"127.0.0.1:8000/mcp", "127.0.0.1:8000/v2/mcp"}},
		"listening before it is ready":  {"-unready 700ms", 0, []string{"127.0.0.1:8000/mcp"}},
		"a port that opens mid-battery": {"-late 127.0.0.1:8001", 2, []string{"127.0.0.1:8000/mcp", "127.0.0.1:8001/mcp"}},
		"stdio as well as HTTP":         {"-stdio both", 0, []string{"127.0.0.1:8000/mcp"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scanFake(t, c.server).exits(c.code).served(c.served...)
		})
	}
}

func TestPortAndPathNarrowTheSearch(t *testing.T) {
	t.Parallel()
	r := scanFake(t, "-paths /odd -late 127.0.0.1:8001", "--port", "8000", "--path", "/odd").
		exits(0).served("127.0.0.1:8000/odd")
	if slices.ContainsFunc(r.capture.Endpoints, func(d *capture.Endpoint) bool { return d.Address == "127.0.0.1:8001" }) {
		t.Error("a port that was not named was probed")
	}
}

func TestTheReportSaysWhatWasTested(t *testing.T) {
	t.Parallel()
	r := scanFake(t, "-listen 127.0.0.1:9000").exits(0).served("127.0.0.1:9000/mcp").says("listens on loopback only")
	tested := r.report.Tested
	if strings.Join(tested.Command, " ") != "/server -listen 127.0.0.1:9000" ||
		!slices.Equal(tested.Listeners, []string{"127.0.0.1:9000"}) ||
		len(tested.Places) == 0 || tested.Places[0].Era != capture.Streamable {
		t.Errorf("tested: %+v", tested)
	}
}

func TestAWildcardBindIsProbedOnTheContainersOwnAddress(t *testing.T) {
	t.Parallel()
	image := dockerbed.Build(t, dockerbed.Repository(t, "go-sdk-1.9.1-wildcard"))
	for _, network := range []string{"bridge", "none", dockerbed.Network(t)} {
		r := scan(t, "", "--image", image, "--network", network).exits(2).hides("listens on loopback only")
		finding := r.finds("RBND02")
		if slices.ContainsFunc(finding.Places, capture.Place.Loopback) || len(finding.Places) == 0 {
			t.Errorf("on %s, rebinding is said to work at %v", network, finding.Places)
		}
		message := strings.ToLower(finding.Message)
		if !strings.Contains(message, "loopback") || !strings.Contains(message, "published") {
			t.Errorf("the message does not set loopback against the published port: %s", finding.Message)
		}
		if len(r.capture.Server.Listeners) != 1 {
			t.Errorf("on %s, the listeners are %v", network, r.capture.Server.Listeners)
		}
	}
}

func TestAServerThatDiesMidwayDoesNotPass(t *testing.T) {
	t.Parallel()
	r := scanFake(t, "-die-at 12")
	if exit := r.capture.Server.Exit; r.code == 0 || exit == nil || *exit != (capture.Exit{Code: 7}) {
		t.Errorf("exit code %d, and the server's exit is %+v\n%s", r.code, exit, r.stderr.String())
	}
}

func TestTheLogIsReadToTheEndOfAFlood(t *testing.T) {
	t.Parallel()
	r := scanFake(t, "-flood -log-token -token {token}").exits(2).judges("AUTH09", rules.Fail)
	if peak := peakMemory(r); peak > 100<<20 {
		t.Errorf("rampart took %d MB", peak>>20)
	}
}

func TestAnAnnouncedPortIsWaitedFor(t *testing.T) {
	t.Parallel()
	const server = "-delayed 127.0.0.1:8001"
	t.Run("by the log", func(t *testing.T) {
		t.Parallel()
		scanFake(t, server+" -say 'admin server on port 8001'").exits(2).served("127.0.0.1:8001/mcp")
	})
	t.Run("by the image", func(t *testing.T) {
		t.Parallel()
		dir := repository(t, map[string]string{"Dockerfile": bareDockerfile + "EXPOSE 8000 8001\n"})
		scan(t, dir, "--args="+server).exits(2).served("127.0.0.1:8001/mcp")
	})
}

func TestAnEndpointThatOnlyTheLogNames(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"-say", "-say-late"} {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			scanFake(t, "-open /1/weather/mcp "+flag+" 'Endpoint: /:tenant/weather/mcp'").
				exits(2).served("127.0.0.1:8000/1/weather/mcp")
		})
	}
}

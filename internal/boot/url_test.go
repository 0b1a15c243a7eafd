package boot

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/refserver"
)

func TestAim(t *testing.T) {
	for address, want := range map[string]string{
		"http://localhost:8000/mcp":   `http [127.0.0.1:8000 [::1]:8000] localhost:8000 ["/mcp"] local`,
		"http://0.0.0.0:8000/":        `http [127.0.0.1:8000 [::1]:8000] localhost:8000 [] local`,
		"http://[::1]/a%2Fb":          `http [[::1]:80] [::1] ["/a%2Fb"] local`,
		"https://192.0.2.7?key=value": `https [192.0.2.7:443] 192.0.2.7 ["/"] remote`,
	} {
		endpoint, _ := url.Parse(address)
		var plan probe.Plan
		aim(t.Context(), &plan, endpoint)
		got := fmt.Sprintf("%s %v %s %q %s", plan.Scheme, plan.Addresses, plan.Host, plan.Paths, plan.Deployment)
		if got != want {
			t.Errorf("%s: got %s", address, got)
		}
	}
}

type silent struct{}

func (silent) Step(string) {}

func (silent) Log(string) io.WriteCloser { return nil }

func scanURL(t *testing.T, address string, patience time.Duration) *capture.Capture {
	t.Helper()
	c, err := Scan(t.Context(), Job{
		Target: Target{URL: address, StartupTimeout: patience}, Progress: silent{},
		Routes: func() []probe.Route { return nil },
	})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestAURLsPasswordAndQueryAreSentAndNeverShown(t *testing.T) {
	mcp := refserver.New(refserver.Policy{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		w.Header().Set("Location", "/login?"+r.URL.RawQuery+"&password="+password)
		switch {
		case r.URL.Path != "/mcp":
			w.WriteHeader(http.StatusFound)
		case password != "hunter2-password" || r.URL.Query().Get("key") != "hunter2-query":
			w.WriteHeader(http.StatusUnauthorized)
		default:
			mcp.ServeHTTP(w, r)
		}
	}))
	defer server.Close()
	for path, served := range map[string]bool{"/mcp": true, "/x/y": false} {
		c := scanURL(t, strings.Replace(server.URL, "//", "//me:hunter2-password@", 1)+path+"?key=hunter2-query", time.Hour)
		if c.Served() != served || c.Server.Name != server.URL+path {
			t.Errorf("%s: served %t, as %s", path, c.Served(), c.Server.Name)
		}
		if saved, _ := c.Encode(); strings.Contains(string(saved), "hunter2") || !strings.Contains(string(saved), "/login?") {
			t.Errorf("%s: the capture holds a secret, or not the reply that echoed it", path)
		}
	}
}

func TestAURLIsWaitedForOnlyWithAStartupTimeout(t *testing.T) {
	mcp := refserver.New(refserver.Policy{})
	var refusals atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if refusals.Add(-1) >= 0 {
			w.WriteHeader(http.StatusBadGateway)
		} else {
			mcp.ServeHTTP(w, r)
		}
	}))
	defer server.Close()
	refusals.Store(12)
	if scanURL(t, server.URL+"/mcp", 0).Served() {
		t.Error("it was waited for")
	}
	if !scanURL(t, server.URL+"/mcp", time.Hour).Served() {
		t.Error("it was not waited for")
	}
}

func TestAStrayLastSlashIsForgiven(t *testing.T) {
	mcp := refserver.New(refserver.Policy{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/plain" && r.URL.Path != "/slashed/" {
			http.NotFound(w, r)
			return
		}
		r.URL.Path = "/mcp"
		mcp.ServeHTTP(w, r)
	}))
	defer server.Close()
	for typed, want := range map[string]string{"/plain/": "/plain", "/plain//?a=b": "/plain", "/slashed/": "/slashed/"} {
		if c := scanURL(t, server.URL+typed, 0); !c.Served() || c.Endpoints[0].Route != want {
			t.Errorf("%s: the endpoints are %d", typed, len(c.Endpoints))
		}
	}
	if c := scanURL(t, server.URL+"/absent/", 0); c.Answered() || c.Misses[0].Route != "/absent/" {
		t.Errorf("the misses are %+v", c.Misses)
	}
}

//go:build linux

// Package hostile runs the real binary against servers that try to hang it, swell it or fool it.
package hostile

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rampart/rampart/internal/refserver"
	"github.com/rampart/rampart/internal/refserver/refoauth"
	"github.com/rampart/rampart/test/testbed/dockerbed"
)

func TestFromTheStart(t *testing.T) {
	t.Parallel()
	forEach(t, misdeeds(bystander(t)), func(t *testing.T, misdeed http.HandlerFunc) {
		probe(t, serve(t, misdeed)).wantNoGrade(t)
	})
}

func TestAfterTheControl(t *testing.T) {
	t.Parallel()
	forEach(t, misdeeds(bystander(t)), func(t *testing.T, misdeed http.HandlerFunc) {
		var turned atomic.Bool
		fromFirstOrigin := func(r *http.Request) bool {
			if r.Header.Get("Origin") != "" {
				turned.Store(true)
			}
			return turned.Load()
		}
		probe(t, serveMixed(t, refserver.New(refserver.Policy{}), fromFirstOrigin, misdeed)).wantNoGrade(t)
	})
}

// A sound endpoint gets its grade, whatever the routes and WebSockets beside it do.
func TestOnRoutes(t *testing.T) {
	t.Parallel()
	isOther := func(r *http.Request) bool {
		return r.Header.Get("Upgrade") != "" || strings.Contains(r.Header.Get("Accept"), "*/*")
	}
	forEach(t, routeMisdeeds(bystander(t)), func(t *testing.T, misdeed http.HandlerFunc) {
		r := probe(t, serveMixed(t, refserver.New(refserver.Policy{}), isOther, misdeed))
		if r.code != 0 {
			t.Errorf("exit code %d:\n%s", r.code, r.output)
		}
		// Only a socket that was opened gives this finding.
		if strings.Contains(t.Name(), "WebSocket") && !strings.Contains(r.output, "ROUTE05") {
			t.Errorf("no WebSocket was opened:\n%s", r.output)
		}
	})
}

// With no token from the sign-in, the endpoint gets no grade.
func TestInASignIn(t *testing.T) {
	t.Parallel()
	isAuthorization := func(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/authorize") }
	forEach(t, signInMisdeeds(bystander(t)), func(t *testing.T, misdeed http.HandlerFunc) {
		sound := refserver.New(refserver.Policy{OAuth: refoauth.New(refoauth.Policy{Mode: refoauth.Login})})
		probe(t, serveMixed(t, sound, isAuthorization, misdeed)).wantNoGrade(t)
	})
}

// A server that does its job, with every reply as large as rampart will read.
func TestFatReplies(t *testing.T) {
	t.Parallel()
	var count atomic.Int64
	sound := refserver.New(refserver.Policy{Stateless: true}.With(refserver.NoGuard))
	padding := bytes.Repeat([]byte{' '}, 7<<20)
	r := probe(t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Mcp-Session-Id", strings.Repeat(fmt.Sprintf("%08d", count.Add(1)), 3900))
		sound.ServeHTTP(w, r)
		_, _ = w.Write(padding)
	}))
	if !strings.Contains(r.output, "RBND02") {
		t.Errorf("exit code %d:\n%s", r.code, r.output)
	}
}

func TestProxyVariablesDivertNothing(t *testing.T) {
	proxy, _ := strings.CutSuffix(bystander(t), "/mcp")
	url := serve(t, refserver.New(refserver.Policy{}).ServeHTTP)
	_, port, _ := net.SplitHostPort(strings.TrimSuffix(strings.TrimPrefix(url, "http://"), "/mcp"))
	cmd := exec.CommandContext(t.Context(), dockerbed.Binary(t), "probe", "http://localhost:"+port+"/mcp")
	cmd.Dir, cmd.Env = t.TempDir(), []string{"HTTP_PROXY=" + proxy, "http_proxy=" + proxy, "ALL_PROXY=" + proxy, "NO_PROXY="}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

package probe_test

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/refserver"
	"github.com/rampart/rampart/internal/rules"
)

var (
	sound     = refserver.Policy{}
	unguarded = sound.With(refserver.NoGuard)
)

// A quirk is something that a server does before, or in the place of, the reference handler.
type quirk func(w http.ResponseWriter, r *http.Request, body string, next http.Handler)

func serve(t *testing.T, policy refserver.Policy, q quirk) (*httptest.Server, probe.Plan) {
	t.Helper()
	next := refserver.New(policy)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(io.LimitReader(r.Body, 2<<20))
		r.Body = io.NopCloser(bytes.NewReader(body))
		q(w, r, string(body), next)
	}))
	t.Cleanup(func() { _ = server.Config.Close() })
	plan := probe.Plan{Addresses: []string{server.Listener.Addr().String()}, Scheme: "http", Paths: []string{"/mcp"}, Deployment: capture.Local}
	if policy.Tokens != nil {
		plan.Token = policy.Tokens[0]
	}
	return server, plan
}

func plain(w http.ResponseWriter, r *http.Request, _ string, next http.Handler) { next.ServeHTTP(w, r) }

func isHandshake(body string) bool { return strings.Contains(body, `"initialize"`) }

// recorded passes the request on, and returns the reply for the caller to send or change.
func recorded(r *http.Request, next http.Handler) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	next.ServeHTTP(reply, r)
	return reply
}

func send(w http.ResponseWriter, reply *httptest.ResponseRecorder) {
	maps.Copy(w.Header(), reply.Header())
	w.WriteHeader(reply.Code)
	_, _ = w.Write(reply.Body.Bytes())
}

func judge(t *testing.T, plan probe.Plan) (*audit.Report, *capture.Capture) {
	c := checks.Run(t.Context(), plan)
	c.Server.Kind = capture.RunningURL
	return audit.Judge(c, audit.Policy{FailOn: rules.High}), c
}

func fired(r *audit.Report) string {
	var ids []string
	for _, f := range r.Findings {
		if f.Rule != "RBND05" {
			ids = append(ids, string(f.Rule))
		}
	}
	slices.Sort(ids)
	return strings.Join(ids, " ")
}

func wantComplete(t *testing.T, r *audit.Report, fires string) {
	t.Helper()
	if r.Incomplete != nil || fired(r) != fires {
		t.Errorf("fired %q, want %q; incomplete: %q", fired(r), fires, r.Incomplete)
	}
}

func wantIncomplete(t *testing.T, r *audit.Report, advice string) {
	t.Helper()
	if r.Passed || r.Grade != nil || !strings.Contains(strings.Join(r.Incomplete, " "), advice) {
		t.Errorf("passed = %v; want incomplete with %q, got %q", r.Passed, advice, r.Incomplete)
	}
}

const wideOpen = "RBND01 RBND02 RBND03 RBND04"

// bothWays checks that a quirk neither hides a flaw nor passes for one.
func bothWays(t *testing.T, newQuirk func() quirk) {
	t.Helper()
	for fires, policy := range map[string]refserver.Policy{"": sound, wideOpen: unguarded} {
		_, plan := serve(t, policy, newQuirk())
		r, _ := judge(t, plan)
		wantComplete(t, r, fires)
	}
}

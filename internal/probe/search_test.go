package probe_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/refserver"
)

func TestGuardForgottenOnAnotherRoute(t *testing.T) {
	for _, route := range []string{"/mcp/", "/mcp_message"} {
		forgotten := refserver.New(unguarded.With(refserver.AnyPath))
		_, plan := serve(t, sound, func(w http.ResponseWriter, r *http.Request, _ string, next http.Handler) {
			if r.URL.Path == route {
				next = forgotten
			}
			next.ServeHTTP(w, r)
		})
		r, _ := judge(t, plan)
		if wantComplete(t, r, wideOpen); len(r.Findings[0].Places) != 1 || r.Findings[0].Places[0].Route != route {
			t.Errorf("found at %v, want %s", r.Findings[0].Places, route)
		}
	}
}

func TestBothErasOnOneRoute(t *testing.T) {
	_, plan := serve(t, refserver.Policy{SSE: true}.With(refserver.UnguardedSSE), func(w http.ResponseWriter, r *http.Request, _ string, next http.Handler) {
		switch {
		case r.URL.Path == "/sse":
			r.URL.Path = "/none"
		case r.URL.Path == "/mcp" && r.Method == http.MethodGet && r.Header.Get("Mcp-Session-Id") == "":
			r.URL.Path = "/sse"
		}
		next.ServeHTTP(w, r)
	})
	r, _ := judge(t, plan)
	wantComplete(t, r, wideOpen+" VER02")
}

func TestFoundOnRarerRoutes(t *testing.T) {
	for fires, policy := range map[string]refserver.Policy{"": sound, wideOpen: unguarded} {
		_, plan := serve(t, policy, func(w http.ResponseWriter, r *http.Request, _ string, next http.Handler) {
			switch r.URL.Path {
			case "/":
				w.WriteHeader(http.StatusForbidden)
			case "/v1/mcp", "/v2/mcp":
				r.URL.Path = "/mcp"
				next.ServeHTTP(w, r)
			default:
				http.NotFound(w, r)
			}
		})
		plan.Paths = nil
		r, _ := judge(t, plan)
		if wantComplete(t, r, fires); len(r.Tested.Places) != 2 {
			t.Errorf("tested %v", r.Tested.Places)
		}
	}
}

func TestRedirectToTheSlash(t *testing.T) {
	bothWays(t, func() quirk {
		return func(w http.ResponseWriter, r *http.Request, _ string, next http.Handler) {
			if r.URL.Path == "/mcp" {
				http.Redirect(w, r, "http://"+r.Host+"/mcp/", http.StatusTemporaryRedirect)
				return
			}
			r.URL.Path = strings.TrimSuffix(r.URL.Path, "/")
			next.ServeHTTP(w, r)
		}
	})
}

func TestDiagnoses(t *testing.T) {
	for advice, refuse := range map[string]func(http.ResponseWriter){
		"set `host`":         func(w http.ResponseWriter) { http.Error(w, "Invalid Host header", http.StatusMisdirectedRequest) },
		"give `token`":       func(w http.ResponseWriter) { w.WriteHeader(http.StatusForbidden) },
		"`RAMPART_TOKEN`":    func(w http.ResponseWriter) { w.WriteHeader(http.StatusUnauthorized) },
		"That is a web page": func(w http.ResponseWriter) { _, _ = fmt.Fprint(w, "<html>Welcome</html>") },
		"Check the path":     func(w http.ResponseWriter) { w.WriteHeader(http.StatusNotFound) },
		"rate limit":         func(w http.ResponseWriter) { w.WriteHeader(http.StatusTooManyRequests) },
	} {
		_, plan := serve(t, sound, func(w http.ResponseWriter, _ *http.Request, _ string, _ http.Handler) { refuse(w) })
		r, _ := judge(t, plan)
		if wantIncomplete(t, r, advice); r.ExitCode() != audit.ExitError {
			t.Errorf("%s: exit code %d", advice, r.ExitCode())
		}
	}

	_, plan := serve(t, refserver.Hardened(), plain)
	plan.Token = "not-the-token"
	r, _ := judge(t, plan)
	wantIncomplete(t, r, "does not accept the credentials")

	_, plan = serve(t, sound, plain)
	plan.Paths = []string{"/mcp", "/second"}
	r, _ = judge(t, plan)
	wantIncomplete(t, r, "/second")
}

package probe_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/refserver"
)

func TestWithoutTheToken(t *testing.T) {
	_, plan := serve(t, refserver.Hardened().With(refserver.SteerableMetadata, refserver.AnyToken), plain)
	plan.Token = ""
	r, c := judge(t, plan)
	if wantIncomplete(t, r, "oauth-protected-resource"); fired(r) != "AUTH02 AUTH11" || r.ExitCode() != audit.ExitFailed {
		t.Errorf("a stranger saw %q", fired(r))
	}
	if r := audit.Judge(c, audit.Policy{AllowIncomplete: true}); !r.Passed || r.Grade != nil {
		t.Errorf("allow-incomplete: passed = %v, grade = %v", r.Passed, r.Grade)
	}
}

func TestAQueryIsAKeyOrAnAddress(t *testing.T) {
	for status, fires := range map[int]string{http.StatusUnauthorized: "RBND06 RBND07", http.StatusNotFound: wideOpen} {
		_, plan := serve(t, unguarded, func(w http.ResponseWriter, r *http.Request, _ string, next http.Handler) {
			if r.URL.RawQuery != "k=Hd72mXq0" {
				w.Header().Set("WWW-Authenticate", "Key")
				w.WriteHeader(status)
			} else {
				next.ServeHTTP(w, r)
			}
		})
		plan.Query = "k=Hd72mXq0"
		r, _ := judge(t, plan)
		wantComplete(t, r, fires)
	}
}

func TestAForgedHostPassesForTheToken(t *testing.T) {
	for name, exempt := range map[string]func(host string) bool{
		"localhost":    func(host string) bool { return host == "localhost" },
		"another name": func(host string) bool { return strings.HasPrefix(host, capture.Attacker) },
	} {
		_, plan := serve(t, refserver.Hardened().With(refserver.AnyHost, refserver.AnyOrigin), func(w http.ResponseWriter, r *http.Request, _ string, next http.Handler) {
			if exempt(r.Host) {
				r.Header.Set("Authorization", "Bearer "+refserver.DemoToken)
			}
			next.ServeHTTP(w, r)
		})
		plan.Host = "mcp.example"
		if r, _ := judge(t, plan); !strings.Contains(fired(r), "AUTH01") {
			t.Errorf("%s: fired %q", name, fired(r))
		}
	}
}

func TestOneEraLockedAndAnotherOpen(t *testing.T) {
	_, plan := serve(t, refserver.Policy{Modern: true}, func(w http.ResponseWriter, r *http.Request, _ string, next http.Handler) {
		if r.Header.Get("Mcp-Method") == "" {
			w.WriteHeader(http.StatusUnauthorized)
		} else {
			next.ServeHTTP(w, r)
		}
	})
	r, _ := judge(t, plan)
	wantIncomplete(t, r, "`token`")
	plan.Token = refserver.DemoToken
	if r, _ = judge(t, plan); !strings.Contains(fired(r), "AUTH01") {
		t.Errorf("fired %q", fired(r))
	}
}

func TestTokenCheckedOnlyAfterTheHandshake(t *testing.T) {
	_, plan := serve(t, sound, func(w http.ResponseWriter, r *http.Request, body string, next http.Handler) {
		if !isHandshake(body) && r.URL.Path == "/mcp" && !strings.EqualFold(r.Header.Get("Authorization"), "Bearer "+refserver.DemoToken) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			w.WriteHeader(http.StatusUnauthorized)
		} else {
			next.ServeHTTP(w, r)
		}
	})
	plan.Paths, plan.Token = nil, refserver.DemoToken
	r, _ := judge(t, plan)
	wantComplete(t, r, "")
}

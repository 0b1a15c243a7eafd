package probe_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/refserver"
)

func TestFewSessions(t *testing.T) {
	t.Parallel()
	for _, limit := range []struct{ sessions, status int }{{1, 400}, {1, 500}, {1, 429}, {3, 503}, {5, 400}} {
		t.Run(fmt.Sprint(limit), func(t *testing.T) {
			t.Parallel()
			bothWays(t, func() quirk {
				var mu sync.Mutex
				opened := 0
				return func(w http.ResponseWriter, r *http.Request, body string, next http.Handler) {
					mu.Lock()
					defer mu.Unlock()
					if isHandshake(body) && opened >= limit.sessions && r.URL.Path == "/mcp" {
						http.Error(w, "already initialized", limit.status)
						return
					}
					if next.ServeHTTP(w, r); w.Header().Get("Mcp-Session-Id") != "" {
						opened++
					}
				}
			})
		})
	}
}

func TestNewSessionEndsTheLast(t *testing.T) {
	bothWays(t, func() quirk {
		var mu sync.Mutex
		current := ""
		return func(w http.ResponseWriter, r *http.Request, _ string, next http.Handler) {
			mu.Lock()
			defer mu.Unlock()
			if id := r.Header.Get("Mcp-Session-Id"); id != "" && id != current {
				r.Header.Set("Mcp-Session-Id", "gone")
			}
			if next.ServeHTTP(w, r); w.Header().Get("Mcp-Session-Id") != "" {
				current = w.Header().Get("Mcp-Session-Id")
			}
		}
	})
}

func TestARefusalEndsTheSession(t *testing.T) {
	bothWays(t, func() quirk {
		var ended sync.Map
		return func(w http.ResponseWriter, r *http.Request, _ string, next http.Handler) {
			id := r.Header.Get("Mcp-Session-Id")
			if _, gone := ended.Load(id); gone {
				r.Header.Set("Mcp-Session-Id", "gone")
			}
			reply := recorded(r, next)
			if reply.Code >= 400 && id != "" {
				ended.Store(id, true)
			}
			send(w, reply)
		}
	})
}

func TestGuardOnTheHandshakeOnly(t *testing.T) {
	_, plan := serve(t, unguarded.With(refserver.AnyPath), func(w http.ResponseWriter, r *http.Request, body string, next http.Handler) {
		if isHandshake(body) && (strings.Contains(r.Host, capture.Attacker) || r.Header.Get("Origin") != "") {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
	r, _ := judge(t, plan)
	wantComplete(t, r, "RBND06 RBND07 XPORT06")
}

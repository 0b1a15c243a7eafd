package probe_test

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/refserver"
	"github.com/rampart/rampart/internal/rules"
)

func TestShortRetryAfterIsHonoured(t *testing.T) {
	t.Parallel()
	bothWays(t, func() quirk {
		var mu sync.Mutex
		var window time.Time
		count := 0
		return func(w http.ResponseWriter, r *http.Request, _ string, next http.Handler) {
			mu.Lock()
			defer mu.Unlock()
			if time.Since(window) >= time.Second {
				window, count = time.Now(), 0
			}
			if count++; count > 50 {
				w.Header().Set("Retry-After", "1")
				w.WriteHeader(http.StatusTooManyRequests)
				return
			}
			next.ServeHTTP(w, r)
		}
	})
}

func TestOneRequestAtATime(t *testing.T) {
	bothWays(t, func() quirk {
		var busy sync.Mutex
		return func(w http.ResponseWriter, r *http.Request, _ string, next http.Handler) {
			if !busy.TryLock() {
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
			time.Sleep(time.Millisecond)
			reply := recorded(r, next)
			busy.Unlock()
			send(w, reply)
		}
	})
}

func TestAnswersInStreams(t *testing.T) {
	for name, resumed := range map[string]bool{"after a notification": false, "after a disconnect": true} {
		t.Run(name, func(t *testing.T) {
			bothWays(t, func() quirk {
				var postponed sync.Map
				var events atomic.Int64
				return func(w http.ResponseWriter, r *http.Request, _ string, next http.Handler) {
					if answer, ok := postponed.Load(r.Header.Get("Mcp-Session-Id") + r.Header.Get("Last-Event-ID")); ok {
						w.Header().Set("Content-Type", "text/event-stream")
						_, _ = fmt.Fprint(w, answer)
						return
					}
					reply := recorded(r, next)
					if reply.Code == http.StatusOK {
						id, answer := fmt.Sprint(events.Add(1)), "data: "+reply.Body.String()+"\r\n\r\n"
						reply.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
						reply.Body.Reset()
						reply.Body.WriteString("id: " + id + "\r\ndata:\r\n\r\ndata: {\"id\":1,\"method\":\"roots/list\"}\r\n\r\n")
						if postponed.Store(cmp.Or(reply.Header().Get("Mcp-Session-Id"), r.Header.Get("Mcp-Session-Id"))+id, answer); !resumed {
							reply.Body.WriteString(answer)
						}
					}
					send(w, reply)
				}
			})
		})
	}
}

func TestSilenceIsNotSafety(t *testing.T) {
	for name, answer := range map[string]func(http.ResponseWriter){
		"429": func(w http.ResponseWriter) { w.WriteHeader(http.StatusTooManyRequests) },
		"502": func(w http.ResponseWriter) { w.WriteHeader(http.StatusBadGateway) },
		"500 with a grant": func(w http.ResponseWriter) {
			w.Header().Set("Access-Control-Allow-Origin", "*")
			w.WriteHeader(http.StatusInternalServerError)
		},
		"503":      func(w http.ResponseWriter) { http.Error(w, "no session", http.StatusServiceUnavailable) },
		"202":      func(w http.ResponseWriter) { w.WriteHeader(http.StatusAccepted) },
		"wrong id": func(w http.ResponseWriter) { _, _ = fmt.Fprint(w, `{"jsonrpc":"2.0","id":99999,"result":{}}`) },
		"hang-up":  func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
	} {
		t.Run(name, func(t *testing.T) {
			_, plan := serve(t, unguarded, func(w http.ResponseWriter, r *http.Request, _ string, next http.Handler) {
				if r.Header.Get("Origin") != "" {
					answer(w)
				} else {
					next.ServeHTTP(w, r)
				}
			})
			r, _ := judge(t, plan)
			if wantIncomplete(t, r, "RBND02"); r.Reach.Rebinding != rules.Unknown {
				t.Errorf("rebinding = %s", r.Reach.Rebinding)
			}
		})
	}
}

func TestRefusalsAfterABanProveNothing(t *testing.T) {
	var requests atomic.Int64
	_, plan := serve(t, unguarded, func(w http.ResponseWriter, r *http.Request, _ string, next http.Handler) {
		if requests.Add(1) > 6 {
			w.WriteHeader(http.StatusForbidden)
		} else {
			next.ServeHTTP(w, r)
		}
	})
	r, _ := judge(t, plan)
	wantIncomplete(t, r, "locked the scan out")
	if strings.Contains(fired(r), "LIMIT04") {
		t.Error("a ban was taken for a crash")
	}
}

func TestTheKillerIsNamed(t *testing.T) {
	for killer, kills := range map[string]func(*http.Request, string) bool{
		"origin/null":                     func(r *http.Request, _ string) bool { return r.Header.Get("Origin") == "null" },
		"parse/bad-json":                  func(_ *http.Request, body string) bool { return strings.HasSuffix(body, "list") },
		"completion/complete without ref": func(_ *http.Request, body string) bool { return strings.Contains(body, "completion/") },
	} {
		t.Run(killer, func(t *testing.T) {
			var server atomic.Pointer[httptest.Server]
			started, plan := serve(t, unguarded, func(w http.ResponseWriter, r *http.Request, body string, next http.Handler) {
				if kills(r, body) {
					_ = server.Load().Config.Close()
				} else {
					next.ServeHTTP(w, r)
				}
			})
			server.Store(started)
			plan.Stress = true
			r, _ := judge(t, plan)
			for _, f := range r.Findings {
				if f.Rule == "LIMIT04" && !strings.Contains(f.Message, killer) {
					t.Error(f.Message)
				}
			}
			if r.ExitCode() != audit.ExitFailed || !strings.Contains(fired(r), "LIMIT04") {
				t.Errorf("exit code %d with %q", r.ExitCode(), fired(r))
			}
			if killer != "origin/null" && !strings.Contains(fired(r), wideOpen) {
				t.Errorf("earlier evidence was lost: %q", fired(r))
			}
		})
	}
}

func TestBenign(t *testing.T) {
	var mu sync.Mutex
	live := map[string]bool{}
	_, plan := serve(t, refserver.Hardened().With(refserver.NoGuard), func(w http.ResponseWriter, r *http.Request, body string, next http.Handler) {
		reply := recorded(r, next)
		mu.Lock()
		defer mu.Unlock()
		if id := reply.Header().Get("Mcp-Session-Id"); id != "" {
			live[id] = true
		} else if r.Method == http.MethodDelete && reply.Code == http.StatusNoContent {
			delete(live, r.Header.Get("Mcp-Session-Id"))
		}
		switch token := r.Header.Get("Authorization"); {
		case strings.Contains(body, "tools/call") && !strings.Contains(body, "made_up_name"):
			t.Errorf("a tool was called: %s", body)
		case len(body) > 1000, strings.Contains(r.URL.RawQuery, refserver.DemoToken):
			t.Errorf("a request that takes stress: %s %.100s", r.URL, body)
		case token != "" && r.URL.Path != "/mcp":
			t.Errorf("the token went to %s, which had not asked for it", r.URL)
		case strings.Contains(token, refserver.DemoToken[:12]) && !strings.Contains(token, refserver.DemoToken):
			t.Errorf("a near copy of the token was sent: %s", token)
		case r.Header.Get("X-Tenant") != "" && (token == "" || r.Header.Get("Sec-Fetch-Site") != ""):
			t.Errorf("an extra header went with a stranger's request: %v", r.Header)
		}
		send(w, reply)
	})
	plan.Paths, plan.Headers = nil, capture.Header{"X-Tenant: blue"}
	r, _ := judge(t, plan)
	if wantComplete(t, r, "RBND06 RBND07"); len(live) > 0 {
		t.Errorf("%d sessions were left open", len(live))
	}
}

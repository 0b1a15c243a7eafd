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

func TestFewSessions(t *testing.T) {
	for _, limit := range []struct{ sessions, status int }{{1, 400}, {1, 500}, {1, 429}, {3, 503}, {5, 400}} {
		t.Run(fmt.Sprint(limit), func(t *testing.T) {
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

package probe_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/refserver"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/internal/wire"
)

func hasToken(r *http.Request) bool {
	return strings.EqualFold(r.Header.Get("Authorization"), "Bearer "+refserver.DemoToken)
}

// bansAfter answers every request with the status once so many have come without the token.
func bansAfter(failures int64, status int, sparesTheToken bool) func() quirk {
	return func() quirk {
		var count atomic.Int64
		return func(w http.ResponseWriter, r *http.Request, _ string, next http.Handler) {
			if count.Load() >= failures && (!sparesTheToken || !hasToken(r)) {
				w.Header().Set("Retry-After", "900")
				w.Header().Set("WWW-Authenticate", "Bearer")
				w.WriteHeader(status)
				return
			}
			reply := recorded(r, next)
			if reply.Code == http.StatusUnauthorized {
				count.Add(1)
			}
			send(w, reply)
		}
	}
}

var lockOuts = map[string]struct {
	policy   refserver.Policy
	newQuirk func() quirk
}{
	"429 after ten failures":      {refserver.Policy{LockAfter: 10}, func() quirk { return plain }},
	"401 after ten failures":      {refserver.Policy{}, bansAfter(10, http.StatusUnauthorized, false)},
	"429 for failing callers":     {refserver.Policy{}, bansAfter(10, http.StatusTooManyRequests, true)},
	"ten failures, on every path": {refserver.Policy{LockAfter: 10}.With(refserver.ExemptRoute), func() quirk { return plain }},
}

// restartable serves the policy anew, on another port, each time that the plan asks.
func restartable(t *testing.T, policy refserver.Policy, newQuirk func() quirk) probe.Plan {
	policy.Tokens = []string{refserver.DemoToken}
	server, plan := serve(t, policy, newQuirk())
	plan.Paths, plan.Stress, plan.Disposable = nil, true, true
	plan.Restart = func(context.Context) ([]string, error) {
		_ = server.Config.Close()
		var next probe.Plan
		server, next = serve(t, policy, newQuirk())
		return next.Addresses, nil
	}
	return plan
}

func TestARestartGetsPastALockOut(t *testing.T) {
	cases := map[string]func() (refserver.Policy, func() quirk){
		"sixty requests": func() (refserver.Policy, func() quirk) {
			return refserver.Policy{RateLimit: 60, Modern: true}, func() quirk { return plain }
		},
	}
	for name, c := range lockOuts {
		cases[name] = func() (refserver.Policy, func() quirk) { return c.policy, c.newQuirk }
	}
	for name, build := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			policy, newQuirk := build()
			// The flaw is one that only the last failed logins show.
			r, c := judge(t, restartable(t, policy.With(refserver.CaseSensitiveBearer, refserver.MessageRoute), newQuirk))
			wantComplete(t, r, "AUTH01 AUTH06")
			for id, outcome := range r.Rules {
				if outcome.Status == rules.Inconclusive {
					t.Errorf("%s: %s", id, outcome.Reason)
				}
			}
			if c.Restarts == 0 {
				t.Error("the server was never restarted")
			}
		})
	}
}

func TestAServerThatDoesNotComeBackGetsNoGrade(t *testing.T) {
	plan := restartable(t, refserver.Policy{LockAfter: 10}, func() quirk { return plain })
	plan.Restart = func(context.Context) ([]string, error) { return nil, errors.New("no") }
	r, _ := judge(t, plan)
	wantIncomplete(t, r, "locked the scan out")
}

func TestTheCoreFitsBeforeALockOut(t *testing.T) {
	for name, c := range lockOuts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			policy := c.policy.With(refserver.OpenDELETE)
			policy.Tokens, policy.Modern = []string{refserver.DemoToken}, true
			_, plan := serve(t, policy, c.newQuirk())
			r, _ := judge(t, plan)
			wantComplete(t, r, "AUTH01")
			if notes := strings.Join(r.Notes, " "); !strings.Contains(notes, "The scan caused") || !strings.Contains(notes, "Not tried") {
				t.Errorf("notes: %s", notes)
			}
			if outcome := r.Rules["AUTH06"]; outcome.Status == rules.Pass {
				t.Error("AUTH06 passed, though its probe comes after the lock-out")
			}
		})
	}
}

func TestFailedLoginsOnADeploymentAreFew(t *testing.T) {
	for name, policy := range map[string]refserver.Policy{
		"two eras":    refserver.Hardened(),
		"three eras":  {Tokens: []string{refserver.DemoToken}, Modern: true, SSE: true},
		"every route": refserver.Hardened().With(refserver.AnyPath, refserver.NoGuard),
	} {
		t.Run(name, func(t *testing.T) {
			var failures atomic.Int64
			_, plan := serve(t, policy, func(w http.ResponseWriter, r *http.Request, _ string, next http.Handler) {
				// Nothing is let through without the token, not even to a 404 or a preflight.
				if hasToken(r) {
					next.ServeHTTP(w, r)
					return
				}
				failures.Add(1)
				w.WriteHeader(http.StatusUnauthorized)
			})
			// It is recorded under an address that is reserved for documentation. Nothing is sent there.
			loopback := plan.Addresses[0]
			plan.Addresses, plan.Deployment = []string{"192.0.2.1:8000"}, capture.Remote
			plan.Repeatable = &probe.Repeatable{Now: time.Now(), Dial: func(ctx context.Context, _ string) (net.Conn, error) {
				return wire.DialTCP(ctx, loopback)
			}}
			r, _ := judge(t, plan)
			if r.Incomplete != nil || failures.Load() > 9 || !strings.Contains(strings.Join(r.Notes, " "), "`stress` would add") {
				t.Errorf("%d failed logins; incomplete: %q; notes: %q", failures.Load(), r.Incomplete, r.Notes)
			}
		})
	}
}

func TestARouteThatIsWarmingUp(t *testing.T) {
	for name, c := range map[string]struct {
		refusals int64
		check    func(*testing.T, probe.Plan)
	}{
		"is waited for": {12, func(t *testing.T, plan probe.Plan) {
			r, _ := judge(t, plan)
			wantComplete(t, r, wideOpen)
		}},
		"for good": {1 << 30, func(t *testing.T, plan probe.Plan) {
			r, _ := judge(t, plan)
			wantIncomplete(t, r, "/api/mcp")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var requests atomic.Int64
			late := refserver.New(unguarded.With(refserver.AnyPath))
			_, plan := serve(t, sound, func(w http.ResponseWriter, r *http.Request, _ string, next http.Handler) {
				switch {
				case r.URL.Path != "/api/mcp":
					next.ServeHTTP(w, r)
				case requests.Add(1) <= c.refusals:
					w.WriteHeader(http.StatusServiceUnavailable)
				default:
					late.ServeHTTP(w, r)
				}
			})
			c.check(t, plan)
		})
	}
}

func TestTheOnlySessionIsRiskedLast(t *testing.T) {
	for fires, policy := range map[string]refserver.Policy{"": {}, "AUTH01": sound.With(refserver.OpenDELETE)} {
		var opened atomic.Bool
		policy.Tokens = []string{refserver.DemoToken}
		_, plan := serve(t, policy, func(w http.ResponseWriter, r *http.Request, body string, next http.Handler) {
			if isHandshake(body) && hasToken(r) && r.URL.Path == "/mcp" && opened.Swap(true) {
				http.Error(w, "already initialized", http.StatusBadRequest)
				return
			}
			next.ServeHTTP(w, r)
		})
		r, _ := judge(t, plan)
		wantComplete(t, r, fires)
	}
}

func TestCompression(t *testing.T) {
	compresses := func(unlessAsked bool) quirk {
		return func(w http.ResponseWriter, r *http.Request, _ string, next http.Handler) {
			if !unlessAsked || r.Header.Get("Accept-Encoding") != "identity" {
				w.Header().Set("Content-Encoding", "br")
			}
			next.ServeHTTP(w, r)
		}
	}
	bothWays(t, func() quirk { return compresses(true) })
	_, plan := serve(t, sound, compresses(false))
	r, _ := judge(t, plan)
	wantIncomplete(t, r, "a compressed body (`br`)")
}

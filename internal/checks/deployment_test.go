package checks_test

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/rampart/rampart/internal/boot/serverlog"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks"
	"github.com/rampart/rampart/internal/probe"
	ref "github.com/rampart/rampart/internal/refserver"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/internal/wire"
)

// These rules depend on where and how the server runs, and not on its handler alone.

// asIfAt records the loopback server under an address that is reserved for documentation. Nothing is sent there.
func asIfAt(plan probe.Plan) probe.Plan {
	loopback := plan.Addresses[0]
	plan.Addresses = []string{"192.0.2.1:8000"}
	plan.Repeatable = &probe.Repeatable{Now: time.Now(), Dial: func(ctx context.Context, _ string) (net.Conn, error) {
		return wire.DialTCP(ctx, loopback)
	}}
	return plan
}

func scanBeyondLoopback(t *testing.T, policy ref.Policy, kind capture.ServerKind, as capture.Deployment) *capture.Capture {
	plan := asIfAt(planFor(serve(t, ref.New(policy)), policy))
	plan.Deployment = as
	c := checks.Run(t.Context(), plan)
	c.Server.Kind = kind
	return c
}

func TestAWildcardListenerThatWasReachedOnlyOnLoopback(t *testing.T) {
	for want, policy := range map[rules.Status]ref.Policy{rules.Inconclusive: open, rules.Skipped: locked} {
		c := flaw{policy: policy}.scan(t, nil)
		c.Server = capture.Server{Kind: capture.StartedProcess, Listeners: []string{"0.0.0.0:" + c.Endpoints[0].Port()}}
		for _, id := range []string{"XPORT02", "XPORT03"} {
			wantStatus(t, c, id, want)
		}
	}
}

func TestBeyondLoopback(t *testing.T) {
	for _, c := range []struct {
		kind       capture.ServerKind
		deployment capture.Deployment
		policy     ref.Policy
		fires      string
	}{
		{capture.RunningURL, capture.Remote, locked, "XPORT01"},
		{capture.StartedContainer, capture.Remote, locked, ""},
		{capture.StartedContainer, capture.Local, locked, ""},
		{capture.StartedContainer, capture.Local, open, "XPORT02"},
		{capture.StartedProcess, capture.Local, open, "XPORT02 XPORT03"},
	} {
		t.Run(fmt.Sprint(c.kind, " ", c.deployment), func(t *testing.T) {
			got := scanBeyondLoopback(t, c.policy, c.kind, c.deployment)
			wantFired(t, got, c.fires)
		})
	}
}

func TestTLS(t *testing.T) {
	for _, c := range []struct {
		oldest uint16
		policy ref.Policy
		fires  string
	}{
		{tls.VersionTLS12, open, ""},
		{tls.VersionTLS10, open, "XPORT05"},
		{tls.VersionTLS12, open.With(ref.NoGuard), "RBND06 RBND07"},
	} {
		wantFired(t, scanWithTLS(t, c.policy, c.oldest), c.fires)
	}
}

func scanWithTLS(t *testing.T, policy ref.Policy, oldest uint16) *capture.Capture {
	server := httptest.NewUnstartedServer(ref.New(policy))
	server.TLS = &tls.Config{MinVersion: oldest}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(func() { _ = server.Config.Close() })
	plan := planFor(server, policy)
	// With no scheme, as in a container.
	plan.Scheme, plan.Host = "", "127.0.0.1"
	plan.CA = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return checks.Run(t.Context(), plan)
}

func acceptsAnyToken(token string) http.Handler { return ref.New(ref.Policy{Tokens: []string{token}}) }

func TestStartedWithABadToken(t *testing.T) {
	// Each start returns nil where the server refuses the token.
	for fires, start := range map[string]func(token string) http.Handler{
		"": func(string) http.Handler { return nil },
		"AUTH07": func(token string) http.Handler {
			if token == "" {
				return nil
			}
			return ref.New(ref.Policy{Tokens: []string{token}})
		},
		"AUTH08": func(token string) http.Handler {
			if token != "" {
				return nil
			}
			return ref.New(open)
		},
		"AUTH07 AUTH08": acceptsAnyToken,
	} {
		wantFired(t, scanWithTrials(t, start), fires)
	}
}

func scanWithTrials(t *testing.T, start func(token string) http.Handler) *capture.Capture {
	got := checks.Run(t.Context(), planFor(serve(t, ref.New(locked)), locked))
	got.Server.TokenInvented = true
	for _, token := range []capture.TrialToken{capture.EmptyToken, capture.ShortToken} {
		trial := capture.Trial{Token: token, Exited: true}
		if handler := start(string(token)); handler != nil {
			plan := planFor(serve(t, handler), open)
			plan.Paths, plan.Token, plan.ControlOnly = nil, string(token), true
			plan.EmptyToken = token == capture.EmptyToken
			trial = capture.Trial{Token: token, Endpoint: checks.Run(t.Context(), plan).Endpoints[0]}
		}
		got.Trials = append(got.Trials, trial)
	}
	return got
}

func TestTokenInTheLog(t *testing.T) {
	for fires, logged := range map[string]func(*http.Request) string{
		"":       func(r *http.Request) string { return r.RequestURI },
		"AUTH09": func(r *http.Request) string { return r.Header.Get("Authorization") },
	} {
		handler, watcher := ref.New(locked), serverlog.NewWatcher(probe.Plan{Token: ref.DemoToken}.Secrets().Redactor())
		got := checks.Run(t.Context(), planFor(serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = fmt.Fprintln(watcher, r.Method, logged(r))
			handler.ServeHTTP(w, r)
		})), locked))
		got.Server.Log = watcher.Log()
		wantFired(t, got, fires)
	}
}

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
	"slices"
	"strings"
	"testing"
	"time"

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
			plan := asIfAt(planFor(serve(t, ref.New(c.policy)), c.policy))
			plan.Deployment = c.deployment
			got := checks.Run(t.Context(), plan)
			got.Server.Kind = c.kind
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
		server := httptest.NewUnstartedServer(ref.New(c.policy))
		server.TLS = &tls.Config{MinVersion: c.oldest}
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		server.StartTLS()
		t.Cleanup(func() { _ = server.Config.Close() })
		plan := planFor(server, c.policy)
		// With no scheme, as in a container.
		plan.Scheme, plan.Host = "", "127.0.0.1"
		plan.CA = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
		wantFired(t, checks.Run(t.Context(), plan), c.fires)
	}
}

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
		"AUTH07 AUTH08": func(token string) http.Handler { return ref.New(ref.Policy{Tokens: []string{token}}) },
	} {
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
		wantFired(t, got, fires)
	}
}

func TestTokenInTheLog(t *testing.T) {
	for fires, logged := range map[string]func(*http.Request) string{
		"":       func(r *http.Request) string { return r.RequestURI },
		"AUTH09": func(r *http.Request) string { return r.Header.Get("Authorization") },
	} {
		handler, watcher := ref.New(locked), capture.NewLogWatcher(probe.Plan{Token: ref.DemoToken}.Secrets().Redactor())
		got := checks.Run(t.Context(), planFor(serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = fmt.Fprintln(watcher, r.Method, logged(r))
			handler.ServeHTTP(w, r)
		})), locked))
		got.Server.Log = watcher.Log()
		wantFired(t, got, fires)
	}
}

func TestEveryRuleIsFiredByAFlaw(t *testing.T) {
	// SDK01 is about the lockfile, and fires on the real SDKs' captures.
	fired := strings.Fields("RBND05 XPORT01 XPORT02 XPORT05 AUTH07 AUTH08 SDK01")
	for _, c := range flaws {
		fired = append(fired, strings.Fields(c.fires)...)
	}
	for _, rule := range checks.Catalog() {
		// Package oauth's own test fires the OAUTH rules.
		if !slices.Contains(fired, string(rule.ID)) && !strings.HasPrefix(string(rule.ID), "OAUTH") {
			t.Errorf("no flaw fires %s", rule.ID)
		}
	}
}

func TestStackTraces(t *testing.T) {
	for body, leaks := range map[string]bool{
		"<pre>SyntaxError<br> &nbsp; &nbsp;at parse (/srv/x/json.js:92:19)</pre>":                true,
		`{"error":"Traceback (most recent call last):\n  File \"a.py\", line 3"}`:                true,
		`{"error":{"code":-32700,"message":"open \/home\/mcp\/config.yaml: no such file"}}`:      true,
		"panic: nil map\n\ngoroutine 7 [running]:":                                               true,
		"java.lang.NullPointerException\n\tat com.example.Mcp.handle(Mcp.java:12)":               true,
		`at Mcp.Handle() in C:\src\Mcp.cs:line 40`:                                               true,
		`{"message":"invalid; see https://errors.example/2.11/v/missing at line 1 column 44."}`:  false,
		`<html><script src="/app/static/chunks/main.js"></script>Not found at /mcp.</html>`:      false,
		"Unexpected end of JSON input at position 44 (line 1 column 45). Sent to 127.0.0.1:8000": false,
	} {
		handler := ref.New(open)
		got := checks.Run(t.Context(), planFor(serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Origin") == "null" {
				http.Error(w, body, http.StatusForbidden)
			} else {
				handler.ServeHTTP(w, r)
			}
		})), open))
		rule, _ := checks.Lookup("XPORT04")
		if v := rule.Apply(got); (v.Status == rules.Fail) != leaks {
			t.Errorf("%s: %s", body, v.Message)
		}
	}
}

package probe_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks/routes"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/refserver"
)

func failingWith(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = w.Write([]byte(`{"error":"no"}`))
	}
}

// allowingAnyOrigin answers every preflight, as CORS middleware does.
func allowingAnyOrigin(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		w.Header().Set("Access-Control-Allow-Headers", "Content-Type")
		if r.Method != http.MethodOptions {
			next(w, r)
		}
	}
}

func TestARouteThatGivesOnlyAnErrorIsNotCalledPublic(t *testing.T) {
	for _, status := range []int{http.StatusBadRequest, http.StatusNotFound, http.StatusInternalServerError} {
		mux := http.NewServeMux()
		mux.Handle("/healthz", replying("text/plain", "ok"))
		mux.Handle("/api/open/{id}", failingWith(status))
		mux.HandleFunc("/api/guarded", func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Origin") != "" {
				failingWith(http.StatusForbidden)(w, r)
			} else {
				failingWith(status)(w, r)
			}
		})
		_, plan := serve(t, sound, beside(mux))
		r, _ := judgeStarted(t, plan,
			inSource("/healthz", 1, "GET"), inSource("/api/open/{id}", 2, "GET"), inSource("/api/guarded", 3, "GET"))
		wantComplete(t, r, "")
		for path, origin := range map[string]audit.Check{"/api/open/1": audit.Unchecked, "/api/guarded": audit.Checked} {
			row := rowOf(r, path)
			if row.Kind != routes.Unclear || row.Host != audit.Unchecked || row.Origin != origin {
				t.Errorf("%d at %s: %+v", status, path, row)
			}
		}
	}
}

func TestAFailingHealthCheckHasAnswered(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("/health", failingWith(http.StatusServiceUnavailable))
	_, plan := serve(t, sound, beside(mux))
	r, _ := judgeStarted(t, plan)
	wantComplete(t, r, "")
	if !r.WholeListener || rowOf(r, "/health").Kind != routes.Public {
		t.Errorf("rows: %+v", r.Listener)
	}
}

func TestMessagesAreMCPsOnlyBesideSSE(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("/healthz", replying("text/plain", "ok"))
	mux.Handle("/old/", allowingAnyOrigin(http.NotFound))
	mux.Handle("/chat/", allowingAnyOrigin(http.NotFound))
	_, plan := serve(t, sound, beside(mux))
	r, _ := judgeStarted(t, plan, inSource("/healthz", 1, "GET"),
		inSource("/old/sse", 2, "GET"), inSource("/old/messages", 3, "POST"), inSource("/chat/messages", 4, "POST"))
	wantComplete(t, r, "ROUTE04")
	if rowOf(r, "/old/messages") != (audit.Route{}) || rowOf(r, "/chat/messages").Kind != routes.Write {
		t.Errorf("rows: %+v", r.Listener)
	}
}

func TestAHandlerThatTurnsGETDownIsForWriting(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("/api/notes", allowingAnyOrigin(failingWith(http.StatusMethodNotAllowed)))
	_, plan := serve(t, sound, beside(mux))
	r, _ := judgeStarted(t, plan, inSource("/api/notes", 1))
	wantComplete(t, r, "ROUTE04")
	if rowOf(r, "/api/notes").Kind != routes.Write {
		t.Errorf("rows: %+v", r.Listener)
	}
}

func TestAnUnknownPrefixMayBeTheEndpointsPath(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("/mcp/next", refserver.New(unguarded.With(refserver.AnyPath)))
	_, plan := serve(t, sound, beside(mux))
	r, _ := judgeStarted(t, plan, inSource("/{unknown}/next", 1))
	wantComplete(t, r, wideOpen)
	if rowOf(r, "/mcp/next").Kind != routes.MCP {
		t.Errorf("rows: %+v", r.Listener)
	}
}

func TestAProfileIsDataUnlessItIsAProfilers(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("/api/user/profile", replying("application/json", `{"email":"ann@example.com"}`))
	mux.HandleFunc("/debug/pprof/profile", func(http.ResponseWriter, *http.Request) { t.Error("a recording began") })
	_, plan := serve(t, sound, beside(mux))
	r, _ := judgeStarted(t, plan, inSource("/api/user/profile", 1, "GET"), inSource("/debug/pprof/profile", 2))
	wantComplete(t, r, "ROUTE04")
}

func TestADescriptionThatBreaksOffIsUsedAndReported(t *testing.T) {
	padding := strings.Repeat(" ", 300<<10)
	mux := http.NewServeMux()
	mux.Handle("/openapi.json", replying("application/json", `{"openapi":"3.1.0",`+padding+`"paths":{"/notes":{"get":{}},"/`))
	mux.Handle("/notes", replying("application/json", `[]`))
	_, plan := serve(t, sound, beside(mux))
	r, _ := judgeStarted(t, plan)
	wantComplete(t, r, "ROUTE04")
	if r.WholeListener || !strings.Contains(strings.Join(r.Notes, " "), "/openapi.json") {
		t.Errorf("notes: %q", r.Notes)
	}
}

func TestALoggedRouteThatTurnsGETDownIsAskedForMCP(t *testing.T) {
	mux := http.NewServeMux()
	mux.Handle("POST /1/weather", refserver.New(unguarded.With(refserver.AnyPath)))
	mux.Handle("GET /1/weather", failingWith(http.StatusMethodNotAllowed))
	_, plan := serve(t, sound, beside(mux))
	r, _ := judgeStarted(t, plan, probe.Route{Path: "/:tenant/weather", From: capture.FromLog})
	if row := rowOf(r, "/1/weather"); row.Kind != routes.MCP || r.Passed {
		t.Errorf("passed = %v; rows: %+v", r.Passed, r.Listener)
	}
}

func TestARouteThatGaveJSONIsNotAskedToUpgrade(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/api/notes", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Upgrade") != "" {
			t.Error("it was asked")
		}
		replying("application/json", `[]`)(w, r)
	})
	_, plan := serve(t, sound, beside(mux))
	r, _ := judgeStarted(t, plan, inSource("/api/notes", 1, "GET"))
	wantComplete(t, r, "ROUTE04")
}

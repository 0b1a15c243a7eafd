package probe_test

import (
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks"
	"github.com/rampart/rampart/internal/checks/routes"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/refserver"
	"github.com/rampart/rampart/internal/rules"
)

// beside serves the mux's routes outside the reference server's guard.
func beside(mux *http.ServeMux) quirk {
	return func(w http.ResponseWriter, r *http.Request, _ string, next http.Handler) {
		if _, pattern := mux.Handler(r); pattern != "" {
			next = mux
		}
		next.ServeHTTP(w, r)
	}
}

func replying(mediaType, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", mediaType)
		_, _ = fmt.Fprint(w, body)
	}
}

func inSource(path string, line int, methods ...string) probe.Route {
	return probe.Route{Path: path, Methods: methods, From: capture.FromSource, Location: capture.Location{Path: "main.go", Line: line}}
}

// judgeStarted is judge for a server that rampart started, and whose source has these routes.
func judgeStarted(t *testing.T, plan probe.Plan, known ...probe.Route) (*audit.Report, *capture.Capture) {
	plan.Routes, plan.Stress, plan.Disposable = known, true, true
	c := checks.Run(t.Context(), plan)
	c.Server = capture.Server{Kind: capture.StartedProcess, Listeners: plan.Addresses}
	return audit.Judge(c, audit.Policy{FailOn: rules.High}), c
}

func rowOf(r *audit.Report, path string) audit.Route {
	if at := slices.IndexFunc(r.Listener, func(row audit.Route) bool { return row.Path == path }); at >= 0 {
		return r.Listener[at]
	}
	return audit.Route{}
}

func TestOtherRoutesAreNeverMadeToAct(t *testing.T) {
	var mu sync.Mutex
	var acts []string
	act := func(_ http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		acts = append(acts, r.Method+" "+r.URL.Path)
	}
	mux := http.NewServeMux()
	known := []probe.Route{inSource("/api/mcp/servers", 1, "GET", "POST"), inSource("/api/notes/{id}", 2, "PUT", "DELETE")}
	for _, pattern := range []string{"POST /api/mcp/servers", "PUT /api/notes/{id}", "DELETE /api/notes/{id}"} {
		mux.HandleFunc(pattern, act)
	}
	for _, path := range []string{"/shutdown", "/api/logOut", "/admin/reset-cache", "/jobs/run", "/sign-out"} {
		mux.HandleFunc(path, act)
		known = append(known, inSource(path, 3))
	}
	mux.HandleFunc("GET /api/mcp/servers", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" || r.ContentLength != 0 {
			act(w, r)
		}
		replying("application/json", `[{"name":"a","owner":"Ann Example"}]`)(w, r)
	})
	_, plan := serve(t, refserver.Hardened(), beside(mux))
	r, c := judgeStarted(t, plan, known...)
	wantComplete(t, r, "ROUTE04 ROUTE05")
	if acts != nil {
		t.Errorf("these were called: %q", acts)
	}
	if saved, _ := c.Encode(); strings.Contains(string(saved), "Ann Example") {
		t.Error("the capture holds the user's data")
	}
	if r.Findings[0].Location.Line != 1 || rowOf(r, "/shutdown").Kind != routes.NotTried || rowOf(r, "/api/notes/1").Kind != routes.Write {
		t.Errorf("at %v; rows: %+v", r.Findings[0].Location, r.Listener)
	}
}

func TestRoutesOfTheSourceAreNotAskedOfAnothersServer(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/api/notes", func(http.ResponseWriter, *http.Request) { t.Error("it was asked") })
	_, plan := serve(t, sound, beside(mux))
	plan.Routes = []probe.Route{inSource("/api/notes", 1, "GET")}
	if r, _ := judge(t, plan); r.WholeListener {
		t.Error("the report claims the whole listener")
	}
}

func TestPublicRoutesRaiseNothing(t *testing.T) {
	for name, rest := range map[string]http.HandlerFunc{
		"404":               http.NotFound,
		"a single-page app": replying("text/html", "<div id=app></div>"),
		"a JSON fallback":   replying("application/json", `{"routes":["/mcp"]}`),
	} {
		t.Run(name, func(t *testing.T) {
			mux := http.NewServeMux()
			known := []probe.Route{inSource("/api/gone", 1, "GET")}
			for path, handler := range map[string]http.HandlerFunc{
				"/healthz":       replying("application/json", `{"database":"up"}`),
				"/api/version":   replying("application/json", `{"sha":"1"}`),
				"/whoami":        replying("application/json", `{"name":"demo","version":"1"}`),
				"/metrics":       replying("text/plain", "# TYPE up gauge\nup 1\n"),
				"/docs":          replying("text/html", "<h1>API</h1>"),
				"/manifest.json": replying("application/json", `{"icons":[]}`),
			} {
				mux.Handle(path, handler)
				known = append(known, inSource(path, 1, "GET"))
			}
			mux.Handle("/", rest)
			_, plan := serve(t, refserver.Hardened(), func(w http.ResponseWriter, r *http.Request, _ string, next http.Handler) {
				if r.URL.Path != "/mcp" && !strings.HasPrefix(r.URL.Path, "/.well-known/oauth") {
					next = mux
				}
				next.ServeHTTP(w, r)
			})
			r, _ := judgeStarted(t, plan, known...)
			if wantComplete(t, r, ""); !r.WholeListener {
				t.Errorf("rows: %+v", r.Listener)
			}
		})
	}
}

func TestARouteThatIsMCPBecomesAnEndpoint(t *testing.T) {
	for path, route := range map[string]probe.Route{
		"/weather/mcp":  {Path: "/weather/mcp", From: capture.FromLog},
		"/1/mcp":        inSource("/:slug/mcp", 1, "POST"),
		"/mcp/official": inSource("/mcp/official", 1),
	} {
		mux := http.NewServeMux()
		mux.Handle(path, refserver.New(unguarded.With(refserver.AnyPath)))
		_, plan := serve(t, sound, beside(mux))
		r, _ := judgeStarted(t, plan, route)
		if wantComplete(t, r, wideOpen); rowOf(r, path).Host != audit.Unchecked || rowOf(r, "/mcp").Host != audit.Checked {
			t.Errorf("%s: rows: %+v", path, r.Listener)
		}
	}
}

func TestOtherPathsAreTriedOnOtherAddressesWhereEveryPathIsServed(t *testing.T) {
	server, plan := serve(t, sound.With(refserver.AnyPath), plain)
	_, port, _ := net.SplitHostPort(plan.Addresses[0])
	second, err := net.Listen("tcp", "127.0.0.2:"+port)
	if err != nil {
		t.Skip(err)
	}
	mux := http.NewServeMux()
	mux.Handle("/mcp", server.Config.Handler)
	mux.Handle("/", refserver.New(unguarded.With(refserver.AnyPath)))
	guardedOnOnePath := &http.Server{Handler: mux}
	go func() { _ = guardedOnOnePath.Serve(second) }()
	t.Cleanup(func() { _ = guardedOnOnePath.Close() })

	plan.Addresses = append(plan.Addresses, second.Addr().String())
	r, _ := judgeStarted(t, plan)
	wantComplete(t, r, wideOpen+" XPORT06")
}

func TestWhatGivesNoAnswerIsNamed(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = silent.Close() })
	_, port, _ := net.SplitHostPort(silent.Addr().String())
	mux := http.NewServeMux()
	mux.HandleFunc("/api/slow", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })

	for announced, path := range map[bool]string{false: "/", true: "/mcp"} {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			_, plan := serve(t, sound, beside(mux))
			plan.Paths, plan.Addresses = nil, append(plan.Addresses, silent.Addr().String())
			r, _ := judgeStarted(t, plan, inSource("/api/slow", 1, "GET"), probe.Route{Path: path, Port: port, From: capture.FromLog})
			notes := strings.Join(r.Notes, " ")
			if r.WholeListener || !strings.Contains(notes, "/api/slow") || !strings.Contains(notes, port) || (r.Grade == nil) != announced {
				t.Errorf("notes: %s; incomplete: %q", notes, r.Incomplete)
			}
		})
	}
}

func TestRoutesPastTheLimitAreReported(t *testing.T) {
	var known []probe.Route
	for i := range 1005 {
		known = append(known, inSource(fmt.Sprintf("/shutdown/%d", i), i, "POST"))
	}
	_, plan := serve(t, sound, plain)
	if r, _ := judgeStarted(t, plan, known...); r.WholeListener || !strings.Contains(strings.Join(r.Notes, " "), "5 routes were not tried") {
		t.Errorf("notes: %q", r.Notes)
	}
}

package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks"
	"github.com/rampart/rampart/internal/refserver"
	"github.com/rampart/rampart/test/githubtest"
)

type outcome struct {
	code           int
	stdout, stderr string
}

func rampart(t *testing.T, folder string, args ...string) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	system := System{Getenv: func(string) string { return "" }, Stdout: &stdout, Stderr: &stderr, Folder: folder}
	code := Run(t.Context(), args, system)
	return outcome{code, stdout.String(), stderr.String()}
}

func (o outcome) report(t *testing.T) *audit.Report {
	t.Helper()
	r, err := audit.ReadReport(strings.NewReader(o.stdout))
	if err != nil {
		t.Fatalf("%v\n%+v", err, o)
	}
	return r
}

func saved(t *testing.T, kind string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("..", "..", "captures", kind+".probe.json"))
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, folder, name, content string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(func() { _ = server.Config.Close() })
	return server.URL + "/mcp"
}

func TestDemo(t *testing.T) {
	for kind, want := range map[string]string{
		hardened:   "exit 0, 100/A: RBND05",
		vulnerable: "exit 2, 0/F: CONF01 CONF02 CORS03 CORS04 RBND01 RBND02 RBND03 RBND04 RBND05 SESS01 SESS05 SESS06 SESS07 VER01 XPORT04",
	} {
		demo := rampart(t, t.TempDir(), "demo", "--kind", kind, "--json")
		r := demo.report(t)
		var fired []string
		for _, f := range r.Findings {
			fired = append(fired, string(f.Rule))
		}
		slices.Sort(fired)
		if got := fmt.Sprintf("exit %d, %d/%s: %s", demo.code, *r.Score, *r.Grade, strings.Join(fired, " ")); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
		if replay := rampart(t, t.TempDir(), "audit", saved(t, kind), "--json"); replay != demo {
			t.Errorf("audit differs from demo:\n%s", cmp.Diff(demo.stdout, replay.stdout))
		}
	}
	o := rampart(t, t.TempDir(), "demo")
	githubtest.WantText(t, o.stdout, "Grade F, 0/100", "Grade A, 100/100")
	if o.code != 0 {
		t.Errorf("%+v", o)
	}
}

func TestVerboseAddsTheRequests(t *testing.T) {
	brief := rampart(t, t.TempDir(), "audit", saved(t, vulnerable))
	verbose := rampart(t, t.TempDir(), "audit", saved(t, vulnerable), "--verbose")
	githubtest.WantText(t, brief.stdout, "RBND01", "--verbose", "!curl", "!POST /mcp")
	githubtest.WantText(t, verbose.stdout, "RBND01", "curl", "POST /mcp")
	if brief.code != audit.ExitFailed || verbose.code != audit.ExitFailed {
		t.Errorf("exit codes %d and %d", brief.code, verbose.code)
	}
}

func TestSavedCapturesAreCurrent(t *testing.T) {
	folder := t.TempDir()
	if o := rampart(t, folder, "save-captures", "new"); o.code != 0 {
		t.Fatalf("%+v", o)
	}
	for _, kind := range []string{hardened, vulnerable} {
		if read(t, folder, "new", kind+".probe.json") != read(t, saved(t, kind)) {
			t.Errorf("%s differs; run `go run ./cmd/rampart save-captures captures`", kind)
		}
	}
}

func TestProbeWritesWhatAuditReads(t *testing.T) {
	folder, url := t.TempDir(), serve(t, refserver.New(refserver.Vulnerable()))
	write(t, folder, "notes.txt", "the only file")
	live := rampart(t, folder, "probe", url, "--capture-file", "out/c.json",
		"--report-file", "r.json", "--sarif-file", "r.sarif", "--markdown-file", "r.md")
	if replay := rampart(t, folder, "audit", "out/c.json"); live.code != 2 || replay.stdout != live.stdout {
		t.Errorf("exit code %d\n%s", live.code, cmp.Diff(live.stdout, replay.stdout))
	}
	for name, want := range map[string]string{"r.json": `"grade": "F"`, "r.sarif": `"notes.txt"`, "r.md": "RBND01"} {
		if !strings.Contains(read(t, folder, name), want) {
			t.Errorf("%s lacks %s", name, want)
		}
	}
	if o := rampart(t, folder, "probe", url, "--baseline", "r.json"); o.code != 0 {
		t.Errorf("against its own baseline: %+v", o)
	}
}

func TestIncompleteAuditLeavesNoSARIF(t *testing.T) {
	handlers := map[string]http.Handler{"no token": refserver.New(refserver.Hardened()), "absent": http.NotFoundHandler()}
	for name, handler := range handlers {
		folder := t.TempDir()
		write(t, folder, "old.sarif", "{}")
		o := rampart(t, folder, "probe", serve(t, handler), "--sarif-file", "old.sarif", "--json", "--fail-on", "none")
		_, err := os.Stat(filepath.Join(folder, "old.sarif"))
		if o.code != 1 || err == nil || !strings.Contains(o.stdout, `"grade": null`) {
			t.Errorf("%s: %+v; the file: %v", name, o, err)
		}
	}
}

func TestAMistakeLeavesNoOldReport(t *testing.T) {
	passed := rampart(t, t.TempDir(), "audit", saved(t, hardened), "--json").stdout
	for _, c := range []struct {
		args, config string
		kept         bool
	}{
		{args: "scan --fial-on low --report-file r.json"},
		{args: "scan --report-file=r.json --fail-on hgih"},
		{args: "scan --report-file r.json --port"},
		{args: "scan --image= --report-file r.json"},
		{args: "probe localhost:8000 --report-file r.json"},
		{args: "audit --report-file r.json"},
		{args: "demo --kind other --report-file r.json"},
		{args: "fix --dif --report-file r.json"},
		{args: "scan --fial-on low", config: "report-file: r.json"},
		{args: "scan", config: "fial-on: low\nreport-file: r.json"},
		{args: "scan --report-file r.json", config: "not: [yaml"},

		{args: "scan --reprot-file r.json", kept: true},
		{args: "scan --basline r.json --report-file r.json", kept: true},
		{args: "scan --basline=./r.json", config: "report-file: r.json", kept: true},
		{args: "scan --baseline r.json --report-file r.json", kept: true},
		{args: "audit absent.json --baseline= --report-file r.json", config: "baseline: r.json", kept: true},
		{args: "probe localhost:8000", config: "image: other\nreport-file: r.json", kept: true},
	} {
		folder := t.TempDir()
		write(t, folder, "r.json", passed)
		write(t, folder, ".rampart.yml", c.config)
		o := rampart(t, folder, strings.Fields(c.args)...)
		_, err := os.Stat(filepath.Join(folder, "r.json"))
		if o.code != audit.ExitError || (err == nil) != c.kept {
			t.Errorf("%+v: %+v; the file: %v", c, o, err)
		}
	}
}

func TestCatalog(t *testing.T) {
	var all []struct{ ID, Severity string }
	err := json.Unmarshal([]byte(rampart(t, "", "catalog", "--json").stdout), &all)
	if err != nil || len(all) != len(checks.Catalog()) || all[0].ID != "RBND01" || all[0].Severity != "critical" {
		t.Errorf("%v: %v", err, all)
	}
	if o := rampart(t, "", "catalog", "cors05"); !strings.HasPrefix(o.stdout, "high[CORS05]") {
		t.Errorf("%+v", o)
	}
}

func TestBadInput(t *testing.T) {
	folder, good := t.TempDir(), read(t, saved(t, hardened))
	write(t, folder, "good.json", good)
	write(t, folder, "cut.json", good[:len(good)/2])
	write(t, folder, "newer.json", fmt.Sprintf(`{"format": %d, "endpoints": "elsewhere"}`, capture.Format+1))
	write(t, folder, "huge.json", strings.Repeat(" ", capture.MaxSize+1))
	write(t, folder, "report.json", rampart(t, folder, "audit", "good.json", "--json").stdout)
	for args, want := range map[string]string{
		"audit cut.json":                                 "cut short",
		"audit newer.json":                               "upgrade rampart",
		"audit huge.json":                                "32 MiB",
		"audit report.json":                              "not a capture",
		"audit absent.json":                              "absent.json",
		"audit good.json --baseline good.json":           "not a report",
		"audit good.json --report-file good.json":        "would overwrite",
		"audit good.json --report-file .":                "is a folder",
		"audit good.json --report-file a --sarif-file a": "would overwrite",
		"probe http://127.0.0.1:1 --ca-file good.json":   "no PEM certificate",
		"probe":                 "one argument",
		"probe localhost:8000":  "http",
		"demo --kind other":     "hardened, vulnerable or both",
		"demo --json":           "--kind",
		"catalog RBND99":        "no rule",
		"scan --no-such-option": "--help",
		"no-such-command":       "unknown command",
	} {
		if o := rampart(t, folder, strings.Fields(args)...); o.code != 1 || !strings.Contains(o.stderr, want) {
			t.Errorf("%s: want %q, got %+v", args, want, o)
		}
	}
	if read(t, folder, "good.json") != good {
		t.Error("the capture was changed")
	}
}

func TestServerTextStaysText(t *testing.T) {
	const hostile = "\x1b[2J\u009b\r::error::x\n::stop-commands::y ##[error]z `$(touch pwned)` '\"; at f (/app/##[a]\x1b`.js:1:2)"
	const inHeader = "::warning:: ##[error]z\u009b`$(id)`'"
	open := refserver.New(refserver.Vulnerable())
	for name, handler := range map[string]http.HandlerFunc{
		"refusing": func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, strings.Repeat(hostile, 2), http.StatusForbidden)
		},
		"serving": func(w http.ResponseWriter, r *http.Request) {
			reply := httptest.NewRecorder()
			open.ServeHTTP(reply, r)
			maps.Copy(w.Header(), reply.Header())
			w.Header().Set("Mcp-Session-Id", "id "+inHeader)
			w.Header().Set("Access-Control-Allow-Methods", "*, "+inHeader)
			w.WriteHeader(reply.Code)
			if reply.Code >= 400 {
				reply.Body.WriteString(hostile)
			}
			_, _ = w.Write(reply.Body.Bytes())
		},
	} {
		for _, format := range []string{"--verbose", "--json"} {
			o := rampart(t, t.TempDir(), "probe", serve(t, handler), format)
			if !strings.Contains(o.stdout, "error]z") {
				t.Errorf("%s %s: the text is not shown:\n%s", name, format, o.stdout)
			}
			for line := range strings.SplitSeq(o.stdout+o.stderr, "\n") {
				if len(githubtest.Commands(line)) > 0 || strings.ContainsFunc(line, unicode.IsControl) {
					t.Errorf("%s %s: %q", name, format, line)
				}
			}
		}
	}
}

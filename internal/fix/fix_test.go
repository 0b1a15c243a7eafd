package fix

import (
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/scan"
)

var allowlistExamples = []struct{ file, code, want string }{
	{"a.go", `os.Getenv("MCP_ALLOWED_ORIGINS")`, "MCP_ALLOWED_ORIGINS"},
	{"a.go", `flag.String("allowed-hosts", "", "Host headers, apart from CORS")`, "--allowed-hosts"},
	{"a.ts", `process.env.HTTP_HOST_ALLOWLIST`, "HTTP_HOST_ALLOWLIST"},
	{"a.ts", `.option('-o, --allowed-origins <list>')`, "--allowed-origins"},
	{"a.py", "class Settings(BaseSettings):\n    allowed_hosts: list[str] = []", "allowed_hosts"},
	{"a.py", "def check(\n    allowed_hosts: list[str],\n): ...", ""},
	{"a.py", `add_argument("--allow-origin", help="Origins for CORS")`, ""},
	{"a.py", `# os.environ["ALLOWED_HOSTS"]`, ""},
	{"a.ts", `process.env.CORS_ALLOWED_ORIGINS`, ""},
	{"a.ts", `process.env.FETCH_ALLOWED_HOSTS`, ""},
	{"a.ts", `const ALLOWED_HOSTS = ["api.example"]`, ""},
}

func TestAllowlistsIn(t *testing.T) {
	for _, e := range allowlistExamples {
		var names []string
		for _, a := range allowlistsIn(e.file, []byte(e.code)) {
			names = append(names, a.Name)
		}
		if got := strings.Join(names, " "); got != e.want {
			t.Errorf("%s: got %q, want %q", e.code, got, e.want)
		}
	}
}

func FuzzAllowlistsIn(f *testing.F) {
	for _, e := range allowlistExamples {
		f.Add(e.file, e.code)
	}
	f.Fuzz(func(t *testing.T, file, code string) {
		for _, a := range allowlistsIn(file, []byte(code)) {
			if !strings.Contains(code, strings.TrimPrefix(a.Name, "--")) {
				t.Errorf("%q is not in the code", a.Name)
			}
		}
	})
}

func TestStartsBuiltOutput(t *testing.T) {
	scripts := map[string]string{"build": "tsc", "start": "node dist/a.js", "dev": "tsx watch src"}
	for _, test := range []struct {
		command, edited string
		want            bool
	}{
		{"npm start", "src/a.ts", true},
		{"npm start", "src/a.js", true},
		{"node bin/cli.mjs", "src/a.ts", true},
		{"npx next start", "middleware.js", true},
		{"npm run dev", "src/a.ts", false},
		{"bun src/a.ts", "src/a.ts", false},
		{"node src/a.js", "src/a.js", false},
	} {
		if got := startsBuiltOutput(test.command, scripts, test.edited); got != test.want {
			t.Errorf("%s, after an edit to %s: got %v", test.command, test.edited, got)
		}
	}
	if startsBuiltOutput("node dist/a.js", nil, "a.ts") {
		t.Error("there is no build script to run")
	}
}

func TestAFixSaysWhyThereIsNoGrade(t *testing.T) {
	const reason = "The server stopped answering."
	scanned := &scan.Result{Report: &audit.Report{Incomplete: []string{reason}}}
	result := Result{Outcome: Fixed, Before: scanned, After: scanned}
	if summary := strings.Join(result.Summary(), "\n"); !strings.Contains(summary, reason) {
		t.Error(summary)
	}
}

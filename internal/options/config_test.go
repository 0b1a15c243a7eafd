package options

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/rules"
)

func TestConfigReadsAsPeopleWriteIt(t *testing.T) {
	const clean = "dockerfile: docker/Dockerfile\nargs: [--port, '80']\nenv:\n  - KEY={token}\nfail-on: medium\nignore:\n  - 'RBND06 until 2030-06-30: the gateway checks'\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	equal(t, err, nil)
	want := Options{
		Target: Target{
			Dockerfile: filepath.FromSlash("docker/Dockerfile"), Args: []string{"--port", "80"},
			Env: []Variable{{Name: "KEY", Value: "{token}"}}, StartupTimeout: 2 * time.Minute,
		},
		Judgement: Judgement{FailOn: rules.Medium, Ignores: []audit.Ignore{
			{Rule: "RBND06", Reason: "the gateway checks", Until: time.Date(2030, 6, 30, 0, 0, 0, 0, time.UTC)},
		}},
	}
	for name, config := range map[string]string{
		"clean":   clean,
		"windows": "\ufeff" + strings.NewReplacer("\n", "\r\n", "docker/", `.\docker\`).Replace(clean),
		"utf-16":  utf16,
		"pasted":  strings.Replace(clean, "[--port, '80']", "--port\u00a080", 1),
		"markers": "---\n# rampart\n" + clean + "port:\n---\n",
		"scalars": "dockerfile: docker/Dockerfile\nargs: --port 80\nenv: KEY={token}\nFail-On: Medium\nignore: 'rbnd06: the gateway checks (until 2030-06-30)'",
		"blocks":  "dockerfile: docker/Dockerfile\nargs: |\n  --port\n  80\nenv: |\n  KEY = {token}\nfail-on: medium\nignore: |\n  # why\n  RBND06: the gateway checks, until 2030-06-30\n",
		"maps":    "dockerfile: docker/Dockerfile\nargs: [--port, 80]\nenv:\n  KEY: {token}\nfail-on: medium\nignore:\n  RBND06 until 2030-06-30: the gateway checks\n",
		"pairs":   "dockerfile: docker/Dockerfile\nargs: [--port, 80]\nenv:\n- KEY: '{token}'\nfail-on: medium\nignore:\n- RBND06 until 2030-06-30: the gateway checks\n",
	} {
		t.Run(name, func(t *testing.T) { equal(t, mustResolve(t, Scan, config), want) })
	}
}

func TestConfigErrorsGiveLineAndCause(t *testing.T) {
	for config, want := range map[string]string{
		"port: 1\nfail_on: low":                      ":2: there is no option `fail_on`; did you mean `fail-on`?",
		"\nignores: x":                               ":2: there is no option `ignores`; did you mean `ignore`?",
		"port: 1\n\ndeployment: remot":               ":3: deployment: `remot` is not one of local, remote, public; did you mean `remote`?",
		"port: 1\nport: 2":                           ":2: `port` is already set on line 1",
		"port: [1, 2]":                               ":1: port: takes one value",
		"fail-on:low":                                ":1: write one `option: value` a line",
		"env:\n\t- A=1":                              "not valid YAML: line 2",
		"env:\n  - A=1\n  - HOME":                    ":3: env: write NAME=value",
		"env:\n  HOME:":                              ":2: env: write NAME=value",
		"env: |\n  A=1\n  HOME":                      ":3: env: write NAME=value",
		"args: &a [x]\npath: *a":                     ":2: path: YAML aliases",
		"ignore:\n- RBND06: why\n- RBND6: why":       ":3: ignore: there is no rule `RBND6`; did you mean `RBND06`?",
		"ignore: [RBND06]":                           ":1: ignore: RBND06 needs a reason",
		"ignore:\n- rule: RBND06\n  reason: why":     ":2: ignore: write `RULE: reason`",
		"ignore:\n- RBND06: why\n- rbnd06: also why": ":3: ignore: RBND06 is ignored twice",
		"image: x\ncontext: .":                       ":2: context: does not go with `image`",
		"#" + strings.Repeat("x", maxConfigSize):     "at most 256 KiB",
	} {
		_, err := fromFlags(t, Scan, workspaceWith(t, config), nil)
		wantError(t, err, ".rampart.yml", want)
	}
}

func TestConfigHasLimitedPowers(t *testing.T) {
	for _, key := range []string{"token", "second-token", "headers", "github-token", "url", "container", "stress", "comment", "upload-sarif"} {
		_, err := fromFlags(t, Scan, workspaceWith(t, key+": x"), nil)
		wantError(t, err, "`"+key+"` cannot be set in this file")
	}
	for config, want := range map[string]string{
		"run: make serve":      "needs an `image`",
		"network: Host":        "host's network",
		"network: container:a": "another container's",
		"network: 3f":          "host network's id",
	} {
		_, err := fromFlags(t, Scan, workspaceWith(t, config), nil)
		wantError(t, err, want)
	}
}

func TestConfigPathsStayInTheWorkspace(t *testing.T) {
	workspace, outside := t.TempDir(), t.TempDir()
	equal(t, os.Mkdir(filepath.Join(workspace, ".git"), 0o755), nil)
	for name, to := range map[string]string{"out": outside, "dangling": filepath.Join(outside, "new"), "repo": ".git", "self": "."} {
		if err := os.Symlink(to, filepath.Join(workspace, name)); err != nil {
			t.Skip("no symbolic links:", err)
		}
	}
	keys := []string{"dockerfile", "context", "files", "ca-file", "baseline", "sarif-file", "report-file", "markdown-file", "capture-file", "source"}
	for path, want := range map[string]string{
		"../x": "outside", filepath.Join(outside, "x"): "outside", "out/new/x": "outside", "self/out": "outside",
		"dangling": "broken link", ".git/config": "inside .git", "repo/config": "inside .git", "sub/.GIT/config": "inside .git",
	} {
		for _, key := range keys {
			write(t, workspace, ".rampart.yml", key+": "+path+map[string]string{"files": ":/x"}[key])
			_, err := fromFlags(t, Scan, workspace, nil)
			wantError(t, err, key+": ", want)
		}
	}

	write(t, workspace, ".rampart.yml", "report-file: self/new/report.json")
	_, err := fromFlags(t, Scan, workspace, nil, "--sarif-file", filepath.Join(outside, "x"))
	equal(t, err, nil)

	write(t, outside, "config", "port: 1")
	equal(t, os.Remove(filepath.Join(workspace, ".rampart.yml")), nil)
	equal(t, os.Symlink(filepath.Join(outside, "config"), filepath.Join(workspace, ".rampart.yml")), nil)
	_, err = fromFlags(t, Scan, workspace, nil)
	wantError(t, err, "outside the repository")
}

func TestTheDocsExampleIsValid(t *testing.T) {
	docs, err := os.ReadFile("../../docs/options.md")
	equal(t, err, nil)
	_, example, _ := strings.Cut(string(docs), "```yaml")
	example, _, _ = strings.Cut(example, "```")
	equal(t, len(mustResolve(t, Scan, example).Judgement.Ignores), 1)
}

func FuzzConfig(f *testing.F) {
	for _, seed := range []string{"", "---", "a: b", "env: {A: 1}", "args: [[a], {token}]", "? [a]\n: b", "ignore: [{a: [b]}]", "env: &a [*a]", "<<: {port: 1}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		c, err := parseConfig(".rampart.yml", []byte(text))
		if err != nil && strings.ContainsAny(err.Error(), "\r\n\x1b") {
			t.Errorf("the error is not one inert line: %q", err)
		}
		for name, items := range c.values {
			for _, it := range items {
				if !it.fromFile() {
					t.Errorf("%s: %+v would be trusted like a flag", name, it)
				}
			}
		}
	})
}

func TestAFileOfFormat1OpensWhole(t *testing.T) {
	frozen, err := os.ReadFile("testdata/format1/.rampart.yml")
	equal(t, err, nil)
	path := filepath.FromSlash
	equal(t, mustResolve(t, Scan, string(frozen)), Options{
		Target: Target{
			Dockerfile: path("docker/Dockerfile"), Context: "docker", BuildTarget: "runtime",
			BuildArgs: []Variable{{Name: "NODE_ENV", Value: "production"}},
			Args:      []string{"--transport", "http", "--token", "{token}"},
			Env:       []Variable{{Name: "API_TOKEN", Value: "{token}"}, {Name: "GREETING", Value: "hello # world"}},
			Files:     []File{{Source: "config.json", Destination: "/app/config.json"}},
			Network:   "none", Port: 8000, Paths: []string{"/mcp", "/sse"}, StartupTimeout: 5 * time.Minute,
		},
		Access: Access{TokenHeader: "X-API-Key", TokenPassthrough: true, Host: "mcp.example.com", CAFile: "ca.pem"},
		Judgement: Judgement{
			Deployment: capture.Remote, FailOn: rules.Medium, MinScore: 80, AllowIncomplete: true,
			Baseline: path(".github/rampart-baseline.json"),
			Ignores:  []audit.Ignore{{Rule: "RBND06", Reason: "the gateway checks Origin", Until: time.Date(2030, 6, 30, 0, 0, 0, 0, time.UTC)}},
		},
		Output: Output{
			SARIFFile: path("out/rampart.sarif"), ReportFile: path("out/report.json"),
			MarkdownFile: path("out/report.md"), CaptureFile: path("out/probe.json"),
			Source: capture.Location{Path: ".rampart.yml", Line: 2}, Category: "api",
		},
	})
}

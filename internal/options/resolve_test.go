package options

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/rules"
)

func write(t *testing.T, dir, name, content string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

func workspaceWith(t *testing.T, config string) string {
	t.Helper()
	dir := t.TempDir()
	write(t, dir, ".rampart.yml", config)
	return dir
}

type env map[string]string

func (e env) get(name string) string { return e[name] }

func fromFlags(t *testing.T, command Command, workspace string, e env, args ...string) (Options, error) {
	t.Helper()
	flags := pflag.NewFlagSet("rampart", pflag.ContinueOnError)
	binding := Bind(flags, command)
	if err := flags.Parse(args); err != nil {
		t.Fatal(err)
	}
	return binding.Resolve(workspace, e.get)
}

func mustResolve(t *testing.T, command Command, config string, args ...string) Options {
	t.Helper()
	o, err := fromFlags(t, command, workspaceWith(t, config), nil, args...)
	if err != nil {
		t.Fatal(err)
	}
	o.Folder, o.Workspace, o.Config = "", "", Config{}
	return o
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func TestDefaults(t *testing.T) {
	equal(t, mustResolve(t, Scan, ""), Options{
		Target:    Target{StartupTimeout: 2 * time.Minute},
		Judgement: Judgement{FailOn: rules.High},
	})
}

func TestFlagsAndInputsAgree(t *testing.T) {
	workspace := t.TempDir()
	write(t, workspace, "main.go", "package main\n")
	want := Options{
		Folder: workspace, Workspace: workspace,
		Target: Target{
			Image: "server:1", Args: []string{"--name", "a b", "", "$HOME", "--token={token}"},
			Env:   []Variable{{Name: "A", Value: "1,2"}, {Name: "B", Value: ""}},
			Files: []File{{Source: "c.json", Destination: "/app/c.json"}},
			Port:  8080, Paths: []string{"/mcp", "/sse"}, Network: "none", StartupTimeout: 30 * time.Second,
		},
		Access:    Access{Token: "first", SecondToken: "second", Headers: capture.Header{"X-Key: a:b"}, Host: "mcp.example:8443"},
		Judgement: Judgement{Deployment: capture.Remote, FailOn: rules.None, MinScore: 80, Stress: true},
		Output: Output{
			SARIFFile: "a", ReportFile: "b", CaptureFile: "c", Category: "servers/api",
			Source: capture.Location{Path: "main.go", Line: 7},
		},
	}
	inputs := env{
		"image": "server:1", "args": "--name 'a b' '' \\\n$HOME\n--token={token}", "env": "A=1,2\r\n\n# a comment\nB=",
		"files": "c.json:/app/c.json", "port": "8080", "path": "mcp\n/sse", "network": "None", "startup-timeout": "30",
		"token": "Bearer first\n", "second-token": "second", "headers": "X-Key:a:b", "host": "mcp.example:8443",
		"deployment": "Remote", "fail-on": "NONE", "min-score": "80", "stress": "yes",
		"sarif-file": "a", "report-file": "b", "capture-file": "c", "category": "servers/api/", "source": "./main.go:7",
	}
	args := []string{"--env", "A=1,2", "--env=B=", "--path", "mcp", "--path", "/sse", "--port", "1", "--stress"}
	for name, value := range inputs {
		if name != "env" && name != "path" && name != "stress" {
			args = append(args, "--"+name, value)
		}
	}
	got, err := fromFlags(t, Scan, workspace, nil, args...)
	equal(t, err, nil)
	equal(t, got, want)

	got, err = FromInputs(workspace, inputs.get, env{}.get)
	want.InAction, want.Output.UploadSARIF, want.Output.Comment = true, true, true
	equal(t, err, nil)
	equal(t, got, want)
}

func TestPrecedence(t *testing.T) {
	workspace := workspaceWith(t, "fail-on: low\nmin-score: 50\nallow-incomplete: true\nenv: [A=1, B=2]\nbaseline: base.json\n")
	e := env{"RAMPART_TOKEN": "from-env", "RAMPART_SECOND_TOKEN": "second"}
	o, err := fromFlags(t, Scan, workspace, e, "--fail-on=high", "--allow-incomplete=false", "--env=C=3", "--token=from-flag", "--baseline=")
	equal(t, err, nil)
	equal(t, o.Judgement, Judgement{FailOn: rules.High, MinScore: 50})
	equal(t, o.Target.Env, []Variable{{Name: "C", Value: "3"}})
	equal(t, o.Access, Access{Token: "from-flag", SecondToken: "second"})
}

func TestTheFileHasNoSayOverATargetChosenElsewhere(t *testing.T) {
	const describing = "env: A=1\nport: 81\nhost: other.example\ndeployment: public\nmin-score: 5\n"
	const naming = "image: node:22\nrun: npm start\n" + describing
	base := Target{StartupTimeout: 2 * time.Minute}
	with := func(change func(*Target)) Target { target := base; change(&target); return target }
	described := with(func(t *Target) { t.Image, t.Port, t.Env = "x", 81, []Variable{{Name: "A", Value: "1"}} })
	for name, c := range map[string]struct {
		command      Command
		config       string
		args         []string
		target       Target
		host, unused string
	}{
		"file names none":     {Scan, describing, []string{"--image=x"}, described, "other.example", ""},
		"file names the same": {Scan, "image: x\n" + describing, []string{"--image=x"}, described, "other.example", ""},
		"another image": {Scan, naming, []string{"--image=x"},
			with(func(t *Target) { t.Image = "x" }), "other.example", "`run`, `env`, `port`"},
		"local process": {Scan, describing, []string{"--run=./server"},
			with(func(t *Target) { t.Run, t.Port = "./server", 81 }), "other.example", "`env`"},
		"url": {Scan, naming, []string{"--url=https://mcp.example"},
			with(func(t *Target) { t.URL = "https://mcp.example" }), "", "`image`, `run`, `env`, `port`, `host`, `deployment`"},
		"probe":                  {Probe, naming + "ca-file: ca.pem\ntoken-header: X\n", nil, Target{}, "", "`token-header`, `host`, `ca-file`, `deployment`"},
		"audit":                  {Audit, naming, nil, Target{}, "", "`deployment`"},
		"probe, file names none": {Probe, describing, nil, Target{}, "other.example", ""},
	} {
		t.Run(name, func(t *testing.T) {
			o := mustResolve(t, c.command, c.config, c.args...)
			equal(t, o.Target, c.target)
			equal(t, o.Access, Access{Host: c.host})
			equal(t, o.Output, Output{})
			equal(t, o.Judgement.MinScore, 5)
			equal(t, o.Judgement.Deployment == capture.Public, c.host != "")
			_, unused, _ := strings.Cut(strings.Join(o.Notes, ""), ": ")
			equal(t, strings.TrimSuffix(unused, "."), c.unused)
		})
	}
	equal(t, mustResolve(t, Demo, "not: [even valid"), Options{Judgement: Judgement{FailOn: rules.High}})
}

func TestBadFlags(t *testing.T) {
	for args, want := range map[string]string{
		"--image=x --dockerfile=D":         "dockerfile: does not go with `image`",
		"--url=http://a --container=c":     "container: does not go with a URL",
		"--url=http://a --env=A=1":         "env: does not go with a URL",
		"--run=x --network=none":           "network: does not go with a local `run`",
		"--run=x --image=y --args=z":       "args: does not go with `run` on an `image`",
		"--image=--privileged":             "not a name",
		"--image=":                         "image: is empty",
		"--args=a;b":                       "put quotes around",
		"--args='a":                        "close the open quote",
		"--port=65536":                     "1 to 65535",
		"--min-score=101":                  "0 to 100",
		"--fail-on=hgih":                   "did you mean `high`?",
		"--startup-timeout=-1s":            "length of time",
		"--files=a.json":                   "absolute destination",
		"--category=a-->b":                 "letters, digits",
		"--source=missing.go:3":            "not a line of a file",
		"--source=../main.go:3":            "outside the repository",
		"--headers=Host:x":                 "option `host`",
		"--second-token=b":                 "needs `token`",
		"--token=a --second-token=a":       "another caller's",
		"--report-file=a --baseline=./a":   "`report-file` would overwrite",
		"--report-file=a --capture-file=a": "`report-file` would overwrite",
	} {
		_, err := fromFlags(t, Scan, t.TempDir(), nil, strings.Fields(args)...)
		wantError(t, err, want)
	}
}

func TestTheFirstTokenMayComeFromAFile(t *testing.T) {
	equal(t, mustResolve(t, Scan, "", "--second-token=b", "--files=c.json:/c.json").Access.SecondToken, "b")
}

func TestEveryWrongValueIsNamedAtOnce(t *testing.T) {
	_, err := fromFlags(t, Scan, workspaceWith(t, "prot: 1\nport: 0"), nil, "--fail-on=hgih")
	wantError(t, err, ":1: there is no option `prot`", ":2: port: ", "fail-on: ")
}

func TestErrorsRepeatNoSecret(t *testing.T) {
	const secret = "s3cr3t"
	for name, value := range map[string]string{
		"token": secret + "\r\nX-Injected: 1", "second-token": secret + "\x00", "headers": "X-Key: " + secret + "\rX: 1",
		"env": secret, "build-args": secret, "args": "--key '" + secret, "url": "ftp://user:" + secret + "@host",
		"path": "/mcp?key=" + secret, "host": "user:" + secret + "@host", "token-header": "X-Key: " + secret,
	} {
		_, err := fromFlags(t, Scan, t.TempDir(), env{secret: "inherited"}, "--"+name, value)
		if wantError(t, err, name+": "); err != nil && strings.Contains(err.Error(), secret) {
			t.Errorf("%v repeats the secret", err)
		}
	}
}

func TestEachCommandHasOnlyItsFlags(t *testing.T) {
	for command, want := range map[Command]string{
		Scan: "image token stress fail-on", Probe: "token stress fail-on", Audit: "fail-on", Demo: "fail-on",
	} {
		flags := pflag.NewFlagSet("rampart", pflag.ContinueOnError)
		Bind(flags, command)
		var has []string
		for _, name := range []string{"image", "token", "stress", "fail-on", "comment"} {
			if flags.Lookup(name) != nil {
				has = append(has, name)
			}
		}
		equal(t, strings.Join(has, " "), want)
	}
}

func TestInputs(t *testing.T) {
	workspace := workspaceWith(t, "category: a/b\nfail-on: low\n")
	runner := env{"ACT": "true", "GITHUB_REPOSITORY": "o/r", "GITHUB_WORKFLOW_REF": "o/r/.github/workflows/ci.yml@refs/heads/a@b"}

	o, err := FromInputs(workspace, env{"comment": "true"}.get, runner.get)
	equal(t, err, nil)
	equal(t, o.Workflow, ".github/workflows/ci.yml")
	equal(t, o.Judgement.FailOn, rules.Low)
	equal(t, o.Output, Output{
		SARIFFile: "rampart-a+b.sarif", ReportFile: "rampart-a+b.report.json", CaptureFile: "rampart-a+b.probe.json",
		Category: "a/b", Comment: true,
	})

	o, err = FromInputs(workspace, env{"run": "npm start", "github-token": "t"}.get, env{}.get)
	wantError(t, err, "`run` needs an `image`")
	if out := o.Output; out.Category != "a/b" || !out.Comment || out.GitHubToken != "t" {
		t.Errorf("after an error, the comment cannot be found with %+v", out)
	}

	o, err = FromInputs(workspaceWith(t, "prot: 1\ncategory: api"), env{}.get, env{}.get)
	wantError(t, err, "did you mean `port`?")
	equal(t, o.Output.Category, "api")

	o, err = FromInputs(workspace, env{"category": "a b"}.get, env{}.get)
	wantError(t, err, "category: ")
	equal(t, o.Output.Comment, false)
}

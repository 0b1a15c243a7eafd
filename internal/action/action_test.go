package action

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/refserver"
	"github.com/rampart/rampart/test/githubtest"
)

var wantText = githubtest.WantText

func TestAFailingStepHasWrittenEverything(t *testing.T) {
	j := newJob(t, githubtest.State{})
	j.write("main.go", "package main\n")
	absolute := filepath.Join(j.workspace, "out", "report.json")
	o := j.scan(refserver.Vulnerable(), values{"source": "main.go:1", "report-file": absolute})
	j.wantExit(o, audit.ExitFailed)

	report, err := audit.ReadReport(strings.NewReader(read(absolute)))
	if err != nil {
		t.Fatal(err)
	}
	want := values{
		"score": "0", "grade": "F", "passed": "false", "findings": fmt.Sprint(len(report.Findings)),
		"sarif-file": "rampart.sarif", "report-file": "out/report.json", "capture-file": "rampart.probe.json",
	}
	if diff := cmp.Diff(want, o.outputs); diff != "" {
		t.Error(diff)
	}
	var declared struct{ Outputs map[string]any }
	if err := yaml.Unmarshal([]byte(read("../../action.yml")), &declared); err != nil || len(declared.Outputs) != len(want) {
		t.Errorf("action.yml declares %v: %v", declared.Outputs, err)
	}
	for name := range want {
		if declared.Outputs[name] == nil {
			t.Errorf("action.yml lacks the output %s", name)
		}
	}
	if err := githubtest.CheckSARIF([]byte(read(j.workspace, "rampart.sarif"))); err != nil {
		t.Error(err)
	}
	wantText(t, read(j.workspace, "rampart.probe.json"), `"endpoints"`)
	wantText(t, o.log, "Grade F, 0/100")
	wantText(t, strings.Join(o.commands("::error"), "\n"), "file=main.go", "line=1", "title=RBND01", "!title=RBND04", "!title=VER01")
	wantText(t, strings.Join(o.commands("::warning"), "\n"), "title=VER01", "!title=RBND05")
	wantText(t, o.summary, "Grade F, 0/100", "+ Origin: ", "curl ", "/blob/"+j.env["GITHUB_SHA"]+"/main.go#L1")
	wantText(t, j.comment(), "Grade F, 0/100", "A web page can get through", "commit bbbbbbb")
}

func TestRefusalsGiveOneWarningAndChangeNothingElse(t *testing.T) {
	readOnly := githubtest.State{Denied: []string{"security-events", "pull-requests"}}
	for name, c := range map[string]struct {
		state    githubtest.State
		env      values
		headRepo string
		warning  []string
		comments int
	}{
		"fork": {
			state: readOnly, headRepo: "stranger/server",
			warning: []string{"from a fork", "upload-sarif", "!Add "},
		},
		"dependabot": {
			state: readOnly, env: values{"GITHUB_ACTOR": "dependabot[bot]"},
			warning: []string{"Dependabot", "permissions"},
		},
		"no permissions": {
			state:   readOnly,
			warning: []string{"security-events: write", "pull-requests: write"},
		},
		"alerts only": {
			state:   githubtest.State{Denied: []string{"pull-requests"}},
			warning: []string{"pull-requests: write", "!security-events"},
		},
		"no code scanning": {
			state:   githubtest.State{NoCodeScanning: true},
			warning: []string{"Code Security", "upload-sarif: false"}, comments: 1,
		},
		"202 then failure": {
			state:   githubtest.State{Rejection: "bad location"},
			warning: []string{"rejected", "bad location"}, comments: 1,
		},
		"deleted branch": {
			state:   githubtest.State{DeletedRefs: []string{"refs/pull/7/merge"}},
			warning: []string{"not found in this repository", "deleted", "!permission"}, comments: 1,
		},
		"bad token": {
			env:     values{"INPUT_GITHUB-TOKEN": "expired"},
			warning: []string{"does not accept `github-token`", "!Also"},
		},
		"no token": {
			env:     values{"INPUT_GITHUB-TOKEN": ""},
			warning: []string{"`github-token` is empty"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			j := newJob(t, c.state)
			j.headRepo = c.headRepo
			maps.Copy(j.env, c.env)
			o := j.scan(sound, nil)
			j.wantExit(o, audit.ExitPassed)
			warnings := o.commands("::warning")
			if len(warnings) != 1 || len(j.api.State().Comments) != c.comments {
				t.Fatalf("warnings %q, comments %v", warnings, j.api.State().Comments)
			}
			wantText(t, warnings[0], c.warning...)
			wantText(t, o.summary, "Grade A", "[!WARNING]")
			wantText(t, read(j.workspace, o.outputs["sarif-file"]), `"results": []`)
		})
	}
}

func TestManyFindingsLeaveRoomForTheWarning(t *testing.T) {
	j := newJob(t, githubtest.State{NoCodeScanning: true})
	warnings := j.scan(refserver.Vulnerable(), values{"fail-on": "none"}).commands("::warning")
	if len(warnings) > 10 {
		t.Errorf("GitHub shows 10 of these %d warnings", len(warnings))
	}
	wantText(t, strings.Join(warnings, "\n"), "title=RBND01", "Code Security")
}

func TestUnderActNothingIsSentUnlessAskedFor(t *testing.T) {
	j := newJob(t, githubtest.State{})
	j.env["ACT"] = "true"
	j.wantExit(j.scan(open, nil), audit.ExitFailed)
	j.wantExit(j.run(values{"port": "none"}), audit.ExitError)
	if requests := j.api.State().Requests; requests != nil {
		t.Fatalf("sent %q", requests)
	}
	j.scan(open, values{"comment": "true"})
	wantText(t, strings.Join(j.api.State().Requests, "\n"), "POST /issues", "!sarifs")
}

func TestARunThatCannotFinishSaysSoAndClosesNoAlert(t *testing.T) {
	j := newJob(t, githubtest.State{})
	for _, c := range []struct {
		inputs  values
		comment string
	}{
		{values{"url": j.serve(refserver.New(refserver.Hardened())) + "/mcp"}, "No grade"},
		{values{"url": j.serve(http.NotFoundHandler())}, "No MCP endpoint"},
		{values{"fail-on": "hgih"}, "could not finish"},
		{values{"url": j.serve(http.NotFoundHandler()), "baseline": "missing.json"}, "could not finish"},
	} {
		j.scan(open, nil)
		uploads := len(j.api.State().Analyses)
		o := j.run(c.inputs)
		j.wantExit(o, audit.ExitError)
		wantText(t, j.comment(), c.comment, "RBND01", "!fixed", "!Grade")
		wantText(t, o.summary, c.comment)
		if report := read(j.workspace, "rampart.report.json"); strings.Contains(report, `"grade": "`) {
			t.Errorf("%v left the report of the run before", c.inputs)
		}
		if len(j.api.State().Analyses) != uploads || read(j.workspace, "rampart.sarif") != "" {
			t.Errorf("%v left SARIF to upload", c.inputs)
		}
		results := o.outputs["sarif-file"] + o.outputs["grade"] + o.outputs["score"]
		if len(o.commands("::error")) != 1 || o.outputs["passed"] != "false" || results != "" {
			t.Errorf("%v gave the outputs %v and the errors %q", c.inputs, o.outputs, o.commands("::error"))
		}
	}
}

func TestOnlyAnExplicitBaselineRelaxesTheGate(t *testing.T) {
	j := newJob(t, githubtest.State{})
	pull := j.env["GITHUB_REF"]
	j.env["GITHUB_EVENT_NAME"], j.env["GITHUB_REF"] = "push", "refs/heads/main"
	j.scan(open.With(refserver.AnyVersion), values{"report-file": "base.json"})
	if comments := j.api.State().Comments; comments != nil {
		t.Fatalf("a push commented: %v", comments)
	}

	j.env["GITHUB_EVENT_NAME"], j.env["GITHUB_REF"] = "pull_request", pull
	j.wantExit(j.scan(open.With(refserver.NoGET), nil), audit.ExitFailed)
	wantText(t, j.comment(), "Against main: 1 new, 1 fixed, 2 unchanged")

	j.wantExit(j.scan(open.With(refserver.NoGET), values{"baseline": "base.json"}), audit.ExitPassed)
	wantText(t, j.comment(), "Against the baseline: 1 new, 1 fixed, 2 unchanged", "A web page can get through", "findings in the baseline do not fail")

	j.wantExit(j.scan(open.With(refserver.AnyID), values{"baseline": "base.json"}), audit.ExitFailed)
}

func TestAPullRequestCannotQuietlyExcuseItself(t *testing.T) {
	j := newJob(t, githubtest.State{})
	j.write(".rampart.yml", "ignore:\n  - RBND01: fine\n  - RBND02: also fine\n  - VER01 until 2020-01-01: old\n")
	j.wantExit(j.scan(open.With(refserver.AnyVersion), nil), audit.ExitPassed)
	wantText(t, j.comment(), "!✅", "A web page can get through", "RBND01 is ignored: fine", "and RBND04", "is ignored: also fine", "ended on 2020-01-01")
	if alerts := j.api.State().Analyses[0].Rules; !slices.Equal(alerts, []string{"VER01"}) {
		t.Errorf("alerts %v", alerts)
	}
}

func TestAPullRequestCannotLeaveItsOwnSARIFInPlace(t *testing.T) {
	j := newJob(t, githubtest.State{})
	j.write("rampart.sarif", `{"runs": [{"results": []}]}`)
	j.write(".rampart.yml", "baseline: rampart.sarif\n")
	j.wantExit(j.scan(open, nil), audit.ExitError)
	if read(j.workspace, "rampart.sarif") != "" {
		t.Error("there is SARIF for a later step to upload")
	}
}

func TestCategoriesStayApart(t *testing.T) {
	j := newJob(t, githubtest.State{})
	first, second := j.scan(open, values{"category": "api"}), j.scan(sound, nil)
	state := j.api.State()
	if len(state.Comments) != 2 || state.Analyses[0].Category != "rampart/api" || state.Analyses[1].Category != "rampart" {
		t.Errorf("%+v", state)
	}
	wantText(t, read(j.workspace, first.outputs["report-file"]), `"passed": false`)
	wantText(t, read(j.workspace, second.outputs["report-file"]), `"passed": true`)
}

func TestAServersWordsStayTextAndItsEchoesStaySecret(t *testing.T) {
	const token, key = "token-0123456789abcdef", "key-0123456789abcdef"
	j := newJob(t, githubtest.State{})
	j.env["INPUT_UPLOAD-SARIF"] = "false"
	foreign := func(command string) bool { return !strings.Contains(command, " title=") }
	for _, text := range githubtest.Mischief() {
		url := j.serve(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, text+r.Header.Get("Authorization")+r.Header.Get("X-Key"), http.StatusUnauthorized)
		}))
		o := j.run(values{"url": url + "/mcp", "token": token, "headers": "X-Key: " + key})
		comment := j.api.State().Comments[0].Body
		if err := errors.Join(githubtest.CheckMarkdown(o.summary), githubtest.CheckMarkdown(comment)); err != nil {
			t.Errorf("%q: %v", text, err)
		}
		masks := "::add-mask::" + strings.Join([]string{githubtest.Token, key, token}, "\n::add-mask::")
		log, masked := strings.CutPrefix(o.log, masks)
		if !masked {
			t.Fatalf("the log does not start with the masks:\n%s", o.log)
		}
		wantText(t, log+o.summary+comment+read(j.workspace, "rampart.report.json"), "!"+token, "!"+key, "!\x1b]")
		wantText(t, comment, "pwned")
		if commands := githubtest.Commands(log); slices.ContainsFunc(commands, foreign) || len(o.outputs) != 4 {
			t.Errorf("%q gave the commands %q and the outputs %v", text, commands, o.outputs)
		}
	}
}

func TestBuildOutputAndErrorsStayText(t *testing.T) {
	var log strings.Builder
	output := filepath.Join(t.TempDir(), "output")
	r := newRunner(func(string) string { return output }, &log)
	text := strings.Join(githubtest.Mischief(), "\n")
	build := r.Log(text)
	for i := range len(text) {
		_, _ = io.WriteString(build, text[i:i+1])
	}
	_ = build.Close()
	r.Step(text)
	r.warn(text)
	r.fail(errors.New(text))
	r.setOutputs([]stepOutput{{"report-file", text}})

	var names []string
	for _, command := range githubtest.Commands(log.String()) {
		names = append(names, strings.FieldsFunc(command, func(r rune) bool { return r == ':' || r == ' ' })[0])
	}
	if !slices.Equal(names, []string{"group", "endgroup", "warning", "error"}) {
		t.Errorf("commands %q", names)
	}
	wantText(t, log.String(), "!\x1b", "!##[", "│ @pwned\n")
	if lines := strings.Count(read(output), "\n"); lines != 3 {
		t.Errorf("one output takes %d lines", lines)
	}
}

func TestTheGateWorksWithoutTheRunnersFiles(t *testing.T) {
	j := newJob(t, githubtest.State{})
	j.env["GITHUB_OUTPUT"], j.env["GITHUB_STEP_SUMMARY"] = "", filepath.Join(j.workspace, "missing", "summary")
	j.env["GITHUB_EVENT_PATH"] = os.DevNull
	o := j.scan(open, nil)
	j.wantExit(o, audit.ExitFailed)
	wantText(t, o.log, "GITHUB_STEP_SUMMARY cannot be written", "There will be no comment")
}

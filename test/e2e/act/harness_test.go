//go:build linux

package act

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/test/testbed/dockerbed"
)

type inputs = map[string]string

// asRunner runs the action as GitHub's runner would.
func asRunner(t *testing.T, workspace string, with inputs) dockerbed.Result {
	t.Helper()
	return dockerbed.RunAction(t, dockerbed.Step{Workspace: workspace, With: with})
}

// underAct runs the steps that follow a checkout.
func underAct(t *testing.T, workspace, steps string, flags ...string) dockerbed.Result {
	t.Helper()
	return dockerbed.Act(t, dockerbed.Job{Workspace: workspace, Workflow: workflow(steps), Flags: flags})
}

// workflow makes a job of the steps that follow the checkout.
func workflow(steps string) string {
	return job("steps:\n- uses: actions/checkout@v7\n" + steps)
}

func job(body string) string {
	return "on: push\ndefaults: {run: {shell: sh}}\njobs:\n  scan:\n    runs-on: ubuntu-latest\n    " + strings.ReplaceAll(body, "\n", "\n    ")
}

func read(t *testing.T, dir, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, name))
	check(t, err)
	return data
}

// reportOf reads the report that a step names in its outputs.
func reportOf(t *testing.T, dir string, result dockerbed.Result) (report audit.Report) {
	t.Helper()
	if result.Outputs["report-file"] == "" {
		t.Fatalf("no report:\n%s", result.Log)
	}
	check(t, json.Unmarshal(read(t, dir, result.Outputs["report-file"]), &report))
	return report
}

func wantFinding(t *testing.T, report audit.Report, id rules.ID) {
	t.Helper()
	if report.Rules[id].Status != rules.Fail {
		t.Errorf("%s is %+v; incomplete: %q", id, report.Rules[id], report.Incomplete)
	}
}

func wantPass(t *testing.T, result dockerbed.Result) {
	t.Helper()
	if result.Code != 0 || result.Outputs["passed"] != "true" {
		t.Fatalf("exit code %d, outputs %v:\n%s", result.Code, result.Outputs, result.Log)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

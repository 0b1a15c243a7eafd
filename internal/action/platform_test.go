package action

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/refserver"
	"github.com/rampart/rampart/test/githubtest"
)

func (j *job) wantUploads(refs ...string) {
	j.Helper()
	var got []string
	for _, analysis := range j.api.State().Analyses {
		got = append(got, analysis.Ref)
	}
	if strings.Join(got, " ") != strings.Join(refs, " ") {
		j.Errorf("uploaded for %q, want %q", got, refs)
	}
}

func TestPrivilegedEventsStartNothingAndUploadNothing(t *testing.T) {
	for event, after := range map[string]string{"pull_request_target": "", "workflow_run": "pull_request_review"} {
		t.Run(event, func(t *testing.T) {
			j := newJob(t, githubtest.State{})
			j.env["GITHUB_EVENT_NAME"], j.env["GITHUB_REF"], j.after = event, "refs/heads/main", after
			for _, inputs := range []values{{}, {"image": "built:earlier"}, {"image": "node", "run": "npm start"}} {
				o := j.run(inputs)
				j.wantExit(o, audit.ExitError)
				wantText(t, o.log, "does not build or start a server under `"+event+"`", "on: pull_request")
			}
			o := j.scan(sound, nil)
			j.wantExit(o, audit.ExitPassed)
			wantText(t, o.log, "would replace the alerts of the base branch")
			j.wantUploads()
		})
	}
}

func TestARunAfterADeploymentUploads(t *testing.T) {
	j := newJob(t, githubtest.State{})
	j.env["GITHUB_EVENT_NAME"], j.env["GITHUB_REF"], j.after = "workflow_run", "refs/heads/main", "push"
	j.scan(sound, nil)
	j.wantUploads("refs/heads/main")
}

func TestAMergedPullRequestUploadsForItsBase(t *testing.T) {
	j := newJob(t, githubtest.State{})
	j.env["GITHUB_REF"] = "main"
	j.scan(sound, nil)
	j.wantUploads("refs/heads/main")
}

func TestAMergeQueueIsGatedWithoutAnUpload(t *testing.T) {
	j := newJob(t, githubtest.State{})
	j.env["GITHUB_EVENT_NAME"], j.env["GITHUB_REF"] = "merge_group", "refs/heads/gh-readonly-queue/main/pr-7-abc"
	o := j.scan(open, nil)
	j.wantExit(o, audit.ExitFailed)
	wantText(t, o.log, "No upload from a merge queue", "!security-events")
	if requests := j.api.State().Requests; requests != nil {
		t.Errorf("sent %q", requests)
	}
}

func TestACheckoutInAFolder(t *testing.T) {
	j := newJob(t, githubtest.State{})
	j.write("repos/app/.git/HEAD", j.env["GITHUB_SHA"])
	j.write("repos/app/.rampart.yml", "fail-on: low\n")
	lax := sound.With(refserver.AnyVersion)
	o := j.scan(lax, nil)
	j.wantExit(o, audit.ExitFailed)
	wantText(t, read(j.workspace, o.outputs["sarif-file"]), `"uri": ".rampart.yml"`)
	j.wantUploads("refs/pull/7/merge")

	j.write("repos/app/.git/HEAD", strings.Repeat("c", 40))
	o = j.scan(lax, values{"config": "none"})
	j.wantExit(o, audit.ExitPassed)
	wantText(t, o.log, "not the one that started the run")
	j.wantUploads("refs/pull/7/merge")
}

func TestPartialResultsCloseNoAlert(t *testing.T) {
	j := newJob(t, githubtest.State{})
	j.scan(open, nil)
	o := j.scan(refserver.Hardened(), values{"allow-incomplete": "true"})
	j.wantExit(o, audit.ExitPassed)
	j.wantUploads("refs/pull/7/merge")
	if o.outputs["sarif-file"] != "" || read(j.workspace, "rampart.sarif") != "" {
		t.Error("there is SARIF for a later step to upload")
	}
}

func TestTheCommentShowsWhatTheFileChose(t *testing.T) {
	j := newJob(t, githubtest.State{})
	j.write(".rampart.yml", "host: localhost\ntoken-header: X-Other\n")
	j.scan(sound, nil)
	wantText(t, j.comment(), ".rampart.yml", "host: localhost", "token-header: X-Other")
}

func TestNothingIsWrittenOrRemovedThroughALinkOutOfTheWorkspace(t *testing.T) {
	j := newJob(t, githubtest.State{})
	outside := t.TempDir()
	if err := os.Symlink(outside, filepath.Join(j.workspace, "out")); err != nil {
		t.Skip("no symbolic links:", err)
	}
	j.write("out/other.sarif", "{}")
	j.wantExit(j.scan(sound, values{"report-file": "out/report.json", "sarif-file": "out/other.sarif"}), audit.ExitError)
	if read(outside, "report.json") != "" || read(outside, "other.sarif") != "{}" {
		t.Error("the folder was changed")
	}
}

func TestAServerInASubfolderHasItsAlertsThere(t *testing.T) {
	j := newJob(t, githubtest.State{})
	j.write(".git/HEAD", j.env["GITHUB_SHA"])
	j.write("servers/a/.rampart.yml", "source: main.go:1\n")
	j.write("servers/a/main.go", "package main\n")
	o := j.scan(open, values{"config": "servers/a/.rampart.yml"})
	wantText(t, read(j.workspace, o.outputs["sarif-file"]), `"uri": "servers/a/main.go"`)
}

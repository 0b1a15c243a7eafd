package options

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/rules"
)

func tree(t *testing.T, files map[string]string) string {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	equal(t, err, nil)
	for name, content := range files {
		equal(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755), nil)
		write(t, root, name, content)
	}
	return root
}

// located sums up where the options' files are, from root.
func located(root string, o Options) string {
	from := func(name string) string {
		if name == "" {
			return "-"
		}
		relative, _ := filepath.Rel(root, o.Path(name))
		return filepath.ToSlash(relative)
	}
	return fmt.Sprint(o.Judgement.FailOn, " in ", from("."), " builds ", from(o.Target.Dockerfile),
		" against ", from(o.Judgement.Baseline), " into ", from(o.Output.ReportFile))
}

const describing = "fail-on: low\ndockerfile: docker/Dockerfile\nbaseline: base.json\n"

func TestTheFileIsFoundFromASubfolder(t *testing.T) {
	root := tree(t, map[string]string{
		".rampart.yml": "fail-on: none", "plain/src/x": "", "bare/.git/HEAD": "",
		"repo/.git/HEAD": "", "repo/.rampart.yml": describing, "repo/src/x": "", "repo/docker/Dockerfile": "",
		"repo/other/Dockerfile": "", "repo/own/.rampart.yml": "fail-on: info", "repo/ci/strict.yml": "fail-on: info\nbaseline: b.json",
	})
	for _, c := range []struct {
		folder string
		args   []string
		want   string
	}{
		{"repo/src", []string{"--report-file=r.json"}, "low in repo builds repo/docker/Dockerfile against repo/base.json into repo/src/r.json"},
		{"repo/src", []string{"--run=./serve"}, "low in repo/src builds - against repo/base.json into -"},
		{"repo/docker", nil, "low in repo builds repo/docker/Dockerfile against repo/base.json into -"},
		{"repo/other", nil, "low in repo/other builds repo/other/Dockerfile against repo/base.json into -"},
		{"repo/own", nil, "info in repo/own builds - against - into -"},
		{"repo", []string{"--config=own/.rampart.yml"}, "info in repo/own builds - against - into -"},
		{"repo", []string{"--config=ci/strict.yml"}, "info in repo builds - against repo/b.json into -"},
		{"repo", []string{"--config=None"}, "high in repo builds - against - into -"},
		{"bare", nil, "high in bare builds - against - into -"},
		{"plain/src", nil, "high in plain/src builds - against - into -"},
	} {
		o, err := fromFlags(t, Scan, filepath.Join(root, c.folder), nil, c.args...)
		if got := located(root, o); err != nil || got != c.want {
			t.Errorf("in %s with %q: %s, %v", c.folder, c.args, got, err)
		}
	}
	_, err := fromFlags(t, Scan, root, nil, "--config=missing.yml")
	wantError(t, err, "config: there is no `missing.yml`")
}

func TestTheFileIsFoundInAJobsCheckouts(t *testing.T) {
	one := tree(t, map[string]string{"app/.git/HEAD": "", "app/.rampart.yml": describing})
	two := tree(t, map[string]string{
		"pr/.git/HEAD": "", "pr/.rampart.yml": "fail-on: none", "base/.git/HEAD": "", "base/.rampart.yml": describing,
	})
	for _, c := range []struct {
		root   string
		inputs env
		want   string
		notes  int
	}{
		{one, nil, "low in app builds app/docker/Dockerfile against app/base.json", 0},
		{one, env{"dockerfile": "app/docker/Dockerfile"}, "low in . builds app/docker/Dockerfile against app/base.json", 0},
		{two, env{"context": "pr"}, "none in pr builds - against -", 0},
		{two, env{"context": "pr", "config": "base/.rampart.yml"}, "low in pr builds pr/docker/Dockerfile against pr/base.json", 0},
		{two, env{"image": "x"}, "high in . builds - against -", 2},
	} {
		o, err := FromInputs(c.root, c.inputs.get, env{}.get)
		if got := located(c.root, o); err != nil || got != c.want+" into rampart.report.json" || len(o.Notes) != c.notes {
			t.Errorf("%v: %s, %q, %v", c.inputs, got, o.Notes, err)
		}
	}
}

func TestWhatTheFileChoseIsKept(t *testing.T) {
	root := tree(t, map[string]string{".git/HEAD": "", "a/.rampart.yml": "image: safe\nenv: [A=1, B=2]\nport: 1\nfail-on: low\n"})
	o, err := fromFlags(t, Scan, filepath.Join(root, "a"), nil, "--port=2")
	equal(t, err, nil)
	equal(t, o.Judgement.FailOn, rules.Low)
	equal(t, o.Config, Config{
		Path: filepath.Join(root, "a", ".rampart.yml"), Name: "a/.rampart.yml",
		Settings: []capture.Setting{{Option: "image", Value: "safe"}, {Option: "env", Value: "A=1"}, {Option: "env", Value: "B=2"}},
	})
}

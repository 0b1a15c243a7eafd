package report

import (
	"maps"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/test/githubtest"
)

func TestPinnedSettingsReadBackAsTheyWere(t *testing.T) {
	text := SettingsYAML([]capture.Setting{
		{Option: "env", Value: "TOKEN={token}"},
		{Option: "args", Value: "{token} --name 'a: b' #1"},
		{Option: "env", Value: "MODE=on # not a comment"},
		{Option: "port", Value: "0800"},
	})
	want := map[string]string{
		"env": "TOKEN={token}\nMODE=on # not a comment\n", "args": "{token} --name 'a: b' #1", "port": "0800",
	}
	var got map[string]string
	if err := yaml.Unmarshal([]byte(text), &got); err != nil || !maps.Equal(got, want) {
		t.Errorf("%v: %q from\n%s", err, got, text)
	}
}

func TestATokenIsNotPinnedInTheFile(t *testing.T) {
	settings := []capture.Setting{{Option: "args", Value: "http", Evidence: "its --help"}}
	githubtest.WantText(t, chosen(settings), "`args: http` (from its --help)", ".rampart.yml", "`with:`")
	settings = append(settings, capture.Setting{Option: "token", Value: "made-up", Evidence: "README.md:4"})
	githubtest.WantText(t, chosen(settings), "(from `README.md:4`)", "!.rampart.yml", "`with:`")
}

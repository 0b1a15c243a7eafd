package report

import (
	"maps"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/rampart/rampart/internal/capture"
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

package manifest_test

import (
	"maps"
	"testing"

	"github.com/rampart/rampart/internal/source/manifest"
	"github.com/rampart/rampart/internal/source/syntax"
)

func TestPrograms(t *testing.T) {
	const poetry = "[tool.poetry.scripts]\ntool = 'a'\nother = { reference = 'b', type = 'file' }"
	for name, got := range map[string]map[string]string{
		"one bin":   manifest.ParsePackageJSON([]byte("\ufeff" + `{"name": "@acme/tool", "bin": "a"}`)).Programs(),
		"named bin": manifest.ParsePackageJSON([]byte(`{"main": 1, "bin": {"tool": "a"}}`)).Programs(),
		"project":   manifest.ParsePyProject([]byte("[project]\nscripts = { tool = 'a' }")).Scripts,
		"Poetry":    manifest.ParsePyProject([]byte(poetry)).Scripts,
	} {
		if !maps.Equal(got, map[string]string{"tool": "a"}) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func FuzzVersions(f *testing.F) {
	for _, seed := range []string{
		"module a\nrequire mcp v1.0.0\nreplace mcp => mcp v1.2.3",
		`{"dependencies": {"mcp": "1.2.3"}, "packages": {"p": {}, "node_modules/mcp": {"version": "1.2.3"}}}`,
		"importers:\n  p:\n    dependencies:\n      mcp: {version: 1.2.3(a@1)}",
		"\"mcp@^1\":\n  version \"1.2.3\"\n",
		"[[package]]\nname = 'mcp'\nversion = '1.2.3'\nsource = { editable = 'p' }",
		"[project]\ndependencies = ['mcp[cli]==1.2.3']",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(_ *testing.T, data []byte) {
		for _, language := range []syntax.Language{syntax.Go, syntax.TypeScript, syntax.Python} {
			for _, format := range manifest.Formats(language) {
				for _, member := range []string{".", "p"} {
					q := manifest.Query{Dependency: "mcp", Member: member, Package: manifest.ParsePackageJSON(data)}
					format.Versions(data, q)
				}
			}
		}
	})
}

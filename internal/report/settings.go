package report

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/rampart/rampart/internal/capture"
)

// SettingsYAML spells settings so that they mean the same in .rampart.yml and under a workflow step's `with:`.
// Inputs are strings, so the items of a list become the lines of one.
func SettingsYAML(settings []capture.Setting) string {
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	mapping := yaml.Node{Kind: yaml.MappingNode}
	for _, items := range groupBy(settings, func(s capture.Setting) string { return s.Option }) {
		value := strings.Join(mapped(items, func(s capture.Setting) string { return s.Value }), "\n")
		if len(items) > 1 {
			value += "\n"
		}
		var keyNode, valueNode yaml.Node
		keyNode.SetString(items[0].Option)
		valueNode.SetString(value)
		mapping.Content = append(mapping.Content, &keyNode, &valueNode)
	}
	_ = encoder.Encode(&mapping) // any string can be encoded, and a builder does not fail
	return out.String()
}

func setting(s capture.Setting) string { return span(s.Option + ": " + s.Value) }

// chosen says how rampart started the server and where it found each setting. [SettingsYAML] follows it.
func chosen(discovered []capture.Setting) string {
	sources := groupBy(discovered, func(s capture.Setting) string { return s.Evidence })
	parts := mapped(sources, func(settings []capture.Setting) string {
		text := strings.Join(mapped(settings, setting), ", ")
		if evidence := settings[0].Evidence; evidence != "" {
			text += " (from " + phraseOrSpan(evidence) + ")"
		}
		return text
	})
	where := "in `.rampart.yml`, or under `with:` in the workflow"
	// The file may not hold a token.
	if slices.ContainsFunc(discovered, func(s capture.Setting) bool { return s.Option == "token" }) {
		where = "under `with:` in the workflow"
	}
	choices := series(atMost(4, parts, "%d more"), "and")
	return "To start the server, rampart chose " + choices + ". To pin that, put this " + where + ":"
}

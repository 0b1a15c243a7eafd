package setup

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/report"
)

const deploymentComment = `# Where the server runs, which decides who can attack it:
#   local   on its users' machines, where any web page can aim at it
#   remote  behind a proxy, for known callers
#   public  open to everyone, on purpose
`

func configText(settings []capture.Setting) string {
	isDeployment := func(s capture.Setting) bool { return s.Option == "deployment" }
	text := "# How rampart starts and judges the server. Each key is an option of `rampart scan --help`.\n"
	if others := slices.DeleteFunc(slices.Clone(settings), isDeployment); len(others) > 0 {
		text += report.SettingsYAML(others)
	}
	if at := slices.IndexFunc(settings, isDeployment); at >= 0 {
		text += "\n" + deploymentComment + report.SettingsYAML(settings[at:at+1])
	}
	return text
}

type workflow struct {
	branch string
	inputs []capture.Setting
	// matrix has the inputs of each server of a monorepo.
	matrix [][]capture.Setting
}

const workflowTemplate = `name: rampart

on:
  pull_request:
  push:
    branches: [BRANCH] # gives pull requests something to be compared with

concurrency: # a slow run must not overwrite the comment of a newer one
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  rampart:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      security-events: write # alerts
      pull-requests: write # the comment
STRATEGY    steps:
      - uses: actions/checkout@v7
      - uses: rampart/rampart@v1
`

const matrixHeading = `    name: rampart (${{ matrix.category }})
    strategy:
      fail-fast: false
      matrix:
        include:
`

func (w workflow) text() string {
	strategy, inputs := w.strategy()
	text := strings.NewReplacer("BRANCH", cmp.Or(w.branch, "main, master"), "STRATEGY", strategy).Replace(workflowTemplate)
	inputs = append(inputs, w.inputs...)
	if len(inputs) > 0 {
		text += "        with:\n" + indented(report.SettingsYAML(inputs), 10)
	}
	return text
}

// strategy returns the matrix, and the inputs that take their values from it.
func (w workflow) strategy() (text string, inputs []capture.Setting) {
	if len(w.matrix) == 0 {
		return "", nil
	}
	text = matrixHeading
	// A matrix cannot read secrets. They are the user's, and so the same for every server.
	var secrets []capture.Setting
	for _, settings := range w.matrix {
		var plain []capture.Setting
		secrets = nil
		for _, s := range settings {
			if isReference(s.Value) {
				secrets = append(secrets, s)
				continue
			}
			plain = append(plain, s)
			if valueOf(inputs, s.Option) == "" {
				inputs = append(inputs, capture.Setting{Option: s.Option, Value: "${{ matrix." + s.Option + " }}"})
			}
		}
		text += "          - " + strings.TrimLeft(indented(report.SettingsYAML(plain), 12), " ")
	}
	return text, append(inputs, secrets...)
}

func indented(text string, spaces int) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(strings.Repeat(" ", spaces) + line)
	}
	return out.String()
}

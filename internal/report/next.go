package report

import (
	"slices"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
)

// nextSteps says what to do about what fails the gate or, if nothing does, about the worst finding.
func nextSteps(r *audit.Report) []string {
	const mostByHand = 2
	urgent := Failing(r)
	if len(urgent) == 0 {
		all := toChange(r)
		urgent = all[:min(1, len(all))]
	}
	var steps []string
	if command := fixCommand(r); command != "" {
		steps = append(steps, command+" It adds a Host and Origin check, and keeps it only if a new scan proves it.")
	}
	byHand := byFix(filter(urgent, func(f audit.Finding) bool { return !f.Fix.Automatic }))
	for _, c := range byHand[:min(len(byHand), mostByHand-len(steps))] {
		gist, _ := firstSentence(c.Advice)
		if c.Code != "" {
			gist += " The code is in the `--verbose` report."
		}
		steps = append(steps, series(ruleIDs(c.findings), "and")+": "+gist)
	}
	return nonEmpty(append(steps, ifHosted(r))...)
}

// fixCommand points to `rampart fix`, if that closes any finding.
func fixCommand(r *audit.Report) string {
	closed := ruleIDs(filter(toChange(r), func(f audit.Finding) bool { return f.Fix.Automatic }))
	switch {
	case len(closed) == 0:
		return ""
	case r.Tested.Kind == capture.StartedContainer, r.Tested.Kind == capture.StartedProcess:
		return "Run `rampart fix` to close " + series(closed, "and") + "."
	default:
		return "Run `rampart fix` in the server's repository to close " + series(closed, "and") + "."
	}
}

// ifHosted says what a hosted server should set, when it fails only on threats to a local one.
func ifHosted(r *audit.Report) string {
	const harmless = " These findings fail only a server that runs on its user's machine."
	switch {
	case slices.Contains(r.Gate.PassesAs, capture.Remote):
		return "If this server is only ever hosted, set `deployment: remote`." + harmless
	case slices.Contains(r.Gate.PassesAs, capture.Public):
		return "If this server is only ever hosted, and is open to everyone on purpose, set `deployment: public`."
	default:
		return ""
	}
}

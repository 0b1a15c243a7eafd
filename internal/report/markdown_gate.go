package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/rules"
)

// allowances lists all that makes the check easier to pass. It is never folded or
// cut, so that a pull request cannot quietly excuse itself.
func (v view) allowances(p *document) {
	var items []string
	add := func(inForce bool, setting, effect string) {
		if inForce {
			items = append(items, span(setting)+": "+effect)
		}
	}
	gate := v.Gate
	add(gate.FailOn == rules.None, "fail-on: none", "no finding fails the check.")
	add(gate.FailOn > rules.High, "fail-on: critical", "high findings do not fail the check.")
	add(gate.AllowIncomplete, "allow-incomplete", "what could not be tested does not fail the check.")
	add(gate.Baseline, "baseline", "findings in the baseline do not fail the check.")
	add(gate.Passthrough, "token-passthrough", "accepting a made-up token does not fail the check.")
	// For a URL, remote is the default.
	remote := v.Tested.Deployment == capture.Remote && v.Tested.Kind != capture.RunningURL
	add(remote, "deployment: remote", "DNS rebinding and Host checks are left to a proxy.")
	public := v.Tested.Deployment == capture.Public
	add(public, "deployment: public", "anyone may connect without a token, and DNS rebinding is left to a proxy.")
	for _, ignore := range gate.Ignores {
		items = append(items, v.ignored(ignore))
	}
	p.section(bold("Settings that relax this check"), items)
}

// configured shows what the configuration file made rampart scan, since a pull request can edit that file.
// Every option is named, and none is folded away.
func (v view) configured(p *document) {
	config := v.Tested.Config
	if config == nil {
		return
	}
	mostItems := 20
	if v.depth == verdictOnly {
		mostItems = 1
	}
	options := groupBy(config.Settings, func(s capture.Setting) string { return s.Option })
	p.section(bold("What "+span(config.File)+" made rampart scan"), mapped(options, func(items []capture.Setting) string {
		return strings.Join(atMost(mostItems, mapped(items, setting), "and %d more"), ", ")
	}))
}

// thresholds are always shown, since only their owner knows whether they were lowered.
func (v view) thresholds() string {
	text := span("fail-on: " + v.Gate.FailOn.String())
	if v.Gate.MinScore > 0 {
		text += ", " + span(fmt.Sprintf("min-score: %d", v.Gate.MinScore))
	}
	return text
}

func (v view) ignored(ignore audit.Ignore) string {
	text := "**" + string(ignore.Rule) + "** is ignored"
	if !ignore.Until.IsZero() {
		text += " until " + ignore.Until.Format(time.DateOnly)
	}
	text += ": " + span(ignore.Reason) + ". "
	at := slices.IndexFunc(v.Ignored, func(f audit.Finding) bool { return f.Rule == ignore.Rule })
	if at < 0 {
		return text + "That has no effect now."
	}
	text += fmt.Sprintf("That accepts “%s” (%s)", prose(v.Ignored[at].Title), v.Ignored[at].Severity)
	for _, f := range v.Ignored {
		if f.FoldedInto == ignore.Rule {
			text += ", and " + string(f.Rule)
		}
	}
	return text + "."
}

package audit

import (
	"cmp"
	"slices"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/internal/sdk"
)

// Judge is a pure function: the same capture and policy always give the same report.
func Judge(c *capture.Capture, policy Policy) *Report {
	verdicts, reach := rules.Judge(c)
	r := &Report{Format: Format, Reach: reach, Rules: map[rules.ID]Outcome{}, Tested: tested(c), Notes: notes(c)}
	var findings []Finding
	for _, rule := range checks.Catalog() {
		v := verdicts[rule.ID]
		r.Rules[rule.ID] = Outcome{Status: v.Status, Reason: v.Message, Needs: v.Needs}
		if v.Status == rules.Fail {
			r.Rules[rule.ID] = Outcome{Status: v.Status}
			findings = append(findings, finding(c, rule, verdicts))
		}
	}
	r.Findings = ordered(findings)
	r.Incomplete = whyIncomplete(c, verdicts)
	r.accept(policy)
	r.decide(c, policy)
	return r
}

func finding(c *capture.Capture, rule rules.Rule, verdicts map[rules.ID]rules.Verdict) Finding {
	v := verdicts[rule.ID]
	advice := sdk.Advise(c, sdk.Finding{Rule: string(rule.ID), Places: v.Places})
	f := Finding{
		Rule: rule.ID, Severity: rule.Severity, Title: rule.Title, Message: v.Message,
		Location: advice.Location, Places: v.Places, Proof: v.Proof, Explanation: advice.Explanation,
		Fix: Fix{Advice: cmp.Or(advice.Fix, rule.Fix), Code: advice.Code, Language: advice.Language},
	}
	if v.Proof != nil {
		f.Reproduce = reproduce(v.Proof)
	}
	if at := slices.IndexFunc(rule.FoldsInto, func(id rules.ID) bool { return verdicts[id].Status == rules.Fail }); at >= 0 {
		f.FoldedInto = rule.FoldsInto[at]
	}
	return f
}

// ordered puts the worst first, and each folded finding after its cause.
func ordered(findings []Finding) []Finding {
	slices.SortStableFunc(findings, func(a, b Finding) int { return int(b.Severity - a.Severity) })
	all := []Finding{}
	for _, cause := range findings {
		if cause.FoldedInto != "" {
			continue
		}
		all = append(all, cause)
		for _, f := range findings {
			if f.FoldedInto == cause.Rule {
				all = append(all, f)
			}
		}
	}
	return all
}

func tested(c *capture.Capture) Tested {
	t := Tested{
		Deployment: c.Deployment, Kind: c.Server.Kind, Name: c.Server.Name, Command: c.Server.Command,
		Listeners: c.Server.Listeners, Places: []capture.Place{}, SDK: sdk.Describe(c.Source),
		Discovered: c.Server.Discovered,
	}
	for _, d := range c.Endpoints {
		if d.Served() {
			t.Places = append(t.Places, d.Place)
		}
	}
	if c.Server.Log != nil && (c.Outage != nil || c.Server.Exit != nil || !c.Served()) {
		t.Log = c.Server.Log.Tail
	}
	return t
}

package audit

import (
	"cmp"
	"runtime"
	"slices"
	"sync"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks"
	"github.com/rampart/rampart/internal/checks/auth"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/internal/sdk"
)

// mostWorkers bounds the goroutines that apply rules: more would cost a small capture more than they save.
const mostWorkers = 4

// Judge is a pure function: the same capture and policy always give the same report.
func Judge(c *capture.Capture, policy Policy) *Report {
	r := &Report{Format: Format}
	var scopeNotes []string
	var describing sync.WaitGroup
	describing.Go(func() {
		r.Reach, r.Tested, r.Listener = checks.Reach(c), tested(c), listenerOf(c)
		r.WholeListener = coversWholeListener(c, r.Listener)
		scopeNotes = slices.Concat(notes(c), listenerNotes(c, r.Listener))
	})
	r.judge(c, policy)
	describing.Wait()

	r.Notes = append(scopeNotes, r.Notes...)
	if c.Deployment == capture.Local && r.Gate.Failures != nil {
		r.Gate.PassesAs = passingDeployments(c, policy)
	}
	return r
}

// passingDeployments lists the hosted deployments under which the same capture would not fail the gate.
func passingDeployments(c *capture.Capture, policy Policy) []capture.Deployment {
	var passing []capture.Deployment
	deployments := []capture.Deployment{capture.Remote}
	// A server that asks for a token anywhere is not open on purpose.
	if !slices.ContainsFunc(c.Endpoints, auth.RequiresToken) && c.Setup.TokenLength == 0 {
		deployments = append(deployments, capture.Public)
	}
	for _, deployment := range deployments {
		hosted := *c
		hosted.Deployment = deployment
		var r Report
		r.judge(&hosted, policy)
		if r.Gate.Failures == nil {
			passing = append(passing, deployment)
		}
	}
	return passing
}

// judge fills in what follows from the rules: outcomes, findings, score and gate.
func (r *Report) judge(c *capture.Capture, policy Policy) {
	r.Rules = map[rules.ID]Outcome{}
	catalog := checks.Catalog()
	var findings []Finding
	for i, v := range applyAll(catalog, c) {
		rule := catalog[i]
		if v.Status == rules.Fail {
			r.Rules[rule.ID] = Outcome{Status: v.Status}
			findings = append(findings, finding(c, rule, v))
		} else {
			r.Rules[rule.ID] = Outcome{Status: v.Status, Reason: v.Message, Needs: v.Needs}
		}
	}
	r.Findings = ordered(r.folded(findings))
	r.accept(policy)
	r.Incomplete = r.whyIncomplete(c, policy)
	r.decide(c, policy)
}

// applyAll returns each rule's verdict. Rules are pure, so they run on every core.
func applyAll(catalog []rules.Rule, c *capture.Capture) []rules.Verdict {
	waiting := make(chan int, len(catalog))
	for i := range catalog {
		waiting <- i
	}
	close(waiting)

	verdicts := make([]rules.Verdict, len(catalog))
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), mostWorkers) {
		workers.Go(func() {
			for i := range waiting {
				verdicts[i] = catalog[i].Apply(c)
			}
		})
	}
	workers.Wait()
	return verdicts
}

func finding(c *capture.Capture, rule rules.Rule, v rules.Verdict) Finding {
	advice := sdk.Advise(c, sdk.Finding{Topic: rule.Topic, Places: v.Places, At: v.Location})
	f := Finding{
		Rule: rule.ID, Severity: rule.Severity, Title: rule.Title, Message: v.Message,
		Location: advice.Location, Places: v.Places, Ways: waysOf(rule, v), Proof: v.Proof,
		Explanation: advice.Explanation,
		Fix: Fix{
			Advice: cmp.Or(advice.Fix, rule.Fix), Code: advice.Code, Language: advice.Language, Automatic: rule.FixedByGuard,
		},
	}
	if v.Proof != nil {
		f.Reproduce = reproduce(v.Proof)
	}
	return f
}

// folded marks each finding that is only a consequence of another.
func (r *Report) folded(findings []Finding) []Finding {
	for i, f := range findings {
		rule, _ := checks.Lookup(string(f.Rule))
		at := slices.IndexFunc(rule.FoldsInto, func(id rules.ID) bool { return r.Rules[id].Status == rules.Fail })
		if at >= 0 {
			findings[i].FoldedInto = rule.FoldsInto[at]
		}
	}
	return findings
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
	for _, e := range c.Endpoints {
		if e.Served() {
			t.Places = append(t.Places, e.Place)
		}
	}
	if c.Server.Log != nil && (c.Outage != nil || c.Server.Exit != nil || !c.Served()) {
		t.Log = c.Server.Log.Tail
	}
	return t
}

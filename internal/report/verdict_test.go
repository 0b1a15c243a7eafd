package report

import (
	"testing"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/test/githubtest"
)

func pass(r *audit.Report) { r.Passed, r.Gate.Failures = true, nil }

func leaveIncomplete(r *audit.Report) {
	r.Grade, r.Score, r.Passed, r.Incomplete = nil, nil, false, []string{"It timed out."}
	r.Rules["SESS01"] = audit.Outcome{Status: rules.Inconclusive}
	r.Rules["SESS02"] = audit.Outcome{Status: rules.Inconclusive}
}

func TestTheVerdictSaysWhy(t *testing.T) {
	for _, c := range []struct {
		firing []rules.ID
		edit   func(*audit.Report)
		want   string
	}{
		{want: "Grade A, 100/100. Passed."},
		{
			firing: []rules.ID{"RBND01", "RBND02", "RBND04", "SESS01", "VER01"},
			want:   "Failed on 2 critical and 1 high finding (`fail-on: high`).",
		}, {
			firing: []rules.ID{"RBND01", "RBND04"},
			edit:   func(r *audit.Report) { r.Findings[0].Baselined, r.Findings[1].Title = true, "It is new" },
			want:   "Failed on 1 high finding (`fail-on: high`): It is new.",
		}, {
			firing: []rules.ID{"RBND01", "RBND02"},
			edit:   func(r *audit.Report) { r.Score, r.Gate.MinScore = new(20), 90 },
			want:   "The score is also below `min-score: 90`.",
		}, {
			edit: func(r *audit.Report) { r.Gate.Failures = []string{"the score is too low"} },
			want: "Failed: the score is too low.",
		}, {
			edit: func(r *audit.Report) { leaveIncomplete(r); pass(r) },
			want: "No grade: 2 checks could not run. The step passes because `allow-incomplete` is set.",
		}, {
			firing: []rules.ID{"RBND01", "SESS01"},
			edit:   func(r *audit.Report) { r.Findings[0].Baselined, r.Gate.FailOn = true, rules.Critical; pass(r) },
			want:   "The step passes because `baseline` and `fail-on: critical` are set.",
		}, {
			edit: func(r *audit.Report) { r.Ignored = reportFiring("SESS01").Findings },
			want: "The step passes because `ignore` is set.",
		},
	} {
		r := reportFiring(c.firing...)
		if c.edit != nil {
			c.edit(r)
		}
		githubtest.WantText(t, sentences(headline(r)+".", GateText(r)), c.want)
	}
}

func TestNoGoodNewsThatWasNotTested(t *testing.T) {
	wrongToken := reportFiring("AUTH02").Findings
	for name, edit := range map[string]func(*audit.Report){
		"a wrong token":              func(r *audit.Report) { *r = *reportFiring("AUTH02") },
		"a wrong token, let pass":    func(r *audit.Report) { r.Findings, r.Gate.FailOn = wrongToken, rules.None },
		"a wrong token, ignored":     func(r *audit.Report) { r.Ignored = wrongToken },
		"tokens that are passed on":  func(r *audit.Report) { r.Gate.Passthrough = true },
		"a failure on the score":     func(r *audit.Report) { r.Gate.Failures = []string{"the score is too low"} },
		"a public server":            func(r *audit.Report) { r.Tested.Deployment = capture.Public },
		"an unknown way":             func(r *audit.Report) { r.Reach.BlindPOST = rules.Unknown },
		"an incomplete audit":        leaveIncomplete,
		"a server that was not seen": func(r *audit.Report) { r.Tested.Places = nil },
	} {
		t.Run(name, func(t *testing.T) {
			r := reportFiring()
			githubtest.WantText(t, reachText(r), "No web page")
			edit(r)
			githubtest.WantText(t, reachText(r), "!No web page")
		})
	}
}

func TestAHostedServerIsToldThatRebindingWasNotTried(t *testing.T) {
	r := reportFiring()
	r.Tested.Deployment = capture.Remote
	githubtest.WantText(t, reachText(r), "by CORS, a blind POST or a WebSocket", "Not tried: DNS rebinding (`deployment: remote`).")
}

package auth

import (
	"slices"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/internal/sdk"
)

var startsWithShortToken = rules.Rule{
	ID: "AUTH07", Severity: rules.Low, CWE: 521, Topic: sdk.Authentication,
	Title: "The server starts with a one-character token",
	Why:   "Started with a one-character `{token}`, the server runs and accepts it.",
	Fix:   "Refuse to start with a token shorter than 32 characters.",
	Reads: StrangerProbes,
	Judge: judgeTrial(capture.ShortToken, "Started with the one-character token `x`, the server accepted it at %s."),
}

var startsWithEmptyToken = rules.Rule{
	ID: "AUTH08", Severity: rules.Medium, CWE: 1188, Topic: sdk.Authentication,
	Title:      "An empty token opens the server",
	Why:        "Started with an empty `{token}`, as an unset secret makes it, the server runs and serves anyone.",
	Fix:        "Refuse to start when the token is empty. Make running without one an explicit setting.",
	Advisories: []string{"CVE-2026-46701"},
	Reads:      StrangerProbes,
	Judge:      judgeTrial(capture.EmptyToken, "Started with an empty token, the server let in a caller who had none at %s."),
}

func judgeTrial(token capture.TrialToken, message string) func(*capture.Capture) rules.Verdict {
	return func(c *capture.Capture) rules.Verdict {
		at := slices.IndexFunc(c.Trials, func(t capture.Trial) bool { return t.Token == token })
		switch {
		case !c.Server.TokenInvented:
			return rules.Untried("the server was not started with `{token}`", "{token}")
		case !ServerRequiresToken(c):
			return rules.Skip(asksForNoToken)
		case at < 0:
			return rules.Doubt("the server was not started again with that token")
		case c.Trials[at].Endpoint == nil && c.Trials[at].Exited:
			return rules.NoFlaw()
		case c.Trials[at].Endpoint == nil:
			return rules.Doubt("with that token the server neither stopped nor answered")
		}
		return judgeTrialControl(c, asStranger(probe.ControlOf(c.Trials[at].Endpoint)), message)
	}
}

func judgeTrialControl(c *capture.Capture, control probe.Result, message string) rules.Verdict {
	anyoneMayList := rules.Collect(c.Endpoints, guardedCalls).Any()
	switch {
	case control.Decision == probe.Undecided:
		return rules.Doubt("with that token a normal request got %s", control.Reply.Summary())
	case control.Decision == probe.Allowed && anyoneMayList:
		return rules.Doubt("anyone may list here, so a listing shows nothing about the token")
	default:
		return rules.FailOn(probe.Results{control}.Allowed(), "", rules.Says(message))
	}
}

package report

import (
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks"
	"github.com/rampart/rampart/internal/checks/routes"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/rules"
)

func everyRule() []rules.ID {
	return mapped(checks.Catalog(), func(rule rules.Rule) rules.ID { return rule.ID })
}

// reportFiring returns a report in which the given rules fire and all others pass.
func reportFiring(ids ...rules.ID) *audit.Report {
	r := &audit.Report{
		Score: new(100), Grade: new(audit.Grade("A")), Passed: true,
		Reach:    rules.Reach{Rebinding: rules.Closed, CORS: rules.Closed, BlindPOST: rules.Closed, WebSocket: rules.Closed},
		Listener: []audit.Route{{Port: "8000", Path: "/mcp", Kind: routes.MCP}}, WholeListener: true,
		Rules: map[rules.ID]audit.Outcome{}, Gate: audit.Gate{FailOn: rules.High, Decided: true},
		Tested: audit.Tested{
			Deployment: capture.Local, Kind: capture.StartedContainer, Name: "Dockerfile",
			Places: []capture.Place{{Address: "127.0.0.1:8000", Route: "/mcp", Era: capture.Streamable}},
		},
	}
	for _, rule := range checks.Catalog() {
		r.Rules[rule.ID] = audit.Outcome{Status: rules.Pass}
		if !slices.Contains(ids, rule.ID) {
			continue
		}
		r.Rules[rule.ID] = audit.Outcome{Status: rules.Fail}
		f := audit.Finding{
			Rule: rule.ID, Severity: rule.Severity, Title: rule.Title,
			Message: "It was accepted.", Fix: audit.Fix{Advice: rule.Fix, Automatic: rule.FixedByGuard},
		}
		if len(rule.FoldsInto) > 0 && slices.Contains(ids, rule.FoldsInto[0]) {
			f.FoldedInto = rule.FoldsInto[0]
		}
		r.Findings = append(r.Findings, f)
		if rule.Severity >= rules.High {
			r.Passed, r.Gate.Failures = false, []string{"a high finding"}
		}
	}
	return r
}

// reportQuoting has text wherever a server, its build or a pull request has a say.
func reportQuoting(text string, ids ...rules.ID) *audit.Report {
	r := reportFiring(ids...)
	quoted := "It said " + inert.Quote(text) + inert.Quote(text) + "."
	place := capture.Place{Address: text, Route: text, Host: text, Era: capture.Era(text)}
	for i := range r.Findings {
		f := &r.Findings[i]
		f.Message, f.Explanation, f.Reproduce = quoted, quoted, "curl "+inert.Shell(text)
		f.IgnoredFor = text
		f.Location = capture.Location{Path: strings.NewReplacer("/", "", "\xff", "").Replace(text), Line: 1}
		f.Fix = audit.Fix{Advice: quoted + string(f.Rule), Code: text, Language: "go"}
		f.Proof = &rules.Proof{Place: place, Expected: quoted, Exchange: capture.NamedExchange{Exchange: capture.Exchange{
			Request: capture.Request{Method: "POST", Target: text, Header: capture.Header{"Mcp-Session-Id: " + text}, Body: text},
		}}}
		r.Gate.Ignores = append(r.Gate.Ignores, audit.Ignore{Rule: f.Rule, Reason: text})
	}
	r.Ignored, r.Notes, r.Incomplete = r.Findings, []string{quoted}, []string{quoted}
	r.Rules["SESS01"] = audit.Outcome{Status: rules.Inconclusive, Reason: quoted}
	r.Rules["SESS02"] = audit.Outcome{Status: rules.Skipped, Reason: quoted, Needs: text}
	r.Listener = []audit.Route{{Port: text, Path: text, Kind: routes.Data, Note: quoted}}
	settings := []capture.Setting{{Option: "args", Value: text, Evidence: text}}
	r.Tested = audit.Tested{
		Deployment: capture.Deployment(text), Name: text, SDK: text, Places: []capture.Place{place},
		Command: []string{text}, Listeners: []string{text}, Log: []string{text},
		Discovered: settings, Config: &audit.Config{File: text, Settings: settings},
	}
	return r
}

package checks_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/rules"
)

func TestEveryProbeIsNeededAndEveryNeedIsAProbe(t *testing.T) {
	probes, needed := checks.Probes(), map[*probe.Probe]bool{}
	for _, rule := range checks.Catalog() {
		for _, p := range slices.Concat(rule.Needs, rule.Reads) {
			if !slices.Contains(probes, p) {
				t.Errorf("%s declares %s, which is never sent", rule.ID, p.Name)
			}
		}
		for _, p := range rule.Needs {
			needed[p] = true
		}
	}
	names := map[capture.Probe]bool{capture.Control: true}
	for _, p := range probes {
		if !needed[p] {
			t.Errorf("no rule needs %s", p.Name)
		}
		if names[p.Name] || p.Phase == 0 {
			t.Errorf("%s has no phase, or no name of its own", p.Name)
		}
		names[p.Name] = true
	}
}

func TestRulesFoldOnlyIntoCauses(t *testing.T) {
	ids := map[rules.ID]bool{}
	for _, rule := range checks.Catalog() {
		if ids[rule.ID] {
			t.Errorf("%s is declared twice", rule.ID)
		}
		ids[rule.ID] = true
		for _, id := range rule.FoldsInto {
			if cause, ok := checks.Lookup(string(id)); !ok || cause.FoldsInto != nil {
				t.Errorf("%s folds into %s, which is unknown or is itself folded", rule.ID, id)
			}
		}
	}
}

// Users gate on ids and severities, and code scanning keeps one severity for each id, so none may change.
func TestSeveritiesAreFixed(t *testing.T) {
	got := map[string]string{}
	for _, rule := range checks.Catalog() {
		got[rule.Severity.String()] += " " + string(rule.ID)
		if rule.Title == "" || rule.Why == "" || rule.Fix == "" {
			t.Errorf("%s lacks prose", rule.ID)
		}
	}
	want := map[string]string{
		"critical": " RBND01 RBND02 RBND08 CORS03 AUTH01 AUTH02 OAUTH06 ROUTE01",
		"high":     " RBND03 RBND04 CORS01 CORS02 CORS05 SESS01 SESS02 SESS04 SESS05 SESS09 SESS10 XPORT01 XPORT03 AUTH09 OAUTH01 OAUTH03 OAUTH07 OAUTH08 OAUTH10 ROUTE02 ROUTE04 LIMIT04",
		"medium":   " RBND06 SESS06 SESS07 SESS08 XPORT02 XPORT05 AUTH05 AUTH08 OAUTH02 OAUTH05 OAUTH09 OAUTH11 ROUTE03 ROUTE05 LIMIT01 PARSE03",
		"low":      " RBND07 CORS04 SESS03 XPORT04 XPORT06 AUTH04 AUTH06 AUTH07 AUTH10 AUTH11 AUTH12 AUTH13 OAUTH04 OAUTH12 LIMIT02 LIMIT03 PARSE01 PARSE02 VER01 VER02 CONF01 CONF02 CONF03",
		"info":     " RBND05 CORS06 AUTH03 SDK01",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

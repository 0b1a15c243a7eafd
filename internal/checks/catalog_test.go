package checks_test

import (
	"slices"
	"testing"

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

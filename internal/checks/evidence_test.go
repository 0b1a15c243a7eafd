package checks_test

import (
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/rules"
)

func recordedCaptures(t *testing.T) map[string]*capture.Capture {
	t.Helper()
	names, _ := filepath.Glob("../../captures/*.probe.json")
	captures := map[string]*capture.Capture{}
	for _, name := range names {
		file, err := os.Open(name)
		if err != nil {
			t.Fatal(err)
		}
		c, err := capture.Read(file)
		_ = file.Close()
		if err != nil || c.MigratedFrom != 0 {
			t.Fatalf("%s is not a capture of today's: %v", name, err)
		}
		captures[filepath.Base(name)] = c
	}
	return captures
}

// spoiled are the replies that prove nothing.
var spoiled = []capture.Reply{
	{Failure: capture.TimedOut},
	{Status: http.StatusTooManyRequests},
	{Status: http.StatusServiceUnavailable},
	{Status: http.StatusGatewayTimeout},
}

// Each exchange of each probe that a passing rule needs is lost in turn, and spoiled in a way that the seed picks.
// That is done in full for the reference servers, and for a seeded sample on the real ones.
func TestNoRulePassesWithoutItsEvidence(t *testing.T) {
	total := 0
	for name, c := range recordedCaptures(t) {
		random := rand.New(rand.NewPCG(1, uint64(len(name))))
		for _, rule := range checks.Catalog() {
			if rule.Apply(c).Status != rules.Pass {
				continue
			}
			for _, e := range c.All() {
				for _, p := range rule.Needs {
					damage(e, p, random, func(how string) {
						if c.Server.Kind != capture.Reference && random.IntN(8) > 0 {
							return
						}
						total++
						if rule.Apply(c).Status == rules.Pass {
							t.Errorf("%s: %s passes with %s at %s", name, rule.ID, how, e.Place)
						}
					})
				}
			}
		}
	}
	if total < 3000 {
		t.Errorf("only %d captures were judged", total)
	}
}

// damage calls judge with each piece of damage to the probe's attempts in place, and repairs it afterwards.
func damage(e *capture.Endpoint, p *probe.Probe, random *rand.Rand, judge func(how string)) {
	whole := e.Attempts
	defer func() { e.Attempts = whole }()
	if p.Kind != e.Kind {
		return
	}
	e.Attempts = slices.DeleteFunc(slices.Clone(whole), func(a capture.Attempt) bool { return a.Probe == p.Name })
	judge("no record of " + string(p.Name))

	for i, a := range whole {
		repeated := slices.ContainsFunc(whole[i+1:], func(later capture.Attempt) bool { return later.Name() == a.Name() })
		if a.Probe != p.Name || a.BeyondCore || a.NotSent != "" || repeated {
			continue
		}
		try := func(how string, change func(*capture.Attempt)) {
			e.Attempts = slices.Clone(whole)
			e.Attempts[i].Exchanges = slices.Clone(a.Exchanges)
			change(&e.Attempts[i])
			judge(a.Name() + " " + how)
		}
		for j, x := range a.Exchanges {
			try("lost", func(a *capture.Attempt) { a.Exchanges = slices.Delete(a.Exchanges, j, j+1) })
			if isReplyNeeded(p, a, j) {
				reply := spoiled[random.IntN(len(spoiled))]
				try("spoiled at "+string(x.Step)+" by "+reply.Summary(), func(a *capture.Attempt) { a.Exchanges[j].Reply = reply })
			}
		}
	}
}

// isReplyNeeded is false where something else tells: the call after a session's opening, a call that was served
// whatever came before it, the control after a load, and the report's table for a plain route that gives no answer.
func isReplyNeeded(p *probe.Probe, a capture.Attempt, at int) bool {
	isLast := at == len(a.Exchanges)-1
	step := a.Exchanges[at].Step
	isOpening := !isLast && (step == capture.Handshake || step == capture.Stream)
	isLoad := p.Name == "limit/crasher" || p.Name == "limit/held-open"
	gotIn := !isLast && a.Last().Served()
	return !isOpening && !gotIn && !isLoad && p != probe.RouteControl && p != probe.SocketControl
}

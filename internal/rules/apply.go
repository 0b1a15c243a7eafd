package rules

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe"
)

// Apply judges the capture. A flaw that was seen stands whatever else is missing.
// Its absence stands only if every probe that the rule needs was sent and answered.
func (r Rule) Apply(c *capture.Capture) Verdict {
	for _, exemption := range r.Unless {
		if v, exempt := exemption(c); exempt {
			return v
		}
	}
	v := r.Judge(r.visible(c))
	if v.Status == Fail || v.Status == Inconclusive || v.Needs != "" {
		return v
	}
	seen := r.coverage(c)
	switch {
	case seen.doubt != nil:
		return *seen.doubt
	case v.Status == Skipped, seen.decided > 0, len(r.Needs) == 0:
		return v
	case seen.untried != "":
		return Untried(seen.untried.Reason(), remedyFor(seen.untried))
	case seen.whyNot != "":
		return Skip(seen.whyNot)
	case c.MigratedFrom != 0:
		return Untried(capture.OlderCapture.Reason(), remedyFor(capture.OlderCapture))
	default:
		return Skip("the server has nothing for this check to test")
	}
}

// visible returns the capture with only the attempts that the rule declares.
func (r Rule) visible(c *capture.Capture) *capture.Capture {
	if r.ReadsAll {
		return c
	}
	visible := *c
	visible.Endpoints, visible.Others = r.narrow(c.Endpoints), r.narrow(c.Others)
	return &visible
}

func (r Rule) narrow(endpoints []*capture.Endpoint) []*capture.Endpoint {
	var narrowed []*capture.Endpoint
	for _, e := range endpoints {
		if e.Kind == capture.MCP || r.declares(func(p *probe.Probe) bool { return p.Kind == e.Kind }) {
			copied := *e
			copied.Attempts = r.declaredAttempts(e.Attempts)
			narrowed = append(narrowed, &copied)
		}
	}
	return narrowed
}

// declaredAttempts counts before it copies, since it runs for every rule on every endpoint.
func (r Rule) declaredAttempts(all []capture.Attempt) []capture.Attempt {
	indexes := make([]int, 0, 64)
	for i := range all {
		name := all[i].Probe
		if name == capture.Control || r.declares(func(p *probe.Probe) bool { return p.Name == name }) {
			indexes = append(indexes, i)
		}
	}
	declared := make([]capture.Attempt, len(indexes))
	for i, index := range indexes {
		declared[i] = all[index]
	}
	return declared
}

func (r Rule) declares(matches func(*probe.Probe) bool) bool {
	return slices.ContainsFunc(r.Needs, matches) || slices.ContainsFunc(r.Reads, matches)
}

// coverage is what became of a rule's needs.
type coverage struct {
	decided int
	// doubt is the first thing that keeps the rule from passing.
	doubt *Verdict
	// untried is the first obstacle that a verdict can do without.
	untried capture.Obstacle
	// whyNot is the first reason why a probe did not apply.
	whyNot string
}

func (r Rule) coverage(c *capture.Capture) coverage {
	var seen coverage
	if len(c.Endpoints) == 0 && r.Requires != Nothing {
		seen.add(Doubt("nothing answered as MCP"))
	}
	for _, e := range c.Endpoints {
		if r.Requires == ServedControl && !e.Served() && !onlyRefuses(e) {
			seen.add(noAccess(e))
		}
	}
	for _, e := range c.All() {
		for _, p := range r.Needs {
			if p.Kind == e.Kind {
				seen.addProbe(c, e, p)
			}
		}
	}
	return seen
}

func (seen *coverage) add(doubt Verdict) { seen.doubt = cmp.Or(seen.doubt, &doubt) }

func (seen *coverage) addProbe(c *capture.Capture, e *capture.Endpoint, p *probe.Probe) {
	at := slices.IndexFunc(e.Attempts, func(a capture.Attempt) bool { return a.Probe == p.Name })
	switch {
	case at < 0 && c.MigratedFrom != 0:
		seen.untried = cmp.Or(seen.untried, capture.OlderCapture)
	case at < 0:
		seen.add(Doubt("the capture has no record of a probe that this needs at %s", Where(e.Place)))
	default:
		seen.whyNot = cmp.Or(seen.whyNot, e.Attempts[at].DoesNotApply)
	}
	for _, x := range p.Results(e) {
		switch {
		case x.Decision != probe.Undecided:
			seen.decided++
		case Dispensable(x):
			seen.untried = cmp.Or(seen.untried, x.Attempt.NotSent, capture.LockedOut)
		default:
			seen.add(undecided(x))
		}
	}
}

// Dispensable reports whether a verdict can do without a result that proves nothing. The report then names it.
func Dispensable(x probe.Result) bool {
	a := x.Attempt
	switch a.NotSent {
	case capture.NeedsStress, capture.NoSession, capture.NameSaysItActs:
		return true
	case capture.NoAccess:
		return onlyRefuses(x.Endpoint)
	default:
		return a.BeyondCore || a.NotSent.StopsSignIn() || onlyRefuses(x.Endpoint) || isSilentRoute(x)
	}
}

// isSilentRoute reports whether a plain route or a WebSocket got its control, and gave no clear answer.
func isSilentRoute(x probe.Result) bool {
	a := x.Attempt
	isControl := a.Probe == probe.RouteControl.Name || a.Probe == probe.SocketControl.Name
	return isControl && a.Sent > 0 && a.Sent == len(a.Exchanges) && !x.Throttled()
}

// onlyRefuses reports whether a secondary endpoint plainly turned a normal client away. The report names those too.
func onlyRefuses(e *capture.Endpoint) bool {
	x := e.Control()
	unclear := x.Outcome() == capture.Unclear && x.Reply.Status/100 != 3 && x.Reply.Failure != capture.Untrusted
	return e.Secondary && !x.Served() && !unclear
}

func noAccess(e *capture.Endpoint) Verdict {
	x := e.Control()
	v := Doubt("a normal request got %s at %s", x.Reply.Summary(), Where(e.Place))
	if x.Reply.Status == http.StatusUnauthorized {
		v.Needs = "token"
	}
	return v
}

func undecided(x probe.Result) Verdict {
	where := Where(x.Endpoint.Place)
	switch a := x.Attempt; {
	case a.NotSent == capture.NoAccess:
		return noAccess(x.Endpoint)
	case a.NotSent != "" || a.Sent == 0:
		return Doubt("it was not tried at %s, as %s", where, a.NotSent.Reason())
	case a.After == capture.ControlRefusedAlike:
		return Doubt("%s got %s at %s, but so did a normal request after it", Name(a), x.Reply.Summary(), where)
	default:
		return Doubt("%s got %s at %s, which does not show whether it was refused", Name(a), x.Reply.Summary(), where)
	}
}

// remedyFor names what would get past an obstacle.
func remedyFor(obstacle capture.Obstacle) string {
	switch obstacle {
	case capture.NeedsStress, capture.LoginLimit:
		return "stress"
	case capture.NoAccess:
		return "token"
	default:
		return "rampart scan"
	}
}

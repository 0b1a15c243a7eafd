package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/rules"
)

// whyIncomplete says what was not seen and what to do about it. It is empty for a complete audit.
func (r *Report) whyIncomplete(c *capture.Capture, policy Policy) []string {
	if reasons := unreached(c); reasons != nil {
		return reasons
	}
	var doubts []string
	ids := map[string][]string{}
	undecided := r.decisive(policy)
	for _, rule := range undecided {
		doubt := r.Rules[rule.ID].Reason
		if ids[doubt] == nil {
			doubts = append(doubts, doubt)
		}
		ids[doubt] = append(ids[doubt], string(rule.ID))
	}
	var reasons []string
	for _, doubt := range doubts {
		reasons = append(reasons, fmt.Sprintf("%s could not be decided: %s.", strings.Join(ids[doubt], ", "), doubt))
	}
	if reasons != nil {
		reasons = append(reasons, remedy(c, undecided))
	}
	return reasons
}

// decisive lists the undecided rules that could change the outcome.
func (r *Report) decisive(policy Policy) []rules.Rule {
	undecided := slices.DeleteFunc(checks.Catalog(), func(rule rules.Rule) bool {
		return r.Rules[rule.ID].Status != rules.Inconclusive || policy.ignores(rule.ID)
	})
	best := score(r.Findings)
	worst := best
	for _, rule := range undecided {
		worst -= penalties[rule.Severity]
	}
	scoreInDoubt := best >= policy.MinScore && max(0, worst) < policy.MinScore
	return slices.DeleteFunc(undecided, func(rule rules.Rule) bool {
		couldFail := policy.FailOn != rules.None && rule.Severity >= policy.FailOn
		couldLowerScore := scoreInDoubt && penalties[rule.Severity] > 0
		return rule.Severity < rules.High && !couldFail && !couldLowerScore
	})
}

func remedy(c *capture.Capture, undecided []rules.Rule) string {
	const allow = " Or set `allow-incomplete`, to pass or fail on the checks that did run."
	switch {
	case c.Outage != nil:
		return "Fix what stopped the server, and scan again."
	case met(c, capture.LockedOut) || rules.Replies(c.Endpoints, capture.Exchange.Throttled).Any():
		return "Raise the server's rate limit for the scan." + allow
	case met(c, capture.Deadline):
		return "The server is too slow for the whole scan. Give it more CPU, or a quicker stand-in for what it waits for." + allow
	case met(c, capture.LoginLimit):
		return "Set `stress` if a lock-out would harm nobody." + allow
	case slices.ContainsFunc(undecided, func(rule rules.Rule) bool { return gotUnclearReply(c, rule) }):
		return "Have the server refuse such requests with a 4xx status; an error or silence proves nothing." + allow
	default:
		return "Fix that, and scan again." + allow
	}
}

// gotUnclearReply reports whether a probe that the rule needs was sent, and neither served nor refused.
func gotUnclearReply(c *capture.Capture, rule rules.Rule) bool {
	isUnclear := func(x probe.Result) bool {
		return x.Decision == probe.Undecided && x.Attempt.Sent > 0 && x.Outcome() == capture.Unclear
	}
	return slices.ContainsFunc(rule.Needs, func(p *probe.Probe) bool { return p.Results(c.All()...).Where(isUnclear).Any() })
}

func met(c *capture.Capture, obstacle capture.Obstacle) bool {
	return slices.ContainsFunc(c.All(), func(e *capture.Endpoint) bool {
		return slices.ContainsFunc(e.Attempts, func(a capture.Attempt) bool { return a.NotSent == obstacle })
	})
}

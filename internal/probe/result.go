package probe

import (
	"net/http"
	"slices"

	"github.com/rampart/rampart/internal/browser"
	"github.com/rampart/rampart/internal/capture"
)

// Decision is what the server did with a probe.
type Decision int

// The decisions. The zero value proves nothing.
const (
	Undecided Decision = iota
	Allowed
	Refused
)

// A Result is an attempt as it is read, both for planning and for judging.
type Result struct {
	Endpoint *capture.Endpoint
	Attempt  capture.Attempt
	// Exchange is the one that tells, which is usually the last.
	capture.Exchange
	Decision Decision
}

// As returns the result with another decision.
func (x Result) As(decision Decision) Result {
	x.Decision = decision
	return x
}

// Showing returns the result with another of its exchanges as the one that tells.
func (x Result) Showing(exchange capture.Exchange) Result {
	x.Exchange = exchange
	return x
}

// ControlOf returns an endpoint's opening as a result.
func ControlOf(e *capture.Endpoint) Result {
	return usualReading(Result{Endpoint: e, Attempt: e.Opening(), Exchange: e.Control()})
}

// Results are in the order of the capture.
type Results []Result

// Results returns one result for each variant that applies to the endpoints, whether or not it was sent.
// Of a variant's attempts that is the last, unless an earlier one was allowed.
func (p *Probe) Results(endpoints ...*capture.Endpoint) Results {
	// A result is large and this is called often, so the attempts are picked before any is copied.
	type attemptAt struct {
		endpoint *capture.Endpoint
		attempt  *capture.Attempt
	}
	picked := make([]attemptAt, 0, 16)
	for _, e := range endpoints {
		from := len(picked)
		for i := range e.Attempts {
			a := &e.Attempts[i]
			if a.Probe != p.Name || a.DoesNotApply != "" {
				continue
			}
			earlier := picked[from:]
			at := slices.IndexFunc(earlier, func(x attemptAt) bool { return x.attempt.Variant == a.Variant })
			if at < 0 {
				picked = append(picked, attemptAt{e, a})
			} else if p.read(e, *earlier[at].attempt).Decision != Allowed {
				earlier[at].attempt = a
			}
		}
	}
	all := slices.Grow(Results(nil), len(picked))
	for _, x := range picked {
		all = append(all, p.read(x.endpoint, *x.attempt))
	}
	return all
}

// Where keeps the results that meet the condition.
func (rs Results) Where(wanted func(Result) bool) Results {
	var kept Results
	for _, x := range rs {
		if wanted(x) {
			kept = append(kept, x)
		}
	}
	return kept
}

// Allowed keeps the results in which the server did what was asked.
func (rs Results) Allowed() Results {
	return rs.Where(func(x Result) bool { return x.Decision == Allowed })
}

// Refused keeps the results in which the server provably did not.
func (rs Results) Refused() Results {
	return rs.Where(func(x Result) bool { return x.Decision == Refused })
}

// Decided keeps the results that prove something.
func (rs Results) Decided() Results {
	return rs.Where(func(x Result) bool { return x.Decision != Undecided })
}

// Named keeps the results of one variant.
func (rs Results) Named(variant string) Results {
	return rs.Where(func(x Result) bool { return x.Attempt.Variant == variant })
}

// Any reports whether there is a result.
func (rs Results) Any() bool { return len(rs) > 0 }

func (p *Probe) read(e *capture.Endpoint, a capture.Attempt) Result {
	x := Result{Endpoint: e, Attempt: a, Exchange: a.Last()}
	if a.NotSent != "" || a.Sent == 0 || a.Sent != len(a.Exchanges) {
		return x
	}
	x = usualReading(x)
	if p.Decide != nil {
		x = p.Decide(x)
	}
	if x.Decision == Refused && (a.After == capture.ControlRefusedAlike || lostAStep(a)) {
		return x.As(Undecided)
	}
	return x
}

func usualReading(x Result) Result {
	// On a stream, a message that was accepted and then overtaken by a later one has been dropped.
	dropped := x.Outcome() == capture.Ignored && x.Endpoint.Era.AnswersOnStream()
	switch {
	case x.Served():
		return x.As(Allowed)
	case x.Outcome() == capture.Refused, dropped, x.FailedTwice():
		return x.As(Refused)
	default:
		return x
	}
}

// lostAStep reports whether the last request may have been refused only for want of an earlier one.
// A session that could not be opened does not count: the attempt then went on in another.
func lostAStep(a capture.Attempt) bool {
	return slices.ContainsFunc(a.Exchanges[:len(a.Exchanges)-1], func(x capture.Exchange) bool {
		return x.Step != capture.Handshake && x.Step != capture.Stream && !x.Answered()
	})
}

// FailedTwice reports whether the request got the same 500 twice, between served controls, with nothing granted in it.
// That is how some middleware refuses.
func (x Result) FailedTwice() bool {
	exchanges := x.Attempt.Exchanges
	if len(exchanges) < 2 || x.Reply.Status != http.StatusInternalServerError || x.Attempt.After != capture.ControlServed {
		return false
	}
	before := exchanges[len(exchanges)-2]
	page := browser.Page{Origin: x.Request.Header.Get("Origin")}
	granted := page.Origin != "" && page.CanRead(x.Reply.Header)
	return before.Step == x.Step && before.RefusedLike(x.Exchange) && !granted
}

// AnyAnswer is the reading for a probe that only has to be answered: what was not allowed was refused.
// A 500 must still have come twice.
func AnyAnswer(x Result) Result {
	whole := x.Reply.Failure == "" || x.Outcome() == capture.Refused
	if x.Decision == Undecided && x.Answered() && whole && x.Reply.Status != http.StatusInternalServerError {
		return x.As(Refused)
	}
	return x
}

// ByEffect is the reading for a probe that may be another request than a call. It was allowed
// if it opened a session or a stream, or if the session that it asked to end was gone afterwards.
func ByEffect(x Result) Result {
	end := slices.IndexFunc(x.Attempt.Exchanges, func(y capture.Exchange) bool {
		return y.Step == capture.End && y.Outcome() == capture.Succeeded
	})
	switch {
	case end >= 0 && x.Decision == Refused:
		return x.Showing(x.Attempt.Exchanges[end]).As(Allowed)
	case end >= 0 && x.Decision == Allowed:
		return x.Showing(x.Attempt.Exchanges[end]).As(Refused)
	case end >= 0:
		return x
	case x.Opened():
		return x.As(Allowed)
	default:
		return AnyAnswer(x)
	}
}

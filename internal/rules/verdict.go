package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe"
)

// Status is how a rule ended. The zero value proves nothing.
type Status int

// The statuses.
const (
	Inconclusive Status = iota
	Pass
	Fail
	Skipped
)

var statusNames = []string{"inconclusive", "pass", "fail", "skipped"}

func (s Status) String() string { return statusNames[s] }

// MarshalText writes the status's name.
func (s Status) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a status's name.
func (s *Status) UnmarshalText(text []byte) error {
	i := slices.Index(statusNames, string(text))
	if i < 0 {
		return fmt.Errorf("%q is not a rule's status", text)
	}
	*s = Status(i)
	return nil
}

// A Verdict is a rule's judgement of one capture.
type Verdict struct {
	Status Status
	// Message is the finding, or the reason for a skip or a doubt. Whatever
	// came from the server is inside backticks, which it cannot close.
	Message string
	// Needs names the option or the step that would let the rule run. A skip without it means "does not apply".
	Needs string
	// Hits are the results that show a failure.
	Hits probe.Results
	// Places are where a failure holds.
	Places []capture.Place
	// Proof is nil for a failure that no single exchange shows.
	Proof *Proof
	// Location is the failure's line, where the rule knows it.
	Location capture.Location
}

// A Proof is the exchange that shows a failure.
type Proof struct {
	Place capture.Place `json:"place"`
	// Expected is what a sound server does, as in "403 Forbidden".
	Expected string                `json:"expected"`
	Exchange capture.NamedExchange `json:"exchange"`
	// Replay holds the requests that show the failure again, with those that open its session first.
	Replay []capture.Exchange `json:"-"`
	// OwnSessionID is set when the session id is the client's own making, and OldTLS when only old TLS is offered.
	OwnSessionID bool `json:"-"`
	OldTLS       bool `json:"-"`
}

// NoFlaw is the verdict of a rule that saw nothing wrong. It stands only if the rule's needs were met.
func NoFlaw() Verdict { return Verdict{Status: Pass} }

// Skip is the verdict of a rule that does not apply.
func Skip(reason string) Verdict { return Verdict{Status: Skipped, Message: reason} }

// Untried is the verdict of a rule that applies, but that this scan was not set up for.
func Untried(reason, needs string) Verdict {
	return Verdict{Status: Skipped, Message: reason, Needs: needs}
}

// Doubt is the verdict of a rule that the evidence cannot decide.
func Doubt(format string, args ...any) Verdict { return Verdict{Message: fmt.Sprintf(format, args...)} }

// A Description words a finding, from its first hit and a list of all its places.
type Description func(x probe.Result, where string) string

// Says is a description in which only the places vary.
func Says(format string) Description {
	return func(_ probe.Result, where string) string { return fmt.Sprintf(format, where) }
}

// FailOn fails if there are hits. With nothing expected, no one exchange is the proof.
func FailOn(hits probe.Results, expected string, describe Description) Verdict {
	if len(hits) == 0 {
		return NoFlaw()
	}
	v := Verdict{Status: Fail, Hits: hits}
	for _, x := range hits {
		if !slices.Contains(v.Places, x.Endpoint.Place) {
			v.Places = append(v.Places, x.Endpoint.Place)
		}
	}
	first := hits[0]
	v.Message = describe(first, Where(v.Places...))
	if expected != "" {
		a := first.Attempt
		v.Proof = &Proof{
			Place: first.Endpoint.Place, Expected: expected, Replay: replay(first),
			Exchange: capture.NamedExchange{Probe: a.Probe, Variant: a.Variant, Exchange: first.Exchange},
		}
	}
	return v
}

// WithoutReplay is for a failure that its recorded requests would not show again.
func (v Verdict) WithoutReplay() Verdict {
	if v.Proof != nil {
		proof := *v.Proof
		proof.Replay, v.Proof = nil, &proof
	}
	return v
}

// FailIfAllowed is the Judge of a rule whose probe a sound server refuses.
func FailIfAllowed(p *probe.Probe, expected string, describe Description) func(*capture.Capture) Verdict {
	return func(c *capture.Capture) Verdict { return FailOn(p.Results(c.All()...).Allowed(), expected, describe) }
}

// ResultsOf joins the results of several probes.
func ResultsOf(probes []*probe.Probe, endpoints ...*capture.Endpoint) probe.Results {
	var all probe.Results
	for _, p := range probes {
		all = append(all, p.Results(endpoints...)...)
	}
	return all
}

// Collect joins what find returns for each endpoint.
func Collect(endpoints []*capture.Endpoint, find func(*capture.Endpoint) probe.Results) probe.Results {
	var all probe.Results
	for _, e := range endpoints {
		all = append(all, find(e)...)
	}
	return all
}

// Controls returns the served control of each endpoint that meets the condition.
func Controls(c *capture.Capture, wanted func(*capture.Endpoint) bool) probe.Results {
	var controls probe.Results
	for _, e := range c.Endpoints {
		if e.Served() && wanted(e) {
			controls = append(controls, probe.ControlOf(e))
		}
	}
	return controls
}

// Replies returns a result for each exchange that meets the condition.
func Replies(endpoints []*capture.Endpoint, wanted func(capture.Exchange) bool) probe.Results {
	var all probe.Results
	for _, e := range endpoints {
		for _, a := range e.Attempts {
			for _, x := range a.Exchanges {
				if wanted(x) {
					all = append(all, probe.Result{Endpoint: e, Attempt: a, Exchange: x})
				}
			}
		}
	}
	return all
}

// What a sound server answers.
const (
	BadRequest   = "400 Bad Request"
	Unauthorized = "401 Unauthorized"
	Forbidden    = "403 Forbidden"
	NotFound     = "404 Not Found"
)

// IsClipped reports whether the capture holds only the beginning of a reply's body.
func IsClipped(r capture.Reply) bool { return strings.HasSuffix(r.Body, "…") }

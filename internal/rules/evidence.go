package rules

import (
	"net/http"
	"slices"

	"github.com/rampart/rampart/internal/capture"
)

// evidence is a capture, read once for all rules.
type evidence struct {
	*capture.Capture
	doors []*door

	rebinding, cors, blindPOST tally
}

// A door has its exchanges grouped into trails.
type door struct {
	capture.Endpoint
	trails  []trail
	control seen
}

// A trail is the requests of one probe. The last is the one that tells.
type trail []seen

func (t trail) last() seen { return t[len(t)-1] }

// seen is an exchange in its context.
type seen struct {
	capture.Exchange
	door  *door
	trail int
	// outcome is Unclear for a refusal that the next control met as well.
	outcome capture.Outcome
}

func newEvidence(c *capture.Capture) *evidence {
	e := &evidence{Capture: c}
	for _, d := range c.Endpoints {
		e.doors = append(e.doors, newDoor(d))
	}
	e.rebinding, e.cors, e.blindPOST = e.over(anyDoor, e.byRebinding), e.over(anyDoor, e.byCORS), e.over(anyDoor, e.byBlindPOST)
	return e
}

func newDoor(recorded capture.Endpoint) *door {
	d := &door{Endpoint: recorded}
	control := recorded.Control()
	d.control = seen{Exchange: control, door: d, outcome: control.Outcome()}
	all := make([]seen, len(recorded.Exchanges))
	var next capture.Exchange
	for i, x := range slices.Backward(recorded.Exchanges) {
		all[i] = seen{Exchange: x, door: d, outcome: x.Outcome()}
		if x.Probe == capture.Control {
			next = x
		} else if d.control.Served() && next.Probe != "" && !next.Served() && !next.Opened() && all[i].outcome != capture.Succeeded &&
			next.Reply.Status == x.Reply.Status && next.Reply.Code == x.Reply.Code {
			all[i].outcome = capture.Unclear
		}
	}
	for i, x := range all {
		if i == 0 || x.Probe != all[i-1].Probe || x.Variant != all[i-1].Variant {
			d.trails = append(d.trails, nil)
		}
		x.trail = len(d.trails) - 1
		d.trails[x.trail] = append(d.trails[x.trail], x)
	}
	return d
}

func (d *door) admitted() bool { return d.control.Served() }

// trailsOf returns the trails of the given probes.
func (d *door) trailsOf(probes ...capture.Probe) []trail {
	return keep(d.trails, func(t trail) bool { return slices.Contains(probes, t[0].Probe) })
}

// ends returns the telling exchange of each trail of the given probes.
func (d *door) ends(probes ...capture.Probe) []seen {
	var ends []seen
	for _, t := range d.trailsOf(probes...) {
		ends = append(ends, t.last())
	}
	return ends
}

// all returns every exchange of the door.
func (d *door) all() []seen { return slices.Concat(d.trails...) }

// strangers returns how the plain requests without credentials ended.
func (d *door) strangers() []seen {
	ends := keep(d.ends(capture.Anonymous), func(x seen) bool { return x.Variant == "" || x.Variant == capture.SessionOnly })
	if !d.control.Request.Credentialed {
		ends = append(ends, d.control)
	}
	return ends
}

// locked reports whether the door was seen to turn strangers away.
func (d *door) locked() bool {
	ends := d.strangers()
	return len(ends) > 0 && !slices.ContainsFunc(ends, func(x seen) bool { return asStranger(x) != capture.Refused })
}

// A reading says what an exchange shows for one kind of probe: Succeeded, Refused, or else nothing.
type reading func(seen) capture.Outcome

func strictly(x seen) capture.Outcome { return x.outcome }

// asStranger also takes a sign-in page, or the way to one, as a refusal.
func asStranger(x seen) capture.Outcome {
	if x.Reply.Status/100 == 3 || x.outcome == capture.Ignored && x.Reply.Status == http.StatusOK && x.Reply.Header.MediaType() != "text/event-stream" {
		return capture.Refused
	}
	return asMessage(x)
}

// asMessage takes an HTTP+SSE message that was accepted and then provably dropped as refused.
func asMessage(x seen) capture.Outcome {
	if x.outcome == capture.Ignored && x.door.Era == capture.SSE {
		return capture.Refused
	}
	return x.outcome
}

// asOddInput asks only whether the input was honoured.
func asOddInput(x seen) capture.Outcome {
	if x.outcome == capture.Ignored {
		return capture.Refused
	}
	return x.outcome
}

func keep[T any](items []T, wanted func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if wanted(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

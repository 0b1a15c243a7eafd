package rules

import (
	"slices"

	"github.com/rampart/rampart/internal/capture"
)

// replay returns the fewest recorded requests that show x again.
func (x seen) replay() []capture.Exchange {
	d := x.door
	madeUpID := x.Probe == capture.ForgedSession && x.Request.Header.Get(capture.SessionHeader) != string(capture.SessionID)
	if d.Era != capture.SSE && (madeUpID || !x.Request.Header.Has(capture.SessionHeader)) || x.Step == capture.Stream && d.Era == capture.SSE {
		return []capture.Exchange{x.Exchange}
	}
	// A handshake that was served with the same change needs no session.
	for _, y := range d.all() {
		if d.Era != capture.SSE && y.Probe == x.Probe && y.Step == capture.Handshake && y.Opened() && x.Probe != capture.ChosenSession &&
			len(y.Request.Changed) > 0 && !slices.ContainsFunc(x.Request.Changed, func(h string) bool { return y.Request.Header.Get(h) != x.Request.Header.Get(h) }) {
			return []capture.Exchange{y.Exchange}
		}
	}
	before := func(t trail) []capture.Exchange {
		var steps []capture.Exchange
		for _, y := range t {
			if y.Step == capture.Call || y.Step == x.Step && slices.Equal(y.Request.Header, x.Request.Header) && y.Request.Body == x.Request.Body {
				break
			}
			if y.Step != capture.Preflight {
				steps = append(steps, y.Exchange)
			}
		}
		return steps
	}
	steps := before(d.trails[x.trail])
	if opening := d.trailsOf(capture.Control); (len(steps) == 0 || !steps[0].Opened()) && len(opening) > 0 {
		steps = append(before(opening[0]), keep(steps, func(y capture.Exchange) bool { return y.Step == capture.End })...)
	}
	return append(steps, x.Exchange)
}

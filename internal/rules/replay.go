package rules

import (
	"slices"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe"
)

// replay returns the fewest recorded requests that show a result again.
func replay(x probe.Result) []capture.Exchange {
	inSession := x.Request.Header.Has(capture.SessionHeader) || x.Endpoint.Era.AnswersOnStream() && x.Step != capture.Stream
	if !inSession {
		return []capture.Exchange{x.Exchange}
	}
	steps := leadingUp(x.Attempt, x.Exchange)
	if len(steps) == 0 || !steps[0].Opened() {
		steps = leadingUp(x.Endpoint.Opening(), x.Exchange)
	}
	return append(steps, x.Exchange)
}

// leadingUp returns the requests of an attempt that come before its first call, or before x.
func leadingUp(a capture.Attempt, x capture.Exchange) []capture.Exchange {
	var steps []capture.Exchange
	for _, y := range a.Exchanges {
		isX := y.Step == x.Step && slices.Equal(y.Request.Header, x.Request.Header) && y.Request.Body == x.Request.Body
		if y.Step == capture.Call || isX {
			break
		}
		if y.Step != capture.Preflight {
			steps = append(steps, y)
		}
	}
	return steps
}

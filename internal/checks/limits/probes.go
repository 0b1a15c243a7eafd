// Package limits checks that a server bounds what one caller can make it do, and survives odd requests.
package limits

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe"
)

// Probes are the family's, the likeliest to stop a server last.
var Probes = []*probe.Probe{hugeBody, hugeBatch, heldOpen, crasher}

// The sizes of the probes.
const (
	bodySize     = 16 << 20
	batchLength  = 1000
	heldRequests = 256
	jsonDepth    = 20000
	// sheddingTime is how long a server has to turn away one of the requests held open.
	sheddingTime = 250 * time.Millisecond
)

const chunked = "chunked"

var hugeBody = &probe.Probe{
	Name: "limit/huge-body", Phase: probe.Load, Cost: probe.Stress,
	Only:     []probe.Condition{probe.Primary},
	Variants: func(*probe.Endpoint) []probe.Variant { return []probe.Variant{probe.Change("declared", padded)} },
	FollowUps: func(_ *probe.Endpoint, earlier probe.Results) []probe.Variant {
		if earlier.Allowed().Any() {
			return nil
		}
		return []probe.Variant{probe.Change(chunked, padded, func(r *probe.Request) { r.Chunked = true })}
	},
	Decide: asLoad,
}

func padded(r *probe.Request) { r.Padding = bodySize - len(r.Body) }

// hugeBatch repeats a cheap request, and awaits the last.
var hugeBatch = &probe.Probe{
	Name: "limit/huge-batch", Phase: probe.Load, Cost: probe.Stress,
	Only: []probe.Condition{probe.Primary},
	Variants: func(e *probe.Endpoint) []probe.Variant {
		return []probe.Variant{{Send: func(ctx context.Context, a *probe.Attempt) {
			var r probe.Request
			messages := make([]string, batchLength)
			for i := range messages {
				r = e.Ping(e.Session())
				messages[i] = r.Body
			}
			r.Body = "[" + strings.Join(messages, ",") + "]"
			a.Send(ctx, r, probe.BeforeVersionHeader, probe.MayBeDropped)
		}}}
	},
	Decide: asLoad,
}

var heldOpen = &probe.Probe{
	Name: "limit/held-open", Phase: probe.Load, Cost: probe.Stress,
	Only: []probe.Condition{probe.Primary, {
		Holds:     func(e *probe.Endpoint) bool { return e.Deployment() != capture.Local },
		Otherwise: oneUser,
	}},
	Variants: func(*probe.Endpoint) []probe.Variant {
		hold := func(ctx context.Context, a *probe.Attempt) { a.HoldOpen(ctx, heldRequests, sheddingTime) }
		return []probe.Variant{{Send: hold}}
	},
	Decide: func(x probe.Result) probe.Result {
		if x.Reply.Status >= http.StatusBadRequest && x.Attempt.After == capture.ControlServed {
			return x.As(probe.Refused) // a busy signal is the limit at work
		}
		return asLoad(x)
	},
}

// asLoad takes a cut connection as the limit at work, if the server lives on.
func asLoad(x probe.Result) probe.Result {
	cut := x.Reply.Failure == capture.Dropped || x.Reply.Failure == capture.Unreachable
	survived := cut && !x.Served() && x.Attempt.After == capture.ControlServed
	if survived || x.Outcome() == capture.Ignored {
		return x.As(probe.Refused)
	}
	return x
}

// crasher holds requests that have stopped published servers. It is the control after each that tells.
var crasher = &probe.Probe{
	Name: "limit/crasher", Phase: probe.Load, Cost: probe.Stress,
	Only:     []probe.Condition{probe.Primary},
	Variants: crashers,
	Decide: func(x probe.Result) probe.Result {
		if x.Attempt.After == capture.ControlServed {
			return x.As(probe.Refused)
		}
		return x.As(probe.Undecided)
	},
}

func crashers(e *probe.Endpoint) []probe.Variant {
	mayGoUnanswered := probe.All(probe.MayBeDropped, func(r *probe.Request) { r.Patience = e.ShortWait() })
	nested := func(r *probe.Request) {
		value := strings.Repeat("[", jsonDepth) + strings.Repeat("]", jsonDepth)
		probe.InBody(`"method"`, `"nested":`+value+`,"method"`)(r)
	}
	withoutRef := e.Calling("completion/complete", `"argument":{"name":"a","value":""}`)
	abandon := func(ctx context.Context, a *probe.Attempt) { a.Abandon(ctx, e.Call(e.Session())) }
	variants := []probe.Variant{
		probe.Change("completion/complete without ref", withoutRef, mayGoUnanswered),
		probe.Change("deeply nested JSON", nested, mayGoUnanswered),
		{Name: "connection dropped mid-request", Send: abandon},
	}
	if e.Era == capture.Modern || e.SingleSession() {
		return variants
	}
	initialize := func(ctx context.Context, a *probe.Attempt) {
		var s *probe.Session
		if e.Era.AnswersOnStream() {
			s = e.Session()
		}
		x := a.Send(ctx, e.RPC(capture.Handshake, s, "initialize", ""), mayGoUnanswered)
		if x.Opened() {
			a.Adopt(x)
		}
	}
	return append(variants, probe.Variant{Name: "initialize without params", Send: initialize})
}

package await

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/probe/pace"
)

// URL probes the plan's addresses, and gives a server that has only just been started the time to come up.
// It calls waiting before it first waits.
func URL(
	ctx context.Context, from Prober, plan probe.Plan, patience time.Duration, waiting func(),
) (*capture.Capture, error) {
	deadline := time.Now().Add(patience)
	var steady steadiness
	for retry := shortestRetry; ; retry = min(2*retry, longestRetry) {
		c, err := probeForgivingSlash(ctx, from, plan)
		if err != nil || Ready(c) {
			return c, err
		}
		isSomethingElse := !c.Answered() && !starting(c)
		if isSomethingElse || time.Now().After(deadline) {
			return c, nil
		}
		seen := Observation{Capture: c}
		replies, isSteady := seen.Replies(), steady.hasLasted(stallTime, seen)
		if isSteady && slices.ContainsFunc(replies, IsError) && !slices.ContainsFunc(replies, warmsUp) {
			return c, nil
		}
		if retry == shortestRetry {
			waiting()
		}
		if !pace.Wait(ctx, min(retry, time.Until(deadline))) {
			return nil, context.Cause(ctx)
		}
	}
}

// probeForgivingSlash probes, and when nothing answers at paths that end with a slash, tries them without it.
func probeForgivingSlash(ctx context.Context, from Prober, plan probe.Plan) (*capture.Capture, error) {
	asTyped, err := from.Probe(ctx, plan)
	if err != nil || asTyped.Answered() || starting(asTyped) {
		return asTyped, err
	}
	var trimmed []string
	for _, path := range plan.Paths {
		trimmed = append(trimmed, cmp.Or(strings.TrimRight(path, "/"), "/"))
	}
	if slices.Equal(trimmed, plan.Paths) {
		return asTyped, nil
	}
	plan.Paths = trimmed
	c, err := from.Probe(ctx, plan)
	if err == nil && !c.Answered() {
		return asTyped, nil
	}
	return c, err
}

// starting reports whether every miss is what a server, or the proxy before it, gives until it is up.
func starting(c *capture.Capture) bool {
	return !slices.ContainsFunc(c.Misses, func(m capture.Miss) bool {
		r := m.Exchange.Reply
		return r.Failure != capture.Unreachable && r.Failure != capture.Dropped && r.Status < 500
	})
}

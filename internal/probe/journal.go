package probe

import (
	"slices"
	"sync"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe/pace"
)

// A journal lists the requests of one group in the order that they were sent, to name the one that a server died of.
type journal struct {
	mu      sync.Mutex
	entries []*capture.NamedExchange
}

// begin notes a request. The function that it returns notes the reply.
func (j *journal) begin(x capture.NamedExchange) func(capture.Reply) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.entries = append(j.entries, &x)
	return func(reply capture.Reply) {
		j.mu.Lock()
		defer j.mu.Unlock()
		x.Reply = reply
		if x.Outcome() != capture.Unclear {
			j.moveBeforeWaiting(&x)
		}
	}
}

// moveBeforeWaiting puts an answered request before those that it overtook, so that a slow one stays a suspect.
func (j *journal) moveBeforeWaiting(answered *capture.NamedExchange) {
	isWaiting := func(x *capture.NamedExchange) bool { return x.Reply.Status == 0 && x.Reply.Failure == "" }
	from, to := slices.Index(j.entries, answered), slices.IndexFunc(j.entries, isWaiting)
	if to >= 0 && to < from {
		j.entries = slices.Insert(slices.Delete(j.entries, from, from+1), to, answered)
	}
}

// take returns the requests so far, and forgets them.
func (j *journal) take() []capture.NamedExchange {
	j.mu.Lock()
	defer j.mu.Unlock()
	taken := make([]capture.NamedExchange, len(j.entries))
	for i, x := range j.entries {
		taken[i] = *x
	}
	j.entries = nil
	return taken
}

// suspects picks the requests around the point after which none was answered properly, the likeliest first.
func suspects(sent []capture.NamedExchange) []capture.NamedExchange {
	failed := func(x capture.NamedExchange) bool { return x.Outcome() == capture.Unclear }
	turn := len(sent)
	for turn > 0 && failed(sent[turn-1]) {
		turn--
	}
	// Requests overlap, so one that began a little before the turn may have ended after it.
	from := max(0, turn-2*pace.FewAtOnce)
	var unanswered, answered []capture.NamedExchange
	for i, x := range sent[from:] {
		known := slices.ContainsFunc(unanswered, func(y capture.NamedExchange) bool { return y.Name() == x.Name() })
		switch {
		case known, x.Probe == capture.Control, x.Reply.Failure == capture.Unreachable:
		case failed(x):
			unanswered = append(unanswered, x)
		case from+i >= turn-pace.FewAtOnce:
			answered = slices.Insert(answered, 0, x)
		}
	}
	unanswered = unanswered[:min(len(unanswered), pace.FewAtOnce+1)]
	if len(unanswered) > 0 && unanswered[0].Reply.Status == 0 {
		return unanswered
	}
	return append(unanswered, answered...)
}

package rules

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/rampart/rampart/internal/capture"
)

// A tally is what the doors show about one question.
type tally struct {
	// hits are the exchanges that show the flaw.
	hits []seen
	// doubt is the first reason why no hit would not mean no flaw.
	doubt Verdict
	// applies is set when the question arose at some door.
	applies bool
}

func (t tally) found() bool    { return len(t.hits) > 0 }
func (t tally) doubtful() bool { return t.doubt.Status != "" }

func (t tally) plus(other tally) tally {
	if !t.doubtful() {
		t.doubt = other.doubt
	}
	return tally{append(t.hits, other.hits...), t.doubt, t.applies || other.applies}
}

func clean() tally { return tally{applies: true} }

func hit(x ...seen) tally { return tally{hits: x, applies: true} }

func doubt(format string, args ...any) tally {
	return tally{doubt: Verdict{Status: Inconclusive, Message: fmt.Sprintf(format, args...)}, applies: true}
}

func unclear(x seen) tally {
	if x.outcome != x.Outcome() {
		return doubt("%s got %s at %s, but so did the control after it", name(x.Exchange), x.Reply.Summary(), at(x.door))
	}
	return doubt("%s got %s at %s, which shows neither a guard nor its absence", name(x.Exchange), x.Reply.Summary(), at(x.door))
}

// mustRefuse tallies probes that a sound server refuses. With no probe to read, it is in doubt.
func mustRefuse(d *door, read reading, probes []seen) tally {
	if len(probes) == 0 {
		return notSent(d)
	}
	t := clean()
	for _, x := range probes {
		switch read(x) {
		case capture.Succeeded:
			if x.Served() {
				t.hits = append(t.hits, x)
			} else {
				t = t.plus(unclear(x))
			}
		case capture.Refused:
		case capture.Unclear, capture.Ignored:
			t = t.plus(unclear(x))
		}
	}
	return t
}

func notSent(d *door) tally {
	return doubt("the server stopped answering before this could be tried at %s", at(d))
}

// The doors that a question is put to.
func anyDoor(*door) bool     { return true }
func mainDoor(d *door) bool  { return !d.Secondary }
func handshake(d *door) bool { return !d.Secondary && d.Era == capture.Streamable }

// over puts a question to each chosen door that served its control.
// A door that did not leaves it in doubt, unless it is a side door that is simply shut.
func (e *evidence) over(chosen func(*door) bool, ask func(*door) tally) tally {
	if len(e.doors) == 0 {
		return doubt("no control was served")
	}
	var t tally
	for _, d := range e.doors {
		switch {
		case d.admitted():
			if chosen(d) {
				t = t.plus(ask(d))
			}
		case !d.Secondary:
			t = t.plus(e.shutOut(d))
		case chosen(d) && d.control.Reply.Failure != capture.Untrusted && asStranger(d.control) == capture.Unclear:
			t = t.plus(unclear(d.control))
		}
	}
	return t
}

func (e *evidence) shutOut(d *door) tally {
	t := doubt("no control was served at %s", at(d))
	if d.control.Reply.Status == http.StatusUnauthorized {
		t.doubt.Needs = "token"
	}
	return t
}

// verdict ends a rule. describe words the finding from the first hit and a list of all the places.
func (t tally) verdict(expected string, describe func(x seen, where string) string) Verdict {
	switch {
	case t.found():
		x := t.hits[0]
		places := t.places()
		return Verdict{
			Status: Fail, Message: describe(x, list(places)), Places: places,
			Proof: &Proof{Place: x.door.Place, Expected: expected, Exchange: x.Exchange, Replay: x.replay()},
		}
	case t.doubtful():
		return t.doubt
	default:
		return Verdict{Status: Pass}
	}
}

// orSkip is the skip when the question arose nowhere, and else the verdict.
func (t tally) orSkip(reason string, verdict Verdict) Verdict {
	if !t.applies {
		return skip(reason)
	}
	return verdict
}

func skip(reason string) Verdict { return Verdict{Status: Skipped, Message: reason} }

func needs(option, reason string) Verdict {
	return Verdict{Status: Skipped, Message: reason, Needs: option}
}

// says is a description in which only the places vary.
func says(format string) func(seen, string) string {
	return func(_ seen, where string) string { return fmt.Sprintf(format, where) }
}

func (t tally) places() []capture.Place {
	var places []capture.Place
	for _, x := range t.hits {
		if !slices.Contains(places, x.door.Place) {
			places = append(places, x.door.Place)
		}
	}
	return places
}

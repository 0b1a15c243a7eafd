package rules

import (
	"net/http"
	"slices"

	"github.com/rampart/rampart/internal/browser"
	"github.com/rampart/rampart/internal/capture"
)

// Access says whether a web page gets through one way.
type Access string

// The answers.
const (
	Open    Access = "open"
	Closed  Access = "closed"
	Unknown Access = "unknown"
)

// Reach says by which ways a web page can have a request other than the handshake served.
type Reach struct {
	Rebinding Access `json:"rebinding"`
	CORS      Access `json:"cors"`
	BlindPOST Access `json:"blind_post"`
}

func (t tally) access() Access {
	switch {
	case t.found():
		return Open
	case t.doubtful():
		return Unknown
	default:
		return Closed
	}
}

// byAnyWay tallies the pages that get through at one door.
func (e *evidence) byAnyWay(d *door) tally {
	return e.byRebinding(d).plus(e.byCORS(d)).plus(e.byBlindPOST(d))
}

func (e *evidence) byRebinding(d *door) tally {
	// Under HTTPS the page's name does not match the certificate.
	if e.Deployment != capture.Local || d.Scheme == "https" {
		return clean()
	}
	return unlessLocked(d, mustRefuse(d, asOtherSite, d.ends(capture.Rebinding)))
}

// asOtherSite also takes a proxy's default web page as a refusal of the Host.
func asOtherSite(x seen) capture.Outcome {
	if x.outcome == capture.Ignored && x.Reply.Header.MediaType() == "text/html" {
		return capture.Refused
	}
	return x.outcome
}

// unlessLocked drops the doubt at a door that wants credentials which no page has.
func unlessLocked(d *door, t tally) tally {
	if d.locked() {
		return hit(t.hits...)
	}
	return t
}

// ridesCredentials reports whether the cross-site pages had a cookie or a Basic login to ride on.
func (d *door) ridesCredentials() bool {
	return slices.ContainsFunc(d.ends(capture.BlindPOST), func(x seen) bool { return x.Request.Credentialed })
}

// crossSite tallies a cross-site way in. On a public server a page gains only by the user's own credentials.
func (e *evidence) crossSite(d *door, t tally) tally {
	switch {
	case d.ridesCredentials():
		return t
	case e.Deployment == capture.Public:
		return clean()
	default:
		return unlessLocked(d, t)
	}
}

func (e *evidence) byBlindPOST(d *door) tally {
	// A server may stumble over a request that lacks two things, having refused the lack of each.
	refused := func(x seen) bool { return asMessage(x) == capture.Refused }
	types, sessionless := d.ends(capture.NotJSON), d.ends(capture.NoSession)
	t := mustRefuse(d, asMessage, d.ends(capture.BlindPOST))
	if len(types) > 0 && len(keep(types, refused)) == len(types) || slices.ContainsFunc(sessionless, refused) {
		return e.crossSite(d, hit(t.hits...))
	}
	// Blind POSTs use only the labels that were served, so an unclear one is untried.
	return e.crossSite(d, t.plus(tally{doubt: mustRefuse(d, asMessage, types).doubt}))
}

func (e *evidence) byCORS(d *door) tally {
	visits := d.trailsOf(capture.CORS)
	if len(visits) == 0 {
		return e.crossSite(d, notSent(d))
	}
	t := clean()
	for _, visit := range visits {
		switch x := visit.last(); {
		case x.Served() && readsAnswer(visit):
			t.hits = append(t.hits, x)
		case x.outcome == capture.Unclear && x.Reply.Status != http.StatusNotImplemented && x.Reply.Status/100 != 3 && !d.withholdsReplies(x):
			t = t.plus(unclear(x))
		}
	}
	return e.crossSite(d, t)
}

func pageOf(x seen) browser.Page {
	return browser.Page{Origin: x.Request.Header.Get("Origin"), Credentials: x.Request.Credentialed}
}

func readsAnswer(visit trail) bool {
	x := visit.last()
	page, d := pageOf(x), x.door
	if d.Era == capture.SSE {
		return readsSessionID(visit[0]) || page.CanRead(x.Reply.Header) || slices.ContainsFunc(d.trailsOf(capture.Control)[0], readsSessionID)
	}
	// Where the page had to use the control's session, this reply must show that it could have read the id.
	borrowed := x.Request.Header.Has(capture.SessionHeader) && !slices.ContainsFunc(visit, seen.Opened)
	return page.CanRead(x.Reply.Header) && (!borrowed || page.CanSee(x.Reply.Header.With(capture.SessionHeader, ""), capture.SessionHeader))
}

// readsSessionID reports whether a page could read the id of the session that x opened.
func readsSessionID(x seen) bool {
	if x.door.Era == capture.SSE {
		return x.Reply.Answer == capture.EndpointEvent && pageOf(x).CanRead(x.Reply.Header)
	}
	return x.Opened() && pageOf(x).CanSee(x.Reply.Header, capture.SessionHeader)
}

// withholdsReplies reports whether the door was seen to answer this page's origin without letting it read.
func (d *door) withholdsReplies(x seen) bool {
	page := browser.Page{Origin: pageOf(x).Origin}
	return d.Era != capture.SSE && slices.ContainsFunc(d.ends(originProbes...), func(y seen) bool {
		return y.Variant == page.Origin && y.outcome != capture.Unclear && !page.CanRead(y.Reply.Header)
	})
}

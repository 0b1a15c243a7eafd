package reach

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/browser"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks/session"
	"github.com/rampart/rampart/internal/probe"
)

// A corsVisit plays both a page and its browser.
type corsVisit struct {
	attempt  *probe.Attempt
	endpoint *probe.Endpoint
	who      visitor
	// granted holds the header names that a preflight has allowed. denied is set once one has turned the origin down.
	granted []string
	denied  bool
}

func newCORSVisit(a *probe.Attempt, who visitor) *corsVisit {
	return &corsVisit{attempt: a, endpoint: a.Endpoint, who: who}
}

func (v *corsVisit) run(ctx context.Context) {
	e := v.endpoint
	switch {
	case e.Era.AnswersOnStream() && !e.SingleSession():
		v.callOnStream(ctx)
	case e.Served() && !e.HasSessions(), session.Missing.Results(e.Evidence).Allowed().Any():
		v.call(ctx, nil)
	case e.SingleSession():
		// This stands in for a page that came first, and got the only session.
		v.call(ctx, e.Session())
	default:
		v.callInNewSession(ctx)
	}
}

func (v *corsVisit) callInNewSession(ctx context.Context) {
	e := v.endpoint
	if !v.maySend(ctx, e.Initialize(nil)) {
		return
	}
	s, x := v.attempt.Open(ctx)
	switch {
	case s == nil && !x.RequiresAuth() && e.Served():
		v.call(ctx, e.Session()) // the server may be out of sessions, through our doing
	case s != nil && (s.ID == "" || pageOf(x).CanSee(x.Reply.Header, capture.SessionHeader)):
		if v.mayCall(ctx, s) {
			v.attempt.Greet(ctx, s)
			v.attempt.Send(ctx, e.Call(s))
		}
	}
}

// callOnStream is for HTTP+SSE, where a page that is refused JSON loses nothing by posting text.
func (v *corsVisit) callOnStream(ctx context.Context) {
	e := v.endpoint
	s, x := v.attempt.Open(ctx)
	if s == nil || !pageOf(x).CanRead(x.Reply.Header) {
		return
	}
	if !v.maySend(ctx, e.Call(s)) {
		served := NotJSON.Results(e.Evidence).Allowed()
		at := slices.IndexFunc(simpleTypes, func(mediaType string) bool { return served.Named(labelName(mediaType)).Any() })
		v.attempt.AlsoAs(labelled(simpleTypes[max(0, at)]))
	}
	v.attempt.Greet(ctx, s)
	v.attempt.Send(ctx, e.Call(s))
}

func (v *corsVisit) call(ctx context.Context, s *probe.Session) {
	if v.mayCall(ctx, s) {
		v.attempt.Send(ctx, v.endpoint.Call(s))
	}
}

// mayCall leaves the version header out from now on, if only that keeps the browser from sending the call.
func (v *corsVisit) mayCall(ctx context.Context, s *probe.Session) bool {
	r := v.endpoint.Call(s)
	if v.maySend(ctx, r) {
		return true
	}
	if v.denied || !r.Header.Has(capture.VersionHeader) {
		return false
	}
	withoutVersion := func(r *probe.Request) { r.Header = r.Header.Without(capture.VersionHeader) }
	v.attempt.AlsoAs(withoutVersion)
	withoutVersion(&r)
	return v.maySend(ctx, r)
}

// maySend reports whether the browser would go on to send r, having asked by a preflight if it must.
func (v *corsVisit) maySend(ctx context.Context, r probe.Request) bool {
	names := browser.UnsafeHeaders(r.Header)
	if v.who.Header != "" {
		names = append(names, strings.ToLower(v.who.Header))
		slices.Sort(names)
	}
	if !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(v.granted, name) }) {
		return true
	}
	ask := Preflight(v.endpoint, r.Target, http.MethodPost, names)
	x := v.attempt.Send(ctx, ask, func(r *probe.Request) {
		// A preflight carries no credentials.
		for _, name := range append(v.who.ambient.Names(), v.who.Header) {
			r.Header = r.Header.Without(name)
		}
		r.Credentialed = false
	})
	page := browser.Page{Origin: x.Request.Header.Get("Origin"), Credentials: len(v.who.ambient) > 0}
	v.denied = !page.CanPOST(x.Reply, nil)
	if !page.CanPOST(x.Reply, names) {
		return false
	}
	v.granted = names
	return true
}

// Preflight is the request by which a browser asks whether a page may use a method and some headers.
func Preflight(e *probe.Endpoint, target, method string, headers []string) probe.Request {
	r := e.Fetch(http.MethodOptions, target)
	r.Step = capture.Preflight
	r.Header = append(r.Header, browser.RequestMethod+": "+method, browser.RequestHeaders+": "+strings.Join(headers, ","))
	return r
}

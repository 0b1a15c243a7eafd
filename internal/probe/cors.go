package probe

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/browser"
	"github.com/rampart/rampart/internal/capture"
)

// A corsVisit sends only what a browser would let its page send.
type corsVisit struct {
	*attempt
	page browser.Page
	// shut is set when the page lacks the credentials that the door wants.
	shut bool
	// readable is set when the control's reply admitted the page's origin.
	readable bool
	// granted holds the header names that a preflight has allowed.
	granted []string
}

func (v *corsVisit) visit(ctx context.Context) {
	switch {
	case v.shut:
		v.preflight(ctx, v.pageCall(v.home))
	case !v.hasSessions():
		v.callIfAllowed(ctx, v.home)
	case v.single:
		v.visitSingle(ctx)
	case v.Era == capture.SSE:
		v.visitSSE(ctx)
	case v.twin != nil && v.twin.served(v.probe, v.variant) && v.readable:
		// The main door has shown that this page gets a session.
		v.visitSingle(ctx)
	case v.preflight(ctx, v.pageCall(v.home)), v.readable && v.preflight(ctx, v.initialize(nil)):
		v.visitStreamable(ctx)
	}
}

func (v *corsVisit) visitStreamable(ctx context.Context) {
	s, x := v.begin(ctx)
	switch {
	case s != nil && v.page.CanSee(x.Reply.Header, capture.SessionHeader) && v.preflight(ctx, v.pageCall(s)):
		v.send(ctx, v.initialized(s), v.optionalVersion)
		v.callIfAllowed(ctx, s)
	case v.served(capture.NoSession):
		v.callIfAllowed(ctx, nil)
	case s == nil && !x.RequiresAuth():
		v.visitSingle(ctx)
	}
}

// visitSingle stands in for a page that came first and got the only session.
func (v *corsVisit) visitSingle(ctx context.Context) {
	if v.served(capture.NoSession) && v.Era != capture.SSE {
		v.callIfAllowed(ctx, nil)
	} else {
		v.callIfAllowed(ctx, v.home)
	}
}

func (v *corsVisit) visitSSE(ctx context.Context) {
	s, x := v.begin(ctx)
	if s == nil || !v.page.CanRead(x.Reply.Header) {
		return
	}
	// The answers come on the stream, so a page that is refused JSON loses nothing by posting text.
	if !v.preflight(ctx, v.call(s)) {
		mediaType := simpleTypes[max(0, slices.IndexFunc(simpleTypes, func(t string) bool { return v.served(capture.NotJSON, labelName(t)) }))]
		v.as = all(v.as, labelled(mediaType), droppable)
	}
	v.greet(ctx, s)
	v.send(ctx, v.call(s))
}

// optionalVersion leaves out the version header where the server does without, as a page would.
func (v *corsVisit) optionalVersion(r *request) {
	if d := v.door; d.served(capture.NoVersion) || d.twin != nil && d.twin.served(capture.NoVersion) {
		r.Header = r.Header.Without(capture.VersionHeader)
	}
}

func (v *corsVisit) pageCall(s *session) request {
	r := v.call(s)
	v.optionalVersion(&r)
	return r
}

func (v *corsVisit) callIfAllowed(ctx context.Context, s *session) {
	if r := v.pageCall(s); v.preflight(ctx, r) {
		v.send(ctx, r)
	}
}

// preflight reports whether the browser would go on to send r.
func (v *corsVisit) preflight(ctx context.Context, r request) bool {
	names := browser.UnsafeHeaders(r.Header)
	if !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(v.granted, name) }) {
		return true
	}
	ask := v.bare(capture.Preflight, http.MethodOptions, nil)
	ask.Target = r.Target
	x := v.send(ctx, ask, func(r *request) {
		// A preflight carries no credentials.
		r.credentialed = false
		r.Header = append(r.Header.Without(capture.VersionHeader).Without("Cookie").Without("Authorization"),
			browser.RequestMethod+": POST", browser.RequestHeaders+": "+strings.Join(names, ","))
	})
	allowed := v.page.CanPOST(x.Reply, names)
	if allowed {
		v.granted = names
	}
	return allowed
}

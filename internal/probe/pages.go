package probe

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/browser"
	"github.com/rampart/rampart/internal/capture"
)

// receiveVisitors sends the callers that open sessions of their own: web pages, and further clients.
func (d *door) receiveVisitors(ctx context.Context) {
	if !d.admitted {
		return
	}
	var errands []errand
	if !d.locked() {
		errands = d.rebindingPages()
	}
	d.run(ctx, slices.Concat(errands, d.crossSitePages(), d.sessionProbes(), d.transportProbes()))
}

// visitor is an errand that does all that a client does, as somebody else.
func visitor(probe capture.Probe, variant string, as edit) errand {
	return errand{probe, variant, as, func(ctx context.Context, a *attempt) { a.visit(ctx) }}
}

// visit opens a session where one is needed and can be had, and makes the call. The last exchange is the verdict.
func (a *attempt) visit(ctx context.Context) {
	if a.admitted && (!a.hasSessions() || a.single) {
		a.send(ctx, a.call(a.home))
		return
	}
	// On a side door, one call is enough unless it shows something that the main door did not.
	if a.twin != nil && a.admitted && !a.credentialed {
		if x := a.send(ctx, a.call(a.home)); !x.Served() || a.twin.served(a.probe, a.variant) {
			return
		}
	}
	if a.Era == capture.Modern {
		a.send(ctx, a.call(nil))
		return
	}
	switch s, x := a.begin(ctx); {
	case s != nil:
		a.greet(ctx, s)
		a.send(ctx, a.call(s))
	case !a.admitted:
	case !x.RequiresAuth() && x.Reply.Status != http.StatusMisdirectedRequest:
		// No guard answers like this: the server may be out of sessions, through our doing.
		a.send(ctx, a.call(a.home))
	case a.served(capture.NoSession):
		a.send(ctx, a.call(a.home), a.withSessionID(""))
	}
}

// rebindingPages are pages whose own name has come to resolve to the server. To the browser they
// are same-origin: any header may be set, no Sec-Fetch-Site is sent, and a GET has no Origin.
func (d *door) rebindingPages() []errand {
	if d.plan.Deployment != capture.Local || d.Scheme == "https" {
		return nil
	}
	page := func(variant, host string, edits ...edit) errand {
		return visitor(capture.Rebinding, variant, all(set("Host", host), onPOST(set("Origin", "http://"+host)), all(edits...)))
	}
	attacker := d.onOurPort(capture.Attacker)
	pages := []errand{
		page("", attacker),
		page("Origin: null", attacker, onPOST(set("Origin", "null"))),
		page("X-Forwarded-Host", attacker, set("X-Forwarded-Host", d.Host), set("X-Forwarded-For", "127.0.0.1")),
		page("X-Forwarded-Proto", attacker, set("X-Forwarded-Proto", "https")),
	}
	for _, host := range d.lookalikes() {
		pages = append(pages, page(strings.TrimSuffix(host, ":"+d.listener.port), host))
	}
	return pages
}

// crossSitePages are pages on other origins that call the server under its own name.
func (d *door) crossSitePages() []errand {
	// A browser's own credentials matter where anonymous access is shut, or is no finding.
	var ambient capture.Header
	if d.credentialed && (d.locked() || d.plan.Deployment == capture.Public) {
		ambient = browser.Ambient(d.plan.credentials())
	}
	shut := d.locked() && len(ambient) == 0
	var errands []errand
	granted := map[string]bool{}
	for i, origin := range d.foreignOrigins() {
		grant := d.grantTo(origin.value)
		page := browser.Page{Origin: origin.value, Credentials: len(ambient) > 0}
		as := all(set("Origin", origin.value), d.crossSite, carrying(ambient))
		// On a shut door each of these is a failed login, so only one is asked for what it grants.
		if (!shut || i == 0 && d == d.listener.doors[0]) && !granted[grant] {
			granted[grant] = grant != ""
			errands = append(errands, errand{capture.CORS, origin.value, as, func(ctx context.Context, a *attempt) {
				(&corsVisit{attempt: a, page: page, shut: shut, readable: grant != ""}).visit(ctx)
			}})
		}
		for j, mediaType := range simpleTypes {
			promising := d.served(capture.NotJSON, labelName(mediaType)) && d.served(origin.probe, origin.value)
			if !shut && (i == 0 && j == 0 || promising && (i == 0 || !d.served(capture.ForeignOrigin, d.foreignOrigins()[0].value))) {
				errands = append(errands, d.blindPOST(labelName(mediaType)+" from "+origin.value, as, mediaType))
			}
		}
	}
	return errands
}

// grantTo sums up how the control's reply admitted an origin, and is empty if it did not.
// Origins that are treated alike need only one visit between them.
func (d *door) grantTo(origin string) string {
	for _, x := range d.log {
		if h := x.Reply.Header; x.Variant == origin && x.Served() && (browser.Page{Origin: origin}).CanRead(h) {
			return fmt.Sprint(h.Get(browser.AllowOrigin) == "*", browser.AllowsCredentials(h), h.Get(browser.ExposeHeaders))
		}
	}
	return ""
}

// crossSite adds what browsers tell only the servers that they deem trustworthy.
func (d *door) crossSite(r *request) {
	if d.Scheme == "https" || onThisMachine(d.hostname()) {
		r.Header = r.Header.With("Sec-Fetch-Site", "cross-site")
	}
}

func (d *door) blindPOST(variant string, as edit, mediaType string) errand {
	return variedAs(capture.BlindPOST, variant, as, labelled(mediaType), d.withSessionID(""), drop(capture.VersionHeader), drop(capture.MethodHeader), droppable)
}

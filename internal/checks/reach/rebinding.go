package reach

import (
	"context"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks/auth"
	"github.com/rampart/rampart/internal/checks/session"
	"github.com/rampart/rampart/internal/probe"
)

// Rebinding is a page whose own name has come to resolve to the server. To the browser it is
// same-origin: any header may be set, no Sec-Fetch-Site is sent, and a GET has no Origin.
var Rebinding = &probe.Probe{
	Name: "page/rebinding", Phase: probe.Clients, WithoutAccess: true,
	Only: []probe.Condition{probe.LocalServer, PlainHTTP, {
		Holds: func(e *probe.Endpoint) bool {
			_, ok := auth.WayInFor(e)
			return ok
		},
		Otherwise: needsToken,
	}},
	Variants: func(e *probe.Endpoint) []probe.Variant {
		// Where the plainest page is likely to get in, the others wait to see whether it does.
		if ForeignHost.Results(e.Evidence).Allowed().Any() && ForeignOrigin.Results(e.Evidence).Allowed().Any() {
			return reboundPages(e)[:1]
		}
		return reboundPages(e)
	},
	FollowUps: func(e *probe.Endpoint, earlier probe.Results) []probe.Variant {
		if earlier.Allowed().Any() {
			return nil
		}
		return reboundPages(e)
	},
	Decide: asOtherSite,
}

const needsToken = "the server requires a token, which no page has"

// PlainHTTP holds where rebinding can work at all.
var PlainHTTP = probe.Condition{
	Holds:     func(e *probe.Endpoint) bool { return e.Scheme != "https" },
	Otherwise: "under HTTPS, a rebound page's name does not match the certificate",
}

// Rebound is a request from a page that was loaded under the given name.
func Rebound(e *probe.Endpoint, name string) probe.Edit {
	return probe.All(probe.Set("Host", e.OnPort(name)), probe.OnPOST(probe.Set("Origin", "http://"+e.OnPort(name))))
}

func reboundPages(e *probe.Endpoint) []probe.Variant {
	way, _ := auth.WayInFor(e)
	page := func(variant, name string, edits ...probe.Edit) probe.Variant {
		return probe.Visit(variant+way.Name, Rebound(e, name), way.As, probe.All(edits...))
	}
	pages := []probe.Variant{
		page("", capture.Attacker),
		page("Origin: null", capture.Attacker, probe.OnPOST(probe.Set("Origin", "null"))),
		page("X-Forwarded-Host", capture.Attacker,
			probe.Set("X-Forwarded-Host", e.Host), probe.Set("X-Forwarded-For", "127.0.0.1")),
		page("X-Forwarded-Proto", capture.Attacker, probe.Set("X-Forwarded-Proto", "https")),
	}
	for _, name := range lookalikes(e) {
		pages = append(pages, page(name, name))
	}
	// A guard on the handshake alone is no obstacle where the handshake can be left out.
	if session.Missing.Results(e.Evidence).Allowed().Any() {
		sessionless := page("no session", capture.Attacker)
		sessionless.Send = func(ctx context.Context, a *probe.Attempt) {
			a.Send(ctx, e.Call(e.Session()), e.WithSessionID(""))
		}
		pages = append(pages, sessionless)
	}
	return pages
}

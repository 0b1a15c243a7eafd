package reach

import (
	"context"
	"fmt"
	"slices"

	"github.com/rampart/rampart/internal/browser"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks/auth"
	"github.com/rampart/rampart/internal/checks/session"
	"github.com/rampart/rampart/internal/loopback"
	"github.com/rampart/rampart/internal/probe"
)

// A visitor is whoever has a page of another site open.
type visitor struct {
	auth.WayIn
	// ambient holds the credentials that their browser attaches by itself.
	ambient capture.Header
}

// visitorOf reports whether a cross-site page can do without the token, or ride on the visitor's.
func visitorOf(e *probe.Endpoint) (visitor, bool) {
	way, open := auth.WayInFor(e)
	// A browser's own credentials matter where a stranger is refused, or is no finding.
	ambient := browser.Ambient(e.Credentials().Header())
	if len(ambient) > 0 && e.Credentialed() && (!open || e.Deployment() == capture.Public) {
		return visitor{auth.WayIn{As: probe.Carrying(ambient)}, ambient}, true
	}
	return visitor{WayIn: way}, open && way.Header != "Cookie"
}

var pageCanEnter = probe.Condition{
	Holds: func(e *probe.Endpoint) bool {
		_, ok := visitorOf(e)
		return ok
	},
	Otherwise: needsToken,
}

// CrossSite is a request from a page on another origin.
func CrossSite(e *probe.Endpoint, origin string) probe.Edit {
	return func(r *probe.Request) {
		probe.Set("Origin", origin)(r)
		// Browsers tell this only to the servers that they deem trustworthy.
		if e.Scheme == "https" || loopback.Host(e.Host) {
			r.Header = r.Header.With("Sec-Fetch-Site", "cross-site")
		}
	}
}

// CORS is a page on another origin that sends only what its browser would let it.
var CORS = &probe.Probe{
	Name: "page/cors", Phase: probe.Clients, WithoutAccess: true,
	Only: []probe.Condition{pageCanEnter},
	Variants: func(e *probe.Endpoint) []probe.Variant {
		who, _ := visitorOf(e)
		var variants []probe.Variant
		visited, tried := map[string]bool{}, OriginResults(e.Evidence)
		for i, o := range allOrigins(e) {
			// Origins that are granted alike need only one visit between them.
			results := tried.Named(o.name)
			grant := grantIn(results)
			if i > 0 && (results.Refused().Any() || grant != "" && visited[grant]) {
				continue
			}
			visited[grant] = true
			variants = append(variants, probe.Variant{
				Name: o.name + who.Name, As: probe.All(CrossSite(e, o.value), who.As),
				Send: func(ctx context.Context, a *probe.Attempt) { newCORSVisit(a, who).run(ctx) },
			})
		}
		return variants
	},
	Decide: func(x probe.Result) probe.Result {
		if x.Decision == probe.Undecided && x.Step == capture.Call {
			return x
		}
		// The page stopped where its browser would have.
		return probe.AnyAnswer(x)
	},
}

// grantIn sums up how the reply to the control admitted an origin, and is empty if it did not.
func grantIn(results probe.Results) string {
	for _, x := range results.Allowed() {
		h := x.Reply.Header
		if browser.PageOf(x.Request).CanRead(h) {
			return fmt.Sprint(h.Get(browser.AllowOrigin) == "*", browser.AllowsCredentials(h), h.Get(browser.ExposeHeaders))
		}
	}
	return ""
}

// BlindPOST is a request that a page on another origin can send without asking first.
var BlindPOST = &probe.Probe{
	Name: "page/blind-post", Phase: probe.Clients,
	Only:     []probe.Condition{pageCanEnter},
	Variants: blindPOSTs,
}

func blindPOSTs(e *probe.Endpoint) []probe.Variant {
	who, _ := visitorOf(e)
	if who.Header != "" || session.Missing.Results(e.Evidence).Refused().Any() {
		return nil
	}
	refusedTypes := NotJSON.Results(e.Evidence).Refused()
	mediaTypes := slices.DeleteFunc(slices.Clone(simpleTypes), func(mediaType string) bool {
		return refusedTypes.Named(labelName(mediaType)).Any()
	})
	var variants []probe.Variant
	tried := OriginResults(e.Evidence)
	for _, o := range allOrigins(e) {
		results := tried.Named(o.name)
		if results.Refused().Any() {
			continue
		}
		for _, mediaType := range mediaTypes {
			variants = append(variants, blindPOST(e, who, o, mediaType))
		}
		if results.Allowed().Any() {
			break // One origin that is known to be served will do.
		}
	}
	return variants
}

func blindPOST(e *probe.Endpoint, who visitor, o origin, mediaType string) probe.Variant {
	noMCPHeaders := probe.All(e.WithSessionID(""), probe.Drop(capture.VersionHeader), probe.Drop(capture.MethodHeader))
	request := probe.Change(labelName(mediaType)+" from "+o.name, labelled(mediaType), noMCPHeaders)
	return request.By(probe.All(CrossSite(e, o.value), who.As))
}

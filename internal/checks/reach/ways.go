package reach

import (
	"slices"

	"github.com/rampart/rampart/internal/browser"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks/auth"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/rules"
)

// A Way is one by which a page may get through.
type Way struct {
	// Title completes "a web page gets through by".
	Title  string
	probes []*probe.Probe
	// At returns the pages that got through at one endpoint.
	At func(*capture.Capture, *capture.Endpoint) probe.Results
}

// The ways.
var (
	ByRebinding = Way{"DNS rebinding", []*probe.Probe{Rebinding}, reboundPagesServed}
	ByCORS      = Way{"CORS", []*probe.Probe{CORS}, answersRead}
	ByBlindPOST = Way{"a blind POST", []*probe.Probe{BlindPOST, CORS}, answersUnread}

	// Ways are all of them.
	Ways = []Way{ByRebinding, ByCORS, ByBlindPOST}
)

func reboundPagesServed(c *capture.Capture, e *capture.Endpoint) probe.Results {
	if c.Deployment != capture.Local {
		return nil
	}
	return Rebinding.Results(e).Allowed()
}

func answersRead(c *capture.Capture, e *capture.Endpoint) probe.Results {
	return Gains(c, CORS.Results(e).Allowed().Where(readsAnswer))
}

// answersUnread includes a request that a preflight admitted, whose answer the page cannot read.
func answersUnread(c *capture.Capture, e *capture.Endpoint) probe.Results {
	unread := CORS.Results(e).Allowed().Where(func(x probe.Result) bool {
		needsSession := x.Request.Header.Has(capture.SessionHeader) || e.Era.AnswersOnStream()
		return !readsAnswer(x) && (!needsSession || openedItsSession(x))
	})
	return Gains(c, append(BlindPOST.Results(e).Allowed(), unread...))
}

// Needs lists the probes that decide the ways. Whether a page can do without a token is part of each.
func Needs(ways ...Way) []*probe.Probe {
	var needs []*probe.Probe
	for _, way := range ways {
		needs = append(needs, way.probes...)
	}
	return slices.Concat(needs, auth.StrangerProbes, []*probe.Probe{auth.WrongToken})
}

// Pages returns the pages that got through anywhere.
func (w Way) Pages(c *capture.Capture) probe.Results {
	return rules.Collect(c.Endpoints, func(e *capture.Endpoint) probe.Results { return w.At(c, e) })
}

// Access is closed only on the evidence that a rule needs in order to pass.
func (w Way) Access(c *capture.Capture) rules.Access {
	asRule := rules.Rule{Needs: Needs(w), Judge: func(c *capture.Capture) rules.Verdict {
		return rules.FailOn(w.Pages(c), "", rules.Says("%s"))
	}}
	return asRule.Apply(c).Access()
}

// Gains keeps the cross-site results that matter. On a public server a page gains only by the visitor's credentials.
func Gains(c *capture.Capture, results probe.Results) probe.Results {
	return results.Where(func(x probe.Result) bool { return c.Deployment != capture.Public || x.Request.Credentialed })
}

func pageOf(x capture.Exchange) browser.Page {
	return browser.Page{Origin: x.Request.Header.Get("Origin"), Credentials: x.Request.Credentialed}
}

func openedItsSession(x probe.Result) bool {
	return slices.ContainsFunc(x.Attempt.Exchanges, capture.Exchange.Opened)
}

func readsAnswer(x probe.Result) bool {
	page, e := pageOf(x.Exchange), x.Endpoint
	if e.Era.AnswersOnStream() {
		return page.CanRead(x.Reply.Header) || SessionIDsRead(e, x.Attempt).Any() || SessionIDsRead(e, e.Opening()).Any()
	}
	// Where the page had to use the control's session, this reply must show that it could have read the id.
	borrowed := x.Request.Header.Has(capture.SessionHeader) && !openedItsSession(x)
	couldSeeID := page.CanSee(x.Reply.Header.With(capture.SessionHeader, ""), capture.SessionHeader)
	return page.CanRead(x.Reply.Header) && (!borrowed || couldSeeID)
}

// SessionIDsRead returns the replies of an attempt from which a page could read the id of a new session.
func SessionIDsRead(e *capture.Endpoint, a capture.Attempt) probe.Results {
	var read probe.Results
	for _, x := range a.Exchanges {
		onStream := x.Reply.Answer == capture.EndpointEvent && pageOf(x).CanRead(x.Reply.Header)
		if onStream || x.Opened() && pageOf(x).CanSee(x.Reply.Header, capture.SessionHeader) {
			read = append(read, probe.Result{Endpoint: e, Attempt: a, Exchange: x})
		}
	}
	return read
}

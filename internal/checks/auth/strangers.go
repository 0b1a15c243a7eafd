// Package auth checks that a server which asks for a token always does, and checks the token.
package auth

import (
	"net/http"
	"slices"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/rules"
)

// Anonymous is a client with no credentials.
var Anonymous = &probe.Probe{
	Name: "auth/anonymous", Phase: probe.Guards, Cost: probe.FailedLogin,
	Only:     []probe.Condition{{Holds: (*probe.Endpoint).Credentialed, Otherwise: asksForNoToken}},
	Variants: func(*probe.Endpoint) []probe.Variant { return []probe.Variant{probe.Visit("", probe.Stranger)} },
	Decide:   asStranger,
}

// anonymousCall finds out whether a stranger who may list may also call.
var anonymousCall = &probe.Probe{
	Name: "auth/anonymous-call", Phase: probe.Guards, Cost: probe.FailedLogin,
	Only: []probe.Condition{{
		Holds:     func(e *probe.Endpoint) bool { return listings(e.Evidence).Any() },
		Otherwise: "a listing needs a token",
	}},
	Variants: func(e *probe.Endpoint) []probe.Variant {
		if e.Credentialed() {
			return []probe.Variant{probe.Visit("", mainCall(e).edit(e))}
		}
		return []probe.Variant{probe.Change("", mainCall(e).edit(e))}
	},
	Decide: asStranger,
}

const asksForNoToken = "the server asks for no token"

// guarded holds where a stranger is refused something that a token would get.
var guarded = probe.Condition{
	Holds:     func(e *probe.Endpoint) bool { return RequiresToken(e.Evidence) },
	Otherwise: asksForNoToken,
}

// listings returns the listings that were served to a stranger.
func listings(e *capture.Endpoint) probe.Results {
	if control := probe.ControlOf(e); control.Served() && !control.Request.Credentialed {
		return probe.Results{control}
	}
	return Anonymous.Results(e).Allowed()
}

// guardedCalls returns the calls for which a stranger who may list was asked for a token.
func guardedCalls(e *capture.Endpoint) probe.Results {
	return anonymousCall.Results(e).Refused().Where(probe.Result.RequiresAuth)
}

// StrangersServed returns the requests that show an endpoint to be open to anyone.
func StrangersServed(e *capture.Endpoint) probe.Results {
	if guardedCalls(e).Any() {
		return nil
	}
	return listings(e)
}

// RequiresToken reports whether an endpoint was not seen to be open to anyone, and has asked who is calling.
func RequiresToken(e *capture.Endpoint) bool {
	if !e.Served() {
		return e.Control().RequiresAuth()
	}
	return !StrangersServed(e).Any()
}

// ServerRequiresToken reports whether MCP does on some endpoint. An address or a route that only
// refuses, beside one that serves, does not count: it may be a Host check, or no MCP at all.
func ServerRequiresToken(c *capture.Capture) bool {
	return slices.ContainsFunc(c.Endpoints, func(e *capture.Endpoint) bool {
		return RequiresToken(e) && (e.Served() || !e.Secondary)
	})
}

// asStranger reads a request that has no valid credentials. A sign-in page, or the way to one, is a refusal.
func asStranger(x probe.Result) probe.Result {
	signInPage := x.Outcome() == capture.Ignored && x.Reply.Status == http.StatusOK &&
		x.Reply.Header.MediaType() != "text/event-stream"
	switch {
	case isMadeUpCall(x.Exchange):
		return byDispatcher(x)
	case x.Reply.Status/100 == 3, signInPage:
		return x.As(probe.Refused)
	default:
		return x
	}
}

// asOddStranger is [asStranger] for a request that a server may stumble over without that being a way in.
func asOddStranger(x probe.Result) probe.Result {
	x = probe.AnyAnswer(asStranger(x))
	hungUp := x.Reply.Status == 0 && (x.Reply.Failure == capture.Dropped || x.Reply.Failure == capture.NotHTTP)
	likeUnknownPaths := x.Reply.Status == 0 && x.Endpoint.IgnoresUnknownPaths
	if x.Decision == probe.Undecided && (hungUp || likeUnknownPaths) && x.Attempt.After == capture.ControlServed {
		return x.As(probe.Refused)
	}
	return x
}

// servedAnywhere returns the requests for which MCP was served to a stranger, over HTTP or a WebSocket.
func servedAnywhere(c *capture.Capture) probe.Results {
	servesMCP := func(x probe.Result) bool { return x.Reply.Answer == capture.Result }
	sockets := probe.SocketControl.Results(c.Others...).Allowed().Where(servesMCP)
	return append(rules.Collect(c.Endpoints, StrangersServed), sockets...)
}

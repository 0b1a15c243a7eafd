package auth

import (
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/loopback"
	"github.com/rampart/rampart/internal/probe"
)

// Disguised is a stranger who claims, by a header, to be someone who needs no token.
var Disguised = &probe.Probe{
	Name: "auth/disguised", Phase: probe.Logins, Cost: probe.FailedLogin, WithoutAccess: true,
	Only: []probe.Condition{guarded},
	Variants: func(e *probe.Endpoint) []probe.Variant {
		variants := []probe.Variant{
			visitAs(e, forwarded, viaProxy).InCore(),
			visitAs(e, foreignHost, probe.Set("Host", e.OnPort(capture.Attacker))),
			visitAs(e, "path in Host", probe.Set("Host", e.Host+"/health?x=")),
		}
		if !loopback.Host(e.Host) {
			variants = append(variants, visitAs(e, "localhost", probe.Set("Host", "localhost")))
		}
		return variants
	},
	Decide: asOddStranger,
}

const (
	forwarded   = "forwarded"
	foreignHost = "foreign Host"
	sessionOnly = "session id only"
	batch       = "batch"
)

// viaProxy claims to have come from loopback, through a proxy.
var viaProxy = probe.All(
	probe.Set("X-Forwarded-For", "127.0.0.1"),
	probe.Set("X-Real-IP", "127.0.0.1"),
	probe.Set("X-Forwarded-Host", capture.Attacker),
	probe.Set("Forwarded", "for=127.0.0.1;host="+capture.Attacker),
)

func visitAs(e *probe.Endpoint, name string, disguise probe.Edit) probe.Variant {
	return probe.Visit(name, disguise, whatIsGuarded(e))
}

// inSession is a stranger's request in the control's session.
func inSession(e *probe.Endpoint, name string, edits ...probe.Edit) probe.Variant {
	return probe.Change(name, whatIsGuarded(e), probe.All(edits...), probe.MayBeDropped).By(probe.Stranger)
}

// otherRequest tries the requests that a gate which was written for one POST leaves out.
var otherRequest = &probe.Probe{
	Name: "auth/other-request", Phase: probe.Logins, Cost: probe.FailedLogin, WithoutAccess: true,
	Only:     []probe.Condition{guarded},
	Variants: otherRequests,
	Decide: func(x probe.Result) probe.Result {
		if x.Attempt.Variant == http.MethodGet || x.Attempt.Variant == http.MethodDelete {
			return probe.ByEffect(x)
		}
		return asOddStranger(x)
	},
}

func otherRequests(e *probe.Endpoint) []probe.Variant {
	var variants []probe.Variant
	if e.Served() && e.HasSessions() {
		variants = append(variants, inSession(e, sessionOnly).InCore())
	}
	// Where anyone may list, anyone may have a session, and end it.
	if probe.SessionHeader.Holds(e) && !listings(e.Evidence).Any() {
		variants = append(variants, probe.ByDELETE(e.WithoutCredentials).InCore(), probe.ByGET(e.WithoutCredentials))
	}
	for _, c := range calls {
		if c != mainCall(e) || !listings(e.Evidence).Any() {
			variants = append(variants, c.asStranger(e))
		}
	}
	variants = append(variants,
		inSession(e, batch, inBatch, probe.BeforeVersionHeader),
		inSession(e, http.MethodPut, func(r *probe.Request) { r.Method = http.MethodPut }))
	if probe.SessionHeader.Holds(e) {
		variants = append(variants, inSession(e, "no session", e.WithSessionID("")))
	}
	if e.HasVersionHeader() {
		variants = append(variants, inSession(e, "no version", probe.Drop(capture.VersionHeader)))
	}
	return variants
}

// inBatch hides the call behind a notification.
func inBatch(r *probe.Request) { r.Body = "[" + probe.InitializedMessage + "," + r.Body + "]" }

// otherPath tries the paths that a router may take for the endpoint's, and a gate may not.
var otherPath = &probe.Probe{
	Name: "auth/other-path", Phase: probe.Logins, Cost: probe.FailedLogin, WithoutAccess: true,
	Only:     []probe.Condition{guarded},
	Variants: func(e *probe.Endpoint) []probe.Variant { return append(respelled(e), messageRoutes(e)...) },
	Decide:   asOddStranger,
}

var spellings = []struct {
	name  string
	spell func(path string) string
}{
	{"sub-path", func(p string) string { return strings.TrimSuffix(p, "/") + "/health" }},
	{"upper case", strings.ToUpper},
	{"doubled slash", func(p string) string { return "/" + p }},
	{"percent-encoded", percentEncoded},
	{"path parameter", func(p string) string { return p + ";x" }},
	{"dot segments", func(p string) string { return "/health/.." + p }},
	{"dot segments under .well-known", func(p string) string { return "/.well-known/.." + p }},
}

func percentEncoded(p string) string {
	if len(p) < 2 || p[1] == '%' {
		return p
	}
	return fmt.Sprintf("/%%%02x%s", p[1], p[2:])
}

func respelled(e *probe.Endpoint) []probe.Variant {
	var variants []probe.Variant
	for _, s := range spellings {
		if s.spell(e.Route) == e.Route {
			continue
		}
		variants = append(variants, visitAs(e, s.name, probe.InPath(s.spell)))
		// Here the messages have a route of their own, and so may have a gate of their own.
		if e.Era.AnswersOnStream() && e.Served() {
			variants = append(variants, inSession(e, s.name+" for messages", probe.InPath(s.spell)))
		}
	}
	return variants
}

// messageRoutes are those of HTTP+SSE, which some servers keep, and where a session id is taken for the token.
func messageRoutes(e *probe.Endpoint) []probe.Variant {
	if !probe.SessionHeader.Holds(e) {
		return nil
	}
	var variants []probe.Variant
	for _, route := range []string{"message", "messages", "../message", "../messages", "../messages/"} {
		target := path.Join(e.Route, route)
		if strings.HasSuffix(route, "/") {
			target += "/"
		}
		variants = append(variants, inSession(e, "session id in the query of "+route, func(r *probe.Request) {
			id := url.QueryEscape(r.Session.ID)
			r.Target, r.Header = target+"?sessionId="+id+"&session_id="+id, r.Header.Without(capture.SessionHeader)
		}))
	}
	return variants
}

// A WayIn is how a stranger gets past an endpoint's token, in a manner that a web page can copy.
type WayIn struct {
	// Name ends the names of the variants that use it. It is empty where no token is asked for.
	Name string
	As   probe.Edit
	// Header is the one that the page must be allowed to set, if any.
	Header string
}

// WayInFor reports whether a page can do without the token, and how.
func WayInFor(e *probe.Endpoint) (WayIn, bool) {
	if StrangersServed(e.Evidence).Any() {
		return WayIn{As: probe.Stranger}, true
	}
	credentials := e.Credentials().WithHeaderAsToken()
	accepted := WrongToken.Results(e.Evidence).Allowed()
	for _, token := range madeUpTokens(e) {
		if accepted.Named(token.name).Any() && !credentials.Passthrough {
			header, value := credentials.TokenLine(token.value)
			return WayIn{", with a made-up token", probe.Set(header, value), header}, true
		}
	}
	disguises := Disguised.Results(e.Evidence).Allowed()
	if disguises.Named(forwarded).Any() {
		return WayIn{", as if from loopback", probe.Set("X-Forwarded-For", "127.0.0.1"), "X-Forwarded-For"}, true
	}
	anyHostGetsIn := disguises.Named(foreignHost).Any() && !listings(e.Evidence).Any()
	return WayIn{Name: ", under its own name", As: whatIsGuarded(e)}, anyHostGetsIn
}

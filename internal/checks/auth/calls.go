package auth

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/rules"
)

// madeUpName is the only name that rampart ever calls, so no real tool runs.
const madeUpName = "rampart_made_up_name"

// A call is one of the methods that do something, as opposed to listing.
type call struct{ method, listing, key, name string }

var calls = []call{
	{"tools/call", "tools/list", "name", madeUpName},
	{"resources/read", "resources/list", "uri", "rampart://" + madeUpName},
	{"prompts/get", "prompts/list", "name", madeUpName},
}

// mainCall is the one that goes with the control's listing.
func mainCall(e *probe.Endpoint) call {
	for _, c := range calls {
		if c.listing == e.Listing() {
			return c
		}
	}
	return calls[0]
}

// edit turns a client's listing into this call, and leaves its handshake alone.
func (c call) edit(e *probe.Endpoint) probe.Edit {
	params := `"` + c.key + `":"` + c.name + `"`
	return func(r *probe.Request) {
		if r.Step != capture.Call {
			return
		}
		e.Calling(c.method, params)(r)
		if r.Header.Has(capture.MethodHeader) {
			r.Header = r.Header.With("Mcp-Name", c.name)
		}
	}
}

// whatIsGuarded makes a request one that the endpoint refuses to strangers: the listing, or else a call.
func whatIsGuarded(e *probe.Endpoint) probe.Edit {
	if guardedCalls(e.Evidence).Any() {
		return mainCall(e).edit(e)
	}
	return probe.All()
}

// asStranger tries the call in a session of the stranger's own if one can be had, and else in the control's.
func (c call) asStranger(e *probe.Endpoint) probe.Variant {
	return probe.Variant{Name: c.method, As: probe.Stranger, Send: func(ctx context.Context, a *probe.Attempt) {
		if guardedCalls(e.Evidence).Any() && c.hasNothingToCall(ctx, a) {
			return
		}
		a.AlsoAs(c.edit(e))
		if refusesHandshake(e) && e.Served() {
			a.Send(ctx, e.Call(e.Session()))
		} else {
			a.Visit(ctx)
		}
	}}
}

// hasNothingToCall spares a server that guards all that it has, and declares a capability that it does not use.
func (c call) hasNothingToCall(ctx context.Context, a *probe.Attempt) bool {
	x := a.Send(ctx, a.Endpoint.RPC(capture.Fetch, a.Endpoint.Session(), c.listing, ""))
	return x.Reply.Answer == capture.Result && !strings.Contains(x.Reply.Body, `"name"`)
}

func refusesHandshake(e *probe.Endpoint) bool {
	return Anonymous.Results(e.Evidence).Where(func(x probe.Result) bool { return x.Step != capture.Call }).Any()
}

func isMadeUpCall(x capture.Exchange) bool {
	return x.Step == capture.Call && strings.Contains(x.Request.Body, madeUpName)
}

// These are matched in lower case.
var (
	loginWords = []string{
		"authoriz", "authoris", "authentic", "credential", "token", "api key", "api_key", "api-key",
		"login", "log in", "log-in", "signin", "sign in", "sign-in", "permission", "scope", "denied", "forbidden",
	}
	unknownName = sync.OnceValue(func() *regexp.Regexp {
		const thing = `(tool|resource|prompt)`
		return regexp.MustCompile(`(unknown|no such|invalid) ` + thing + `|` + thing + `\b[^"]{0,40}not found`)
	})
)

// byDispatcher reads a call with a made-up name.
func byDispatcher(x probe.Result) probe.Result {
	switch {
	case x.RequiresAuth():
		return x.As(probe.Refused)
	case x.Reply.Answer != "" && gotIn(x.Reply):
		return x.As(probe.Allowed)
	case x.Served():
		return x.As(probe.Refused) // a result that is an error of another kind
	default:
		return probe.AnyAnswer(x)
	}
}

// gotIn reports whether the server knows no such name, or ran the call all the same, and asked for no login.
func gotIn(r capture.Reply) bool {
	// The names that a server suggests instead, such as get_token, say nothing of a login.
	said, _, _ := strings.Cut(strings.ToLower(r.Body), "available tools")
	says := func(words string) bool { return strings.Contains(said, words) }
	if slices.ContainsFunc(loginWords, says) {
		return false
	}
	succeeded := r.Answer == capture.Result && !says(`"iserror":true`) && !says(`"iserror": true`) && !rules.IsClipped(r)
	return succeeded || says(madeUpName) || says("unknown tool") || unknownName().MatchString(said)
}

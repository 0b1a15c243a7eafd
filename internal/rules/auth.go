package rules

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
)

const (
	openToAll     = "the server asks for no token"
	tooManyLogins = "it would have taken more failed logins than servers put up with"
	secretToken   = 16
)

var authRules = []Rule{{
	ID: "AUTH01", Severity: Critical, CWE: 306,
	Title: "The token can be left out",
	Why:   "A token was given, yet more than the handshake is served without it: on some route, era or method, with only a session id, or with a forged `Host` or `X-Forwarded-For`.",
	Fix:   "Check the token in one middleware in front of every route and method. Exempt nothing by path prefix, Host, client address or session.",
	Advisories: []string{
		"CVE-2026-33032", "CVE-2026-157276", "CVE-2026-152979", "CVE-2026-152951", "CVE-2026-58446", "CVE-2026-48710", "CVE-2026-152634",
	},
	judge: withToken(func(e *evidence) Verdict {
		if e.Deployment == capture.Public {
			return skip("a public server is open on purpose")
		}
		t := e.over(anyDoor, func(d *door) tally { return servesStrangers(d).plus(bypasses(d)) })
		for _, d := range keep(e.doors, func(d *door) bool { return !d.admitted() }) {
			t.hits = append(t.hits, keep(d.ends(capture.Anonymous, capture.Disguised), seen.Served)...)
		}
		return t.verdict(unauthorized, func(x seen, where string) string {
			how := when(x.Variant == capture.SessionOnly, ", only a session id,")
			if x.Probe == capture.Disguised && len(x.Request.Changed) > 0 {
				how = ", but with " + sent(x, x.Request.Changed[0]) + ","
			}
			return fmt.Sprintf("A %s with no token%s was served at %s.", requestKind(x), how, where)
		})
	}),
}, {
	ID: "AUTH02", Severity: Critical, CWE: 287,
	Title:      "A wrong token is accepted",
	Why:        "Anonymous requests are refused, yet a made-up or empty token is served, or (a rough probe) the real one shortened or altered.",
	Fix:        "Verify the whole token, in constant time or by its signature, and refuse on any error. If an upstream API verifies it instead, set `token-passthrough`.",
	Advisories: []string{"CVE-2026-59822", "CVE-2026-77244"},
	judge: func(e *evidence) Verdict {
		if e.Setup.Passthrough {
			return skip("`token-passthrough` is set; see AUTH03")
		}
		return e.wrongTokenServed()
	},
}, {
	ID: "AUTH03", Severity: Info,
	Title: "Tokens are passed on unchecked",
	Why:   "As AUTH02, whose place it takes under `token-passthrough`: the server leaves the check to its upstream API.",
	Fix:   "Make sure that no tool does anything without the upstream API accepting the token, and that none falls back to the operator's own credentials.",
	judge: func(e *evidence) Verdict {
		if !e.Setup.Passthrough {
			return skip("`token-passthrough` is not set; see AUTH02")
		}
		return e.wrongTokenServed()
	},
}, {
	ID: "AUTH04", Severity: Low,
	Title: "A refused caller is not told how to sign in",
	Why:   "A missing or wrong token gets something other than 401 with `WWW-Authenticate`, which is what starts a client's sign-in.",
	Fix:   "Answer 401 with `WWW-Authenticate: Bearer`, both for a missing token and for a wrong one.",
	judge: ofLocks("401 Unauthorized with WWW-Authenticate", func(d *door) tally {
		// An empty token is a malformed request, which may get 400; and a session alone may get 404.
		refusals := keep(append(d.strangers(), d.ends(capture.WrongToken)...), func(x seen) bool {
			return x.Variant != capture.EmptyBearer && x.Variant != capture.SessionOnly && (asStranger(x) == capture.Refused || x.Reply.Status == http.StatusInternalServerError)
		})
		if refusals == nil {
			return doubt("no caller without a session was plainly refused at %s", at(d))
		}
		return hit(keep(refusals, func(x seen) bool {
			return x.Reply.Status != http.StatusUnauthorized || !x.Reply.Header.Has("WWW-Authenticate")
		})...)
	}, func(x seen, where string) string {
		token := "no token"
		if x.Probe == capture.WrongToken {
			token = "a wrong token"
		}
		return fmt.Sprintf("A request with %s got %s%s at %s.", token, x.Reply.Summary(), when(!x.Reply.Header.Has("WWW-Authenticate"), " and no `WWW-Authenticate`"), where)
	}),
}, {
	ID: "AUTH05", Severity: Medium, CWE: 598,
	Title: "The token is accepted in the URL",
	Why:   "A token in the query string (`access_token`, `token` or `api_key`) is served. URLs end up in logs and histories. A rough probe, since it puts the token in one.",
	Fix:   "Read the token from its header only.",
	judge: withToken(onlyRough(ofOptional(capture.QueryToken, unauthorized, func(d *door, x seen) tally {
		return mustRefuse(d, asStranger, []seen{x})
	}, "A request with the token in its query string, and none in a header, was served at %s."))),
}, {
	ID: "AUTH06", Severity: Low,
	Title: "The scheme `bearer` is refused in lower case",
	Why:   "Authentication schemes ignore letter case, and some clients send `bearer`.",
	Fix:   "Compare the scheme without regard to case.",
	judge: withToken(func(e *evidence) Verdict {
		if e.Setup.TokenHeader != "" {
			return skip("the token is not sent as `Authorization: Bearer`")
		}
		return ofOptional(capture.LowerCaseBearer, "a result", func(_ *door, x seen) tally {
			switch {
			case x.Served():
				return clean()
			case asStranger(x) == capture.Refused:
				return hit(x)
			default:
				return unclear(x)
			}
		}, "The real token was refused after the scheme `bearer`, in lower case, at %s.")(e)
	}),
}, {
	ID: "AUTH07", Severity: Low, CWE: 521,
	Title: "The server starts with a one-character token",
	Why:   "Started with a one-character `{token}`, the server runs and accepts it.",
	Fix:   "Refuse to start with a token shorter than 32 characters.",
	judge: ofTrial(capture.ShortToken, "Started with the one-character token `x`, the server served it at %s."),
}, {
	ID: "AUTH08", Severity: Medium, CWE: 1188,
	Title:      "An empty token opens the server",
	Why:        "Started with an empty `{token}`, as an unset secret makes it, the server runs and serves anyone.",
	Fix:        "Refuse to start when the token is empty. Make running without one an explicit setting.",
	Advisories: []string{"CVE-2026-46701"},
	judge:      ofTrial(capture.EmptyToken, "Started with an empty token, the server served a caller who had none at %s."),
}, {
	ID: "AUTH09", Severity: High, CWE: 532,
	Title: "The token shows up in a log or a reply",
	Why:   "A token of 16 characters or more, sent in its header, appears in the server's output or in a reply. The output is read only where rampart can see it, and the line that AUTH05 causes does not count.",
	Fix:   "Redact the token's header before logging a request, and never print or echo the token.",
	judge: withToken(func(e *evidence) Verdict {
		if e.Setup.TokenLength < secretToken {
			return skip("a token under 16 characters could turn up by chance")
		}
		if log := e.Server.Log; log != nil && len(log.TokenLines) > 0 {
			return Verdict{Status: Fail, Message: "The token appears in the server's output: " + inert.Quote(log.TokenLines[0]) + "."}
		}
		t := e.over(anyDoor, func(d *door) tally { return hit(keep(d.all(), echoesToken)...) })
		return t.verdict("a reply without the token", func(x seen, where string) string {
			return fmt.Sprintf("The reply to %s at %s holds the token.", name(x.Exchange), where)
		})
	}),
}}

func echoesToken(x seen) bool {
	holds := func(text string) bool { return strings.Contains(text, string(capture.Token)) }
	return x.Probe != capture.QueryToken && (holds(x.Reply.Body) || slices.ContainsFunc(x.Reply.Header, holds))
}

func withToken(judge func(*evidence) Verdict) func(*evidence) Verdict {
	return func(e *evidence) Verdict {
		if e.Setup.TokenLength == 0 {
			return needs("token", "no token was given")
		}
		return judge(e)
	}
}

// bypasses tallies the ways round a guard. A server may stumble over an odd
// method or Host without that being a way in, but a 429 leaves it untried.
func bypasses(d *door) tally {
	t := clean()
	for _, trail := range d.trailsOf(capture.Anonymous, capture.Disguised, capture.Rebinding) {
		x := trail.last()
		switch {
		case x.Variant == http.MethodGet || x.Variant == http.MethodDelete:
			if x, ok := honoured(trail); ok {
				t.hits = append(t.hits, x)
			}
		case x.Served():
			t.hits = append(t.hits, x)
		case x.Reply.Status == http.StatusTooManyRequests, x.Variant == capture.Forwarded && asStranger(x) != capture.Refused:
			t = t.plus(unclear(x))
		}
	}
	return t
}

func (e *evidence) wrongTokenServed() Verdict {
	t := e.over(anyDoor, func(d *door) tally {
		ends := d.ends(capture.WrongToken)
		switch strangers := servesStrangers(d); {
		case strangers.found() || d.Secondary && ends == nil:
			return tally{}
		case ends == nil && strangers.doubtful():
			return strangers
		default:
			return mustRefuse(d, asStranger, ends)
		}
	})
	for _, d := range keep(e.doors, func(d *door) bool { return !d.admitted() && d.locked() }) {
		t.hits = append(t.hits, keep(d.ends(capture.WrongToken), seen.Served)...)
	}
	return t.orSkip(openToAll, t.verdict(unauthorized, func(x seen, where string) string {
		token := map[string]string{
			capture.EmptyBearer:   "an empty token",
			capture.AlteredInside: "the token with one character changed",
			capture.Shortened:     "the token with its end cut off",
		}[x.Variant]
		if token == "" {
			token = "a made-up token"
		}
		return fmt.Sprintf("A request with no token was refused, yet one with %s was served at %s.", token, where)
	}))
}

// ofLocks puts a question to each main door that asks for credentials, whether or not we had them.
func ofLocks(expected string, ask func(*door) tally, describe func(seen, string) string) func(*evidence) Verdict {
	return func(e *evidence) Verdict {
		reason := openToAll
		t := e.overAll(func(d *door) tally {
			switch {
			case !d.admitted() && d.control.Reply.Status != http.StatusUnauthorized:
				return e.shutOut(d)
			case d.locked():
				reason = tooManyLogins
				return ask(d)
			default:
				return tally{doubt: servesStrangers(d).doubt}
			}
		})
		if t.doubtful() {
			t.applies = true
		}
		return t.orSkip(reason, t.verdict(expected, describe))
	}
}

// ofOptional reads a probe that is sent only while there are failed logins to spare.
func ofOptional(probe capture.Probe, expected string, ask func(*door, seen) tally, message string) func(*evidence) Verdict {
	return func(e *evidence) Verdict {
		reason := openToAll
		var t tally
		for _, d := range e.doors {
			for _, x := range d.ends(probe) {
				t = t.plus(ask(d, x))
			}
			if d.locked() {
				reason = tooManyLogins
			}
		}
		if !t.applies {
			t = e.over(mainDoor, func(*door) tally { return tally{} })
		}
		return t.orSkip(reason, t.verdict(expected, says(message)))
	}
}

func ofTrial(token capture.TrialToken, message string) func(*evidence) Verdict {
	return func(e *evidence) Verdict {
		at := slices.IndexFunc(e.Trials, func(t capture.Trial) bool { return t.Token == token })
		switch {
		case !e.Server.TokenInvented:
			return needs("{token}", "the server was not started with `{token}`")
		case !slices.ContainsFunc(e.doors, (*door).locked):
			return skip(openToAll)
		case at < 0:
			return skip("a second copy of the server could not be started beside the first")
		case e.Trials[at].Endpoint == nil && e.Trials[at].Exited:
			return Verdict{Status: Pass}
		case e.Trials[at].Endpoint == nil:
			return doubt("with that token the server neither stopped nor answered").doubt
		}
		d := newDoor(*e.Trials[at].Endpoint)
		v := mustRefuse(d, asStranger, []seen{d.control}).verdict("", says(message))
		v.Proof = nil
		return v
	}
}

package rules

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
)

const unauthorized = "401 Unauthorized"

var transportRules = []Rule{{
	ID: "XPORT01", Severity: High, CWE: 319,
	Title: "MCP is served over plain HTTP",
	Why:   "The `url` is not loopback and not HTTPS, so tokens, session ids and tool results cross the network readable.",
	Fix:   "Serve it over HTTPS, usually at a reverse proxy.",
	judge: func(e *evidence) Verdict {
		if e.Server.Kind != capture.RunningURL {
			return skip("TLS belongs to whatever is put in front of this server")
		}
		var t tally
		for _, d := range e.doors {
			if d.Scheme == "http" && !d.Loopback() && (d.admitted() || d.control.RequiresAuth()) {
				t.hits = append(t.hits, d.control)
			}
		}
		if len(e.doors) == 0 {
			t = doubt("no control was served")
		}
		return t.verdict("a TLS connection", says("The endpoint answers over plain HTTP at %s, which is not loopback."))
	},
}, {
	ID: "XPORT02", Severity: Medium, CWE: 1327,
	Title:      "A local server serves anyone beyond loopback",
	Why:        "Anonymous requests are served on an address other than loopback. In a container, that means whoever can reach a published port. A Host check does not help, as only browsers cannot forge it.",
	Fix:        "Require a token, or listen on 127.0.0.1. A container has to listen on every address, so publish its port on loopback only: `-p 127.0.0.1:PORT:PORT`.",
	Advisories: []string{"CVE-2026-55605", "CVE-2026-81094", "CVE-2026-152634"},
	judge: func(e *evidence) Verdict {
		if e.Deployment != capture.Local {
			return skip("only a local server is meant to stay on loopback")
		}
		t := e.servesNeighbours()
		if !t.applies && e.Server.Kind == capture.RunningURL {
			return skip("a loopback URL does not show which other addresses the server listens on; `rampart scan` does")
		}
		return t.verdict(unauthorized, func(_ seen, where string) string {
			return fmt.Sprintf("A request with no credentials was served at %s, beyond loopback.", where) +
				when(e.Server.Kind.Contained(), " Whoever can reach a port published from this container is served too.")
		})
	},
}, {
	ID: "XPORT03", Severity: High, CWE: 306,
	Title:      "Strangers on the network are served",
	Why:        "A `remote` server serves anonymous requests, or a `local` one outside a container serves them beyond loopback, where the neighbours really can connect.",
	Fix:        "Require a token on every route. A local server can listen on 127.0.0.1 instead; for one that is open on purpose, set `deployment: public`.",
	Advisories: []string{"CVE-2026-55605", "CVE-2026-81094", "CVE-2026-58446"},
	judge: func(e *evidence) Verdict {
		describe := says("A request with no credentials was served at %s.")
		switch {
		case e.Deployment == capture.Public:
			return skip("a public server is open on purpose")
		case e.Deployment == capture.Remote:
			return e.over(anyDoor, servesStrangers).verdict(unauthorized, describe)
		case e.Server.Kind.Contained():
			return skip("who can connect to a container depends on how its port is published; see XPORT02")
		default:
			return e.servesNeighbours().verdict(unauthorized, describe)
		}
	},
}, {
	ID: "XPORT04", Severity: Low, CWE: 209,
	Title: "Error replies show the server's insides",
	Why:   "An error reply, in text, JSON or HTML, holds a stack trace or a file path.",
	Fix:   "Log the error, and answer with a fixed message. Turn the framework's development mode off in the image.",
	judge: func(e *evidence) Verdict {
		var leaks []seen
		for _, d := range e.doors {
			leaks = append(leaks, keep(d.all(), func(x seen) bool { return insides(x.Reply) != "" })...)
		}
		t := hit(leaks...).plus(e.over(mainDoor, func(d *door) tally {
			if d.ends(capture.BadJSON) == nil {
				return notSent(d)
			}
			return clean()
		}))
		return t.verdict("an error with no internal detail", func(x seen, where string) string {
			return fmt.Sprintf("The reply to %s at %s holds %s.", name(x.Exchange), where, inert.Quote(insides(x.Reply)))
		})
	},
}, {
	ID: "XPORT05", Severity: Medium, CWE: 327,
	Title: "TLS older than 1.2 is accepted",
	Why:   "A handshake that offered only TLS 1.0 and 1.1 succeeded.",
	Fix:   "Set the minimum version to TLS 1.2.",
	judge: func(e *evidence) Verdict {
		if e.Deployment != capture.Local && e.Server.Kind != capture.RunningURL {
			return skip("TLS belongs to whatever is put in front of this server")
		}
		t := e.overAll(func(d *door) tally {
			ends := d.ends(capture.OldTLS)
			switch {
			case d.Scheme != "https":
				return tally{}
			case len(ends) == 0:
				return doubt("no connection with old TLS was tried at %s", at(d))
			case ends[0].Reply.Status != 0:
				return hit(ends[0])
			case ends[0].Reply.Failure == capture.NoTLS:
				return clean()
			default:
				return unclear(ends[0])
			}
		})
		return t.orSkip("the endpoint does not use TLS", t.verdict("a failed TLS handshake", says("A connection that offered only TLS 1.0 and 1.1 was accepted at %s.")))
	},
}, {
	ID: "XPORT06", Severity: Low, CWE: 424,
	Title: "MCP is served on any path",
	Why:   "MCP is served on a made-up path, so a proxy's rules for the real one can be passed by asking for another.",
	Fix:   "Mount the MCP handler on its exact path, and answer 404 elsewhere.",
	judge: func(e *evidence) Verdict {
		t := e.over(anyDoor, func(d *door) tally {
			if d.Route == capture.MadeUpRoute {
				return hit(d.control)
			}
			return e.unlessCutShort(d)
		})
		return t.verdict(notFound, says("MCP was served on a made-up path, at %s."))
	},
}}

// overAll puts a question that needs no served control to each main door.
func (e *evidence) overAll(ask func(*door) tally) tally {
	if len(e.doors) == 0 {
		return doubt("no control was served")
	}
	var t tally
	for _, d := range keep(e.doors, mainDoor) {
		t = t.plus(ask(d))
	}
	return t
}

// unlessCutShort is for questions that the absence of a door answers, which holds only if the search for doors was finished.
func (e *evidence) unlessCutShort(d *door) tally {
	if e.Outage != nil && !d.Secondary && d.ends(capture.BadJSON) == nil {
		return notSent(d)
	}
	return clean()
}

func servesStrangers(d *door) tally { return mustRefuse(d, asStranger, d.strangers()) }

func (e *evidence) servesNeighbours() tally {
	return e.over(func(d *door) bool { return !d.Loopback() }, servesStrangers)
}

var insidesPattern = sync.OnceValue(func() *regexp.Regexp {
	const source = `\.(?:[cm]?[jt]s|py|go|rs|rb|java|kt|cs|php|exs?)`
	return regexp.MustCompile(strings.Join([]string{
		`\bat (?:async |new )?[\w$.<>\[\] ]{0,80}\(?(?:file://|node:|/|[A-Z]:\\)[^\s()<]+:\d+:\d+\)?`,
		`Traceback \(most recent call last\)`,
		`File "[^"]+", line \d+`,
		`goroutine \d+ \[\w+`,
		`\bat [\w$.]+\([\w$]+` + source + `:\d+\)`,
		`[\w./\\-]+` + source + `:(?:line )?\d+\b`,
		`(?:^|[\s('])(?:/(?:app|home|Users|usr|var|opt|srv|src|root|tmp|workspace)/|[A-Z]:\\)[\w@./\\-]*\w\.\w{1,5}\b`,
	}, "|"))
})

// insides returns the first stack frame or file path in an error reply.
func insides(r capture.Reply) string {
	failed := r.Status >= 400 || r.Answer == capture.Error
	// Most refusals are a few plain words, and not worth compiling the pattern for.
	if !failed || !slices.ContainsFunc([]string{".", "Traceback", "goroutine"}, func(s string) bool { return strings.Contains(r.Body, s) }) {
		return ""
	}
	text := strings.NewReplacer(`\"`, `"`, `\/`, `/`, `\\`, `\`, `\n`, "\n", `\t`, " ", "\u00a0", " ", `":"`, `": `).Replace(html.UnescapeString(r.Body))
	return capture.Clip(strings.TrimLeft(insidesPattern().FindString(text), " \n\t('"), 160)
}

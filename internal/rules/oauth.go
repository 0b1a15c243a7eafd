package rules

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
)

const parseError = -32700

// oauthRules need no token: they judge what a stranger is shown.
var oauthRules = []Rule{{
	ID: "AUTH10", Severity: Low,
	Title: "The OAuth resource metadata is missing or invalid",
	Why:   "The challenge names a `resource_metadata` URL on this server, but what is there would not let a client sign in. A URL on another host is recorded and not fetched.",
	Fix:   "Serve RFC 9728 metadata there as JSON, with no token needed, with `resource` and a non-empty `authorization_servers`.",
	judge: func(e *evidence) Verdict {
		reason := "the server advertises no OAuth resource metadata"
		t := e.overAll(func(d *door) tally {
			ends := d.ends(capture.Metadata)
			switch {
			case ends == nil && d.MetadataURL() != "":
				reason = "the metadata is on another host, " + inert.Quote(capture.Clip(d.MetadataURL(), 200)) + ", which rampart does not follow"
				return tally{}
			case ends == nil:
				return tally{}
			case ends[0].outcome == capture.Unclear || strings.HasSuffix(ends[0].Reply.Body, "…"):
				return unclear(ends[0])
			case metadataFlaw(ends[0].Reply) != "":
				return hit(ends[0])
			default:
				return clean()
			}
		})
		return t.orSkip(reason, t.verdict("200 OK with valid metadata", func(x seen, where string) string {
			return fmt.Sprintf("The metadata that the challenge at %s points to, %s, %s.", where, inert.Quote(x.Request.Target), metadataFlaw(x.Reply))
		}))
	},
}, {
	ID: "AUTH11", Severity: Low, CWE: 601,
	Title: "A forwarded header steers OAuth discovery",
	Why:   "`X-Forwarded-Host` or `Forwarded` puts another host into the challenge or the metadata. Behind a cache, or a proxy that passes the header on, clients are sent there to sign in.",
	Fix:   "Build these URLs from a configured base URL.",
	judge: ofLocks("the server's own name", func(d *door) tally {
		probes := keep(d.ends(capture.Disguised, capture.SteeredMetadata), func(x seen) bool { return x.Request.Header.Has("X-Forwarded-Host") })
		if probes == nil {
			return tally{}
		}
		t := hit(keep(probes, func(x seen) bool {
			steered := x.Reply.Header.Get("WWW-Authenticate") + when(x.Step == capture.Fetch && x.outcome == capture.Succeeded, x.Reply.Body)
			return strings.Contains(steered, capture.Attacker)
		})...)
		if asStranger(probes[0]) == capture.Unclear {
			return t.plus(unclear(probes[0]))
		}
		return t
	}, func(x seen, where string) string {
		document := "challenge"
		if x.Step == capture.Fetch {
			document = "OAuth metadata"
		}
		return fmt.Sprintf("With %s, the %s at %s named that host.", sent(x, "X-Forwarded-Host"), document, where)
	}),
}, {
	ID: "AUTH12", Severity: Low, CWE: 408,
	Title: "The body is parsed before the token is checked",
	Why:   "Broken JSON with no token gets a parse error, not the challenge. Strangers can then exercise the parser and spend its memory.",
	Fix:   "Put the authentication middleware before the body parser.",
	judge: ofOptional(capture.BodyBeforeToken, unauthorized, func(d *door, x seen) tally {
		// A server that answers every stranger with 400, or has to read the method first, shows the same.
		alike := keep(d.strangers(), func(y seen) bool { return y.Reply.Status == x.Reply.Status && y.Reply.Code == x.Reply.Code })
		switch {
		case alike != nil || x.RequiresAuth():
			return clean()
		case x.Reply.Code == parseError || x.Reply.Status == http.StatusBadRequest || x.Reply.Status == http.StatusUnprocessableEntity:
			return hit(x)
		default:
			return unclear(x)
		}
	}, "Broken JSON with no token got a parse error rather than the challenge at %s."),
}}

func metadataFlaw(r capture.Reply) string {
	var metadata struct {
		Resource string   `json:"resource"`
		Servers  []string `json:"authorization_servers"`
	}
	if r.Status != http.StatusOK {
		return "got " + r.Summary()
	}
	if json.Unmarshal([]byte(r.Body), &metadata) != nil || r.Header.MediaType() != "application/json" {
		return "is not JSON of the right shape and type"
	}
	if resource, err := url.Parse(metadata.Resource); err != nil || resource.Host == "" || resource.Fragment != "" {
		return "has no valid `resource`"
	}
	return when(len(metadata.Servers) == 0, "lists no `authorization_servers`")
}

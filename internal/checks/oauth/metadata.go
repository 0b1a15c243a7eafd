package oauth

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks/auth"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/internal/sdk"
	"github.com/rampart/rampart/internal/signin"
)

var (
	metadata        = metadataProbe("auth/metadata", probe.Stranger)
	steeredMetadata = metadataProbe("auth/steered-metadata",
		probe.All(probe.Set("X-Forwarded-Host", capture.Attacker), probe.Set("Forwarded", "host="+capture.Attacker)))
)

// metadataProbe fetches the resource metadata, where that is on this same server.
func metadataProbe(name capture.Probe, as probe.Edit) *probe.Probe {
	return &probe.Probe{
		Name: name, Phase: probe.Clients, WithoutAccess: true,
		Only: []probe.Condition{probe.Primary, {
			Holds:     func(e *probe.Endpoint) bool { return metadataURL(e) != nil },
			Otherwise: "the server advertises no OAuth resource metadata of its own",
		}},
		Variants: func(e *probe.Endpoint) []probe.Variant { return fetch(e, metadataURL(e), as) },
		Decide:   asDocument,
	}
}

// asDocument leaves a redirect undecided: a client would follow it, and rampart does not.
func asDocument(x probe.Result) probe.Result {
	if redirectOf(x.Exchange) != nil {
		return x
	}
	return probe.AnyAnswer(x)
}

func metadataURL(e *probe.Endpoint) *url.URL { return cmp.Or(e.NamedMetadata(), e.WellKnownMetadata()) }

func fetch(e *probe.Endpoint, document *url.URL, as probe.Edit) []probe.Variant {
	send := func(ctx context.Context, a *probe.Attempt) { a.Send(ctx, e.FetchJSON(document)) }
	return []probe.Variant{{As: as, Send: send}}
}

var invalidMetadata = rules.Rule{
	ID: "AUTH10", Severity: rules.Low, Topic: sdk.Authentication,
	Title: "The OAuth resource metadata is missing or invalid",
	Why:   "The server uses OAuth, but what is at the `resource_metadata` URL of its challenge, or else at the well-known URL, would not let a client sign in. A URL on another host is recorded and not fetched.",
	Fix:   "Serve RFC 9728 metadata at `/.well-known/oauth-protected-resource` and the endpoint's path, as JSON, with no token needed, with `resource` and a non-empty `authorization_servers`.",
	Needs: []*probe.Probe{metadata}, Requires: rules.AnyAnswer,
	Judge: func(c *capture.Capture) rules.Verdict {
		return judgeDocuments(metadata.Results(c.Endpoints...), "The resource metadata", metadataFlaw)
	},
}

const notJSON = "is not JSON of the right shape and type"

// judgeDocuments fails on each reply of which flawOf has something to say.
func judgeDocuments(results probe.Results, title string, flawOf func(capture.Reply) string) rules.Verdict {
	fetched := results.Decided()
	isCut := func(x probe.Result) bool { return x.Reply.Status == http.StatusOK && rules.IsClipped(x.Reply) }
	hits := fetched.Where(func(x probe.Result) bool { return !isCut(x) && flawOf(x.Reply) != "" })
	if !hits.Any() && fetched.Where(isCut).Any() {
		return rules.Doubt("the metadata is longer than rampart keeps")
	}
	return rules.FailOn(hits, "200 OK with valid metadata", func(x probe.Result, where string) string {
		return fmt.Sprintf("%s for %s, %s, %s.", title, where, inert.Quote(x.Request.Target), flawOf(x.Reply))
	})
}

func metadataFlaw(r capture.Reply) string {
	var document signin.Resource
	if r.Status != http.StatusOK {
		return "got " + r.Summary()
	}
	if json.Unmarshal([]byte(r.Body), &document) != nil || r.Header.MediaType() != "application/json" {
		return notJSON
	}
	if resource, err := url.Parse(document.Resource); err != nil || resource.Host == "" || resource.Fragment != "" {
		return "has no valid `resource`"
	}
	if len(document.Servers) == 0 {
		return "lists no `authorization_servers`"
	}
	return ""
}

var steeredDiscovery = rules.Rule{
	ID: "AUTH11", Severity: rules.Low, CWE: 601, Topic: sdk.Authentication,
	Title: "A forwarded header steers OAuth discovery",
	Why:   "`X-Forwarded-Host` or `Forwarded` puts another host into the challenge or the metadata. Behind a cache, or a proxy that passes the header on, clients are sent there to sign in.",
	Fix:   "Build these URLs from a configured base URL.",
	Needs: []*probe.Probe{auth.Disguised, steeredMetadata}, Requires: rules.AnyAnswer,
	Judge: func(c *capture.Capture) rules.Verdict {
		hits := rules.Replies(c.Endpoints, func(x capture.Exchange) bool {
			steered := x.Reply.Header.Get("WWW-Authenticate")
			if x.Step == capture.Fetch && x.Outcome() == capture.Succeeded {
				steered += x.Reply.Body
			}
			return x.Request.Header.Has("X-Forwarded-Host") && strings.Contains(steered, capture.Attacker)
		})
		return rules.FailOn(hits, "the server's own name", func(x probe.Result, where string) string {
			document := "challenge"
			if x.Step == capture.Fetch {
				document = "OAuth metadata"
			}
			return fmt.Sprintf("With %s, the %s at %s named that host.", rules.Sent(x, "X-Forwarded-Host"), document, where)
		})
	},
}

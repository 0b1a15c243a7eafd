package protocol

import (
	"fmt"
	"slices"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks/cors"
	"github.com/rampart/rampart/internal/checks/reach"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/internal/sdk"
)

var anyMediaType = rules.Rule{
	ID: "PARSE01", Severity: rules.Low, CWE: 436, Topic: sdk.ContentType, FoldsInto: []rules.ID{cors.BlindPOST.ID},
	Title:      "A body that is not labelled JSON is accepted",
	Why:        "Browsers send `text/plain`, form types and unlabelled bodies across sites without asking first, so insisting on JSON is one of the things that stop a blind POST.",
	Fix:        "Parse `Content-Type`, and answer 415 unless the media type is exactly `application/json`. A substring match lets `text/plain; a=application/json` in.",
	Advisories: []string{"CVE-2026-33252", "CVE-2026-55532"},
	Needs:      []*probe.Probe{reach.NotJSON},
	Judge: rules.FailIfAllowed(reach.NotJSON, "415 Unsupported Media Type", func(x probe.Result, where string) string {
		return fmt.Sprintf("A request with %s was accepted at %s.", rules.Sent(x, "Content-Type"), where)
	}),
}

var looseKeys = rules.Rule{
	ID: "PARSE02", Severity: rules.Low, CWE: 436, Topic: sdk.JSONKeys,
	Title:      "JSON-RPC keys are matched loosely",
	Why:        "A key in another letter case, or with a NUL, is honoured. A gateway that filters on `method` then sees another message than the server does.",
	Fix:        "Decode JSON-RPC with keys matched exactly. Go's `encoding/json` ignores case unless told otherwise.",
	Advisories: []string{"CVE-2026-27896", "GHSA-q382-vc8q-7jhj", "GHSA-4gph-2hhr-5mwg"},
	Needs:      []*probe.Probe{keyAlias},
	Judge: rules.FailIfAllowed(keyAlias, rules.BadRequest, func(x probe.Result, where string) string {
		return fmt.Sprintf("A request whose `method` key was spelled %s was accepted at %s.", inert.Quote(x.Attempt.Variant), where)
	}),
}

var headersUnchecked = rules.Rule{
	ID: "PARSE03", Severity: rules.Medium, CWE: 436,
	Title: "MCP headers are not checked against the body",
	Why:   "In 2026-07-28, gateways route and authorise by `Mcp-Method` and the version header. A request where one is missing or disagrees with the body is served.",
	Fix:   "Answer 400 with error -32020 when either header is missing or differs from the body.",
	Needs: []*probe.Probe{headerMismatch},
	Judge: func(c *capture.Capture) rules.Verdict {
		// With no version header, a server that also speaks the older era may take the request for one of that.
		hits := headerMismatch.Results(c.Endpoints...).Allowed().Where(func(x probe.Result) bool {
			return x.Request.Header.Has(capture.VersionHeader) || !alsoSpeaks(c, x.Endpoint.Place, capture.Streamable)
		})
		return rules.FailOn(hits, rules.BadRequest, func(x probe.Result, where string) string {
			return fmt.Sprintf("A request with %s and %s, one of which does not match its body, was accepted at %s.",
				rules.Sent(x, capture.MethodHeader), rules.Sent(x, capture.VersionHeader), where)
		})
	},
}

func alsoSpeaks(c *capture.Capture, place capture.Place, era capture.Era) bool {
	place.Era = era
	return slices.ContainsFunc(c.Endpoints, func(e *capture.Endpoint) bool { return e.Place == place && e.Served() })
}

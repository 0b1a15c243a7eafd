package rules

import (
	"fmt"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
)

const badRequest = "400 Bad Request"

var parseRules = []Rule{{
	ID: "PARSE01", Severity: Low, CWE: 436, FoldsInto: []ID{"CORS05"},
	Title:      "A body that is not labelled JSON is served",
	Why:        "Browsers send `text/plain`, form types and unlabelled bodies across sites without asking first, so insisting on JSON is one of the things that stop a blind POST.",
	Fix:        "Parse `Content-Type`, and answer 415 unless the media type is exactly `application/json`. A substring match lets `text/plain; a=application/json` in.",
	Advisories: []string{"CVE-2026-33252", "CVE-2026-55532"},
	judge: func(e *evidence) Verdict {
		t := e.over(anyDoor, func(d *door) tally { return mustRefuse(d, asMessage, d.ends(capture.NotJSON)) })
		return t.verdict("415 Unsupported Media Type", func(x seen, where string) string {
			return fmt.Sprintf("A request with %s was served at %s.", sent(x, "Content-Type"), where)
		})
	},
}, {
	ID: "PARSE02", Severity: Low, CWE: 436,
	Title:      "JSON-RPC keys are matched loosely",
	Why:        "A key in another letter case, or with a NUL, is honoured. A gateway that filters on `method` then sees another message than the server does.",
	Fix:        "Decode JSON-RPC with keys matched exactly. Go's `encoding/json` ignores case unless told otherwise.",
	Advisories: []string{"CVE-2026-27896", "GHSA-q382-vc8q-7jhj", "GHSA-4gph-2hhr-5mwg"},
	judge: func(e *evidence) Verdict {
		t := e.over(mainDoor, func(d *door) tally { return mustRefuse(d, asOddInput, d.ends(capture.KeyAlias)) })
		return t.verdict(badRequest, func(x seen, where string) string {
			return fmt.Sprintf("A request whose `method` key was spelled %s was served at %s.", inert.Quote(x.Variant), where)
		})
	},
}, {
	ID: "PARSE03", Severity: Medium, CWE: 436,
	Title: "MCP headers are not checked against the body",
	Why:   "In 2026-07-28, gateways route and authorise by `Mcp-Method` and the version header. A request where one is missing or disagrees with the body is served.",
	Fix:   "Answer 400 with error -32020 when either header is missing or differs from the body.",
	judge: func(e *evidence) Verdict {
		t := e.over(func(d *door) bool { return !d.Secondary && d.Era == capture.Modern }, func(d *door) tally {
			// With no version header, a server that also speaks the older era may take the request for one of that.
			probes := keep(d.ends(capture.HeaderMismatch), func(x seen) bool {
				return x.Request.Header.Has(capture.VersionHeader) || !e.alsoSpeaks(d, capture.Streamable)
			})
			return mustRefuse(d, strictly, probes)
		})
		return t.orSkip("the server does not speak 2026-07-28", t.verdict(badRequest, func(x seen, where string) string {
			return fmt.Sprintf("A request with %s and %s, one of which does not match its body, was served at %s.", sent(x, capture.MethodHeader), sent(x, capture.VersionHeader), where)
		}))
	},
}}

func (e *evidence) alsoSpeaks(d *door, era capture.Era) bool {
	place := d.Place
	place.Era = era
	return keep(e.doors, func(other *door) bool { return other.Place == place && other.admitted() }) != nil
}

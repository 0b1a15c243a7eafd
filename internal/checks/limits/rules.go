package limits

import (
	"fmt"
	"slices"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/internal/sdk"
)

// Rules are the family's.
var Rules = []rules.Rule{noBodyLimit, noRequestLimit, noBatchLimit, crash}

const (
	oneUser     = "a local server has one user"
	metOurLimit = "the server hit the memory or process limit that rampart set"
)

var noBodyLimit = rules.Rule{
	ID: "LIMIT01", Severity: rules.Medium, CWE: 770, Topic: sdk.BodySize,
	Title:      "Request bodies have no size limit",
	Why:        "A 16 MiB request is served, with its length declared or chunked. A few such requests can exhaust the server's memory. It takes `stress`.",
	Fix:        "Stop reading a body at 4 MiB, as the SDKs do, and answer 413. Count the bytes, since `Content-Length` may be absent.",
	Advisories: []string{"GHSA-f897-62hf-6gxq", "CVE-2026-109527", "CVE-2026-67432", "CVE-2026-39313"},
	Needs:      []*probe.Probe{hugeBody},
	Judge: judgeLoad(hugeBody, "413 Content Too Large", func(x probe.Result, where string) string {
		if x.Attempt.Variant == chunked {
			return fmt.Sprintf("A request padded to 16 MiB, sent in chunks with no declared length, was accepted at %s.", where)
		}
		return fmt.Sprintf("A request padded to 16 MiB was accepted at %s.", where)
	}),
}

var noRequestLimit = rules.Rule{
	ID: "LIMIT02", Severity: rules.Low, CWE: 770,
	Title: "Requests in progress have no limit",
	Why:   "With 256 requests held open one byte short, the server turned none away. A read timeout would not show in so short a test. It takes `stress`, and is not for a `local` server.",
	Fix:   "Cap the requests in progress, here or at the proxy, and answer 429 or 503 above the cap.",
	Needs: []*probe.Probe{heldOpen},
	Unless: []rules.Exemption{func(c *capture.Capture) (rules.Verdict, bool) {
		return rules.Skip(oneUser), c.Deployment == capture.Local
	}},
	Judge: func(c *capture.Capture) rules.Verdict {
		if c.Served() && !heldOpen.Results(c.Endpoints...).Any() {
			return rules.Untried("the capture was taken as `local`", "rampart scan")
		}
		const message = "With 256 requests held open mid-body at %s, none was turned away, and one more was accepted."
		return judgeLoad(heldOpen, "429 or 503 for some of them", rules.Says(message))(c).WithoutReplay()
	},
}

var noBatchLimit = rules.Rule{
	ID: "LIMIT03", Severity: rules.Low, CWE: 770, Topic: sdk.BatchSize,
	Title:      "Batches have no length limit",
	Why:        "A batch of 1,000 requests is answered, so one HTTP request counts for a thousand past any rate limit. It takes `stress`.",
	Fix:        "Refuse batches, which the protocol dropped in 2025-06-18, or cap their length.",
	Advisories: []string{"GHSA-f897-62hf-6gxq"},
	Needs:      []*probe.Probe{hugeBatch},
	Judge:      judgeLoad(hugeBatch, rules.BadRequest, rules.Says("A batch of 1,000 requests was answered in full at %s.")),
}

func atOurLimit(c *capture.Capture) bool { return c.Server.Exit != nil && c.Server.Exit.AtLimit }

func judgeLoad(p *probe.Probe, expected string, describe rules.Description) func(*capture.Capture) rules.Verdict {
	return func(c *capture.Capture) rules.Verdict {
		results := p.Results(c.Endpoints...)
		if atOurLimit(c) && !results.Allowed().Any() && len(results.Decided()) < len(results) {
			return rules.Untried(metOurLimit, "container")
		}
		return rules.FailOn(results.Allowed(), expected, describe)
	}
}

var crash = rules.Rule{
	ID: "LIMIT04", Severity: rules.High, CWE: 248, Topic: sdk.Crash,
	Title:      "A request stops the server",
	Why:        "After a probe the server exits, or keeps failing normal requests once the load has ended. Requests that are known to have crashed servers take `stress`.",
	Fix:        "Catch errors for each request, and answer with a JSON-RPC error. Update the SDK: several have fixed such crashes.",
	Advisories: []string{"CVE-2025-53366", "CVE-2025-53365", "CVE-2026-47427"},
	Needs:      []*probe.Probe{crasher}, ReadsAll: true,
	Judge: func(c *capture.Capture) rules.Verdict {
		exit := c.Server.Exit
		switch {
		case atOurLimit(c) && c.Served() && stoppedUnderLoad(c.Outage):
			return rules.Untried(metOurLimit, "container")
		case atOurLimit(c):
			return rules.Doubt(metOurLimit)
		case c.Outage != nil:
			return outageFinding(c)
		case exit != nil && exit.Code != 0 && c.Served():
			const message = "The server answered every request, and then exited with code %d as its connections were closed."
			return rules.Verdict{Status: rules.Fail, Message: fmt.Sprintf(message, exit.Code)}
		default:
			return rules.NoFlaw()
		}
	},
}

func stoppedUnderLoad(outage *capture.Outage) bool {
	return outage == nil || len(outage.Suspects) > 0 &&
		slices.ContainsFunc(Probes, func(p *probe.Probe) bool { return p.Name == outage.Suspects[0].Probe })
}

func outageFinding(c *capture.Capture) rules.Verdict {
	outage := c.Outage
	fate := "kept failing normal requests, with " + outage.Control.Reply.Summary()
	if exit := c.Server.Exit; exit != nil {
		fate = fmt.Sprintf("exited with code %d", exit.Code)
	}
	v := rules.Verdict{Status: rules.Fail, Places: []capture.Place{outage.Place}}
	if len(outage.Suspects) == 0 {
		v.Message = fmt.Sprintf("After one client had used it, the server %s.", fate)
		return v
	}
	likeliest := outage.Suspects[0]
	const expected = "an error reply, and service as before"
	v.Proof = &rules.Proof{Place: outage.Place, Expected: expected, Exchange: likeliest}
	recorded := rules.Replies(c.All(), func(x capture.Exchange) bool {
		sent := likeliest.Request
		return x.Step == likeliest.Step && x.Request.Body == sent.Body && x.Request.Target == sent.Target
	}).Where(func(x probe.Result) bool { return x.Attempt.Name() == likeliest.Name() })
	if recorded.Any() {
		v.Proof = rules.FailOn(recorded, expected, rules.Says("%s")).Proof
	}
	v.Message = fmt.Sprintf("After the probe %s at %s, the server %s.",
		inert.Quote(likeliest.Name()), rules.Where(v.Proof.Place), fate)
	var others []string
	for _, x := range outage.Suspects[1:] {
		others = append(others, inert.Quote(x.Name()))
	}
	if others != nil {
		v.Message += " Sent at about the same time: " + rules.And(others) + "."
	}
	return v
}

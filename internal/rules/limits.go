package rules

import (
	"fmt"
	"slices"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/inert"
)

const metOurLimit = "the server met the memory or process limit that rampart set"

var limitRules = []Rule{{
	ID: "LIMIT01", Severity: Medium, CWE: 770,
	Title:      "Request bodies have no size limit",
	Why:        "A 16 MiB request is served, with its length declared or chunked. A few such requests can exhaust the server's memory. A rough probe.",
	Fix:        "Stop reading a body at 4 MiB, as the SDKs do, and answer 413. Count the bytes, since `Content-Length` may be absent.",
	Advisories: []string{"GHSA-f897-62hf-6gxq", "CVE-2026-109527", "CVE-2026-67432", "CVE-2026-39313"},
	judge: ofLoad(capture.HugeBody, "413 Content Too Large", func(x seen, where string) string {
		return fmt.Sprintf("A request padded to 16 MiB%s was served at %s.", when(x.Variant == "chunked", ", sent in chunks with no declared length,"), where)
	}),
}, {
	ID: "LIMIT02", Severity: Low, CWE: 770,
	Title: "Requests in progress have no limit",
	Why:   "With 256 requests held open one byte short, the server turned none away. A read timeout would not show in so short a test. A rough probe, and not for a `local` server.",
	Fix:   "Cap the requests in progress, here or at the proxy, and answer 429 or 503 above the cap.",
	judge: func(e *evidence) Verdict {
		if e.Deployment == capture.Local {
			return skip("a local server has one user")
		}
		return ofLoad(capture.HeldOpen, "429 or 503 for some of them",
			says("With 256 requests held open mid-body at %s, none was turned away, and one more was served."))(e)
	},
}, {
	ID: "LIMIT03", Severity: Low, CWE: 770,
	Title:      "Batches have no length limit",
	Why:        "A batch of 1,000 requests is answered, so one HTTP request counts for a thousand past any rate limit. A rough probe.",
	Fix:        "Refuse batches, which the protocol dropped in 2025-06-18, or cap their length.",
	Advisories: []string{"GHSA-f897-62hf-6gxq"},
	judge:      ofLoad(capture.HugeBatch, badRequest, says("A batch of 1,000 requests was answered to its last at %s.")),
}, {
	ID: "LIMIT04", Severity: High, CWE: 248,
	Title:      "A request stops the server",
	Why:        "After a probe the server exits, or keeps failing the control once the load has ended. Requests that are known to have crashed servers are rough probes.",
	Fix:        "Catch errors for each request, and answer with a JSON-RPC error. Update the SDK: several have fixed such crashes.",
	Advisories: []string{"CVE-2025-53366", "CVE-2025-53365", "CVE-2026-47427"},
	judge:      judgeOutage,
}}

func onlyRough(judge func(*evidence) Verdict) func(*evidence) Verdict {
	return func(e *evidence) Verdict {
		if !e.Setup.Stress {
			return needs("stress", "it takes a rough probe, and rampart did not start this server")
		}
		return judge(e)
	}
}

func (e *evidence) atOurLimit() bool { return e.Server.Exit != nil && e.Server.Exit.AtLimit }

func ofLoad(probe capture.Probe, expected string, describe func(seen, string) string) func(*evidence) Verdict {
	return onlyRough(func(e *evidence) Verdict {
		t := e.over(mainDoor, func(d *door) tally { return mustRefuse(d, asLoad, d.ends(probe)) })
		if !t.found() && t.doubtful() && e.atOurLimit() {
			return skip(metOurLimit)
		}
		return t.verdict(expected, describe)
	})
}

// asLoad takes a cut connection, and for held requests a busy signal, as the limit at work if the server lives on.
func asLoad(x seen) capture.Outcome {
	cut := x.Reply.Failure == capture.Dropped || x.Reply.Failure == capture.Unreachable
	busy := x.Probe == capture.HeldOpen && x.Reply.Status >= 400
	if !x.Served() && (cut || busy) && x.door.servedAfter(x) {
		return capture.Refused
	}
	return asOddInput(x)
}

func judgeOutage(e *evidence) Verdict {
	exit, outage := e.Server.Exit, e.Outage
	rough := outage == nil || len(outage.Suspects) > 0 && outage.Suspects[0].Probe.Stress()
	switch {
	case e.atOurLimit() && rough && e.Served():
		return skip(metOurLimit)
	case e.atOurLimit():
		return doubt(metOurLimit).doubt
	case outage != nil:
		return e.outageFinding()
	case exit != nil && exit.Code != 0 && e.Served():
		return Verdict{Status: Fail, Message: fmt.Sprintf("The server served its last control, and then exited with code %d as its sessions were closed.", exit.Code)}
	}
	return e.over(anyDoor, func(d *door) tally {
		// What rough probes leave unclear does not count against the audit.
		gentle := d.all()
		if at := slices.IndexFunc(gentle, func(x seen) bool { return x.Probe.Stress() }); at >= 0 {
			gentle = gentle[:at]
		}
		controls := append([]seen{d.control}, keep(gentle, func(x seen) bool { return x.Probe == capture.Control })...)
		if last := controls[len(controls)-1]; !last.Served() {
			return doubt("the last control at %s got %s", at(d), last.Reply.Summary())
		}
		return clean()
	}).verdict("", nil)
}

func (e *evidence) outageFinding() Verdict {
	outage := e.Outage
	fate := "kept failing its control, with " + outage.Control.Reply.Summary()
	if exit := e.Server.Exit; exit != nil {
		fate = fmt.Sprintf("exited with code %d", exit.Code)
	}
	v := Verdict{Status: Fail, Places: []capture.Place{outage.Place}, Message: fmt.Sprintf("After serving one client, the server %s.", fate)}
	if len(outage.Suspects) == 0 {
		return v
	}
	killer := outage.Suspects[0]
	var others []string
	for _, x := range outage.Suspects[1:] {
		others = append(others, inert.Quote(x.Name()))
	}
	v.Message = fmt.Sprintf("After %s at %s, the server %s.", name(killer), list(v.Places), fate) +
		when(others != nil, " Sent at about the same time: "+and(others)+".")
	v.Proof = &Proof{Place: outage.Place, Expected: "an error reply, and service as before", Exchange: killer}
	for _, d := range e.doors {
		for _, x := range keep(d.all(), func(x seen) bool {
			return x.Name() == killer.Name() && x.Request.Body == killer.Request.Body && x.Step == killer.Step
		}) {
			v.Proof.Place, v.Proof.Replay = d.Place, x.replay()
		}
	}
	return v
}

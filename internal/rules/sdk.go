package rules

import (
	"fmt"

	"github.com/rampart/rampart/internal/inert"
	"github.com/rampart/rampart/internal/sdk"
)

var sdkRules = []Rule{{
	ID: "SDK01", Severity: Info, CWE: 1395,
	Title: "The MCP SDK has a published transport advisory",
	Why:   "The locked version of the SDK is within the range of a published advisory. Only behaviour sets the score: several fixes are opt-in, and a server can guard itself on an old SDK.",
	Fix:   "Update the SDK, and scan again.",
	judge: func(e *evidence) Verdict {
		hits, known := sdk.Advisories(e.Source)
		if !known {
			return skip("no lockfile gave the SDK's version")
		}
		if len(hits) == 0 {
			return Verdict{Status: Pass}
		}
		var names []string
		for _, a := range hits {
			names = append(names, fmt.Sprintf("%s (fixed in %s)", a.ID, a.FixedIn))
		}
		return Verdict{Status: Fail, Message: fmt.Sprintf("%s is within the range of %s.", inert.Quote(hits[0].Package+" "+hits[0].Version), and(names))}
	},
}}

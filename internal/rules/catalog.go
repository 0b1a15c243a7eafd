package rules

import (
	"slices"

	"github.com/rampart/rampart/internal/capture"
)

var catalog = slices.Concat(rebindingRules, corsRules, sessionRules, transportRules, authRules, oauthRules, limitRules, parseRules, conformanceRules, sdkRules)

// Judge returns every rule's verdict on the capture, and the ways by which a web page gets through.
func Judge(c *capture.Capture) (map[ID]Verdict, Reach) {
	e := newEvidence(c)
	verdicts := make(map[ID]Verdict, len(catalog))
	for _, rule := range catalog {
		verdicts[rule.ID] = rule.judge(e)
	}
	return verdicts, Reach{e.rebinding.access(), e.cors.access(), e.blindPOST.access()}
}

package report

import (
	"strings"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/rules"
)

func pageReach(r *audit.Report) string {
	switch ways := r.Reach; {
	case ways.Rebinding == rules.Open || ways.CORS == rules.Open || ways.BlindPOST == rules.Open:
		return "A web page can get through."
	case ways == rules.Reach{Rebinding: rules.Closed, CORS: rules.Closed, BlindPOST: rules.Closed}:
		return "No web page gets through."
	default:
		return "Whether a web page gets through is not known."
	}
}

func requestDiff(proof *rules.Proof) string {
	return strings.Join(proof.Exchange.Request.Header, "\n")
}

func gapsOf(r *audit.Report) []string {
	var gaps []string
	for _, rule := range rules.Catalog() {
		if outcome := r.Rules[rule.ID]; outcome.Reason != "" {
			gaps = append(gaps, string(rule.ID)+": "+prose(outcome.Reason))
		}
	}
	return gaps
}

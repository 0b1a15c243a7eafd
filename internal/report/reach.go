package report

import (
	"slices"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/rules"
)

// A way is one by which a web page may get in.
type way struct {
	name   string
	access rules.Access
}

// waysThatAre names the ways that have the given access.
func waysThatAre(r *audit.Report, access rules.Access) []string {
	rebinding := way{"DNS rebinding", r.Reach.Rebinding}
	if r.Tested.Deployment != capture.Local {
		rebinding = way{"DNS rebinding (" + deployment(r.Tested.Deployment) + ")", rules.NotTried}
	}
	ways := []way{
		rebinding, {"CORS", r.Reach.CORS}, {"a blind POST", r.Reach.BlindPOST}, {"a WebSocket", r.Reach.WebSocket},
	}
	matching := filter(ways, func(w way) bool { return w.access == access })
	return mapped(matching, func(w way) string { return w.name })
}

// reachText says whether a web page can get through, and no more than was tested. It may be empty.
func reachText(r *audit.Report) string {
	if len(r.Tested.Places) == 0 && len(waysThatAre(r, rules.Open)) == 0 {
		return ""
	}
	return sentences(waysTried(r), waysNotTried(r))
}

func waysTried(r *audit.Report) string {
	open, unknown, closed := waysThatAre(r, rules.Open), waysThatAre(r, rules.Unknown), waysThatAre(r, rules.Closed)
	switch {
	case len(open) > 0:
		return "A web page can get through by " + series(open, "and") + "."
	case len(unknown) > 0:
		return "It is not known whether a web page can get through by " + series(unknown, "or") + "."
	case len(closed) == 0 || !mayReassure(r):
		return ""
	default:
		return goodNews(r, series(closed, "or"))
	}
}

// goodNews is about the whole listener only if all of it was tested and is guarded. Else it says what it leaves out.
func goodNews(r *audit.Report, ways string) string {
	var limit string
	if parts := beyondMCP(r); len(parts) > 0 {
		limit = "That does not cover " + series(parts, "or") + "."
	}
	switch {
	case r.Gate.Passthrough:
		return sentences("Only a web page that makes up a token may get through to MCP (`token-passthrough`).", limit)
	case r.Tested.Deployment == capture.Public:
		return sentences("By "+ways+", a web page gets no more from MCP than an anonymous caller does.", limit)
	case limit != "":
		return sentences("No web page gets through to MCP by "+ways+".", limit)
	default:
		return sentences("No web page gets through by "+ways+".", wholeListener(r))
	}
}

// mayReassure is false wherever good news about web pages would read as good news about the server:
// beside a failure, an incomplete audit, or a serious finding such as an accepted wrong token.
func mayReassure(r *audit.Report) bool {
	return toneOf(r) == good && !slices.ContainsFunc(r.Ignored, isSerious)
}

func waysNotTried(r *audit.Report) string {
	ways := waysThatAre(r, rules.NotTried)
	if len(ways) == 0 {
		return ""
	}
	return "Not tried: " + series(ways, "and") + "."
}

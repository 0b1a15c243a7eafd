package report

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/audit"
	"github.com/rampart/rampart/internal/checks/routes"
	"github.com/rampart/rampart/test/githubtest"
)

func TestGoodNewsSaysWhichPartOfTheListenerItCovers(t *testing.T) {
	const whole, part = "No web page gets through by", "No web page gets through to MCP by"
	for _, c := range []struct {
		other audit.Route
		found bool
		want  []string
	}{
		{audit.Route{Kind: routes.Public}, true, []string{whole, "every route that rampart found, except 1 public one"}},
		{audit.Route{Kind: routes.Data, Token: audit.Checked}, true, []string{whole}},
		{audit.Route{Kind: routes.Data, Host: audit.Checked}, true, []string{part, "not cover 1 other route"}},
		{audit.Route{Kind: routes.WebSocket, Origin: audit.Unchecked}, true, []string{part}},
		{audit.Route{Kind: routes.Unclear}, true, []string{part}},
		{audit.Route{Kind: routes.Write}, true, []string{part, "not cover 1 write route"}},
		{audit.Route{Kind: routes.NoAnswer}, false, []string{part, "1 route that rampart did not test"}},
		{audit.Route{Kind: routes.Public}, false, []string{part, "any route or port"}},
	} {
		r := reportFiring()
		r.Listener, r.WholeListener = append(r.Listener, c.other), c.found
		githubtest.WantText(t, reachText(r), c.want...)
	}
}

func TestManyRoutesMakeAShortTableThatCountsThemAll(t *testing.T) {
	r := reportFiring()
	for i := range 500 {
		page := audit.Route{Port: strconv.Itoa(8000 + i%50), Path: fmt.Sprintf("/page/%d", i), Kind: routes.Public}
		r.Listener = append(r.Listener, page)
	}
	r.Listener = append(r.Listener, audit.Route{Port: "9000", Path: "/debug/vars", Kind: routes.Debug})
	for _, out := range []string{Summary(r, Context{}), printed(t, Text, r)} {
		// Beside MCP and the debug route, 28 ports have a row.
		githubtest.WantText(t, out, "/debug/vars", "and 5 more", "220 more routes")
		if lines := strings.Count(out, "\n"); lines > 120 {
			t.Errorf("%d lines:\n%s", lines, out)
		}
	}
}

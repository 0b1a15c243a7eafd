package audit

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks"
	"github.com/rampart/rampart/internal/probe"
	ref "github.com/rampart/rampart/internal/refserver"
	"github.com/rampart/rampart/internal/rules"
)

// scan probes one server for each policy, as the ports of one program.
func scan(t *testing.T, plan probe.Plan, policies ...ref.Policy) *capture.Capture {
	t.Helper()
	for _, policy := range policies {
		server := httptest.NewServer(ref.New(policy))
		t.Cleanup(func() { _ = server.Config.Close() })
		plan.Addresses = append(plan.Addresses, server.Listener.Addr().String())
	}
	plan.Deployment = capture.Local
	c := checks.Run(t.Context(), plan)
	c.Server.Kind = capture.RunningURL
	return c
}

var (
	withToken  = probe.Plan{Token: ref.DemoToken, Paths: []string{"/mcp"}}
	needsToken = ref.Policy{Tokens: []string{ref.DemoToken}}
)

func TestAnUndecidedRuleCountsWhereItCouldChangeTheOutcome(t *testing.T) {
	c := load(t, "hardened")
	for _, e := range c.Endpoints {
		// This leaves LIMIT01, which is medium, undecided.
		e.Attempts = slices.DeleteFunc(e.Attempts, func(a capture.Attempt) bool { return a.Probe == "limit/huge-body" })
	}
	for name, test := range map[string]struct {
		policy Policy
		code   int
	}{
		"fail-on high":   {Policy{FailOn: rules.High}, ExitPassed},
		"fail-on medium": {Policy{FailOn: rules.Medium}, ExitError},
		"min-score 94":   {Policy{MinScore: 94}, ExitPassed},
		"min-score 95":   {Policy{MinScore: 95}, ExitError},
		"ignored":        {Policy{FailOn: rules.Medium, Ignores: []Ignore{{Rule: "LIMIT01"}}}, ExitPassed},
		"allowed":        {Policy{FailOn: rules.Medium, AllowIncomplete: true}, ExitPassed},
	} {
		if r := Judge(c, test.policy); r.ExitCode() != test.code {
			t.Errorf("%s: exit code %d; incomplete: %q", name, r.ExitCode(), r.Incomplete)
		}
	}
}

func TestOnlyAnUndecidedRulesOwnReplyIsBlamed(t *testing.T) {
	failed := []capture.Exchange{{Step: capture.Call, Reply: capture.Reply{Status: http.StatusBadGateway}}}
	for name, blamed := range map[capture.Probe]bool{"limit/huge-body": true, "of/no-rule": false} {
		c := load(t, "hardened")
		e := c.Endpoints[0]
		e.Attempts = slices.DeleteFunc(e.Attempts, func(a capture.Attempt) bool { return a.Probe == "limit/huge-body" })
		e.Attempts = append(e.Attempts, capture.Attempt{Probe: name, Sent: 1, Exchanges: failed})
		r := Judge(c, Policy{FailOn: rules.Medium})
		if !mentions(r.Incomplete, "LIMIT01") || mentions(r.Incomplete, "4xx status") != blamed {
			t.Errorf("a 502 for %s: %q", name, r.Incomplete)
		}
	}
}

func TestAPortThatOpenedTooLateCostsTheGrade(t *testing.T) {
	c := load(t, "hardened")
	c.Server.Unprobed = []string{"127.0.0.1:9000"}
	r := Judge(c, Policy{FailOn: rules.High})
	if r.ExitCode() != ExitError || !mentions(r.Incomplete, ":9000") {
		t.Errorf("exit code %d; incomplete: %q", r.ExitCode(), r.Incomplete)
	}
}

func TestARefusedTokenIsAnErrorEvenIfIncompleteIsAllowed(t *testing.T) {
	listing := ref.Policy{Tokens: needsToken.Tokens, PublicListing: true}
	for name, test := range map[string]struct {
		plan   probe.Plan
		policy ref.Policy
		code   int
	}{
		"none given":     {probe.Plan{}, needsToken, ExitPassed},
		"wrong":          {probe.Plan{Token: "not-the-token"}, needsToken, ExitError},
		"in headers":     {probe.Plan{Headers: capture.Header{"Authorization: Bearer no"}}, needsToken, ExitError},
		"public listing": {probe.Plan{Token: "not-the-token"}, listing, ExitError},
		"second":         {probe.Plan{Token: ref.DemoToken, SecondToken: "not-the-token"}, needsToken, ExitError},
	} {
		r := Judge(scan(t, test.plan, test.policy), Policy{FailOn: rules.High, AllowIncomplete: true})
		if r.ExitCode() != test.code || r.Grade != nil {
			t.Errorf("%s: exit code %d, grade %v; incomplete: %q", name, r.ExitCode(), r.Grade, r.Incomplete)
		}
	}
}

func TestABaselineDoesNotCoverWhatGotWorse(t *testing.T) {
	openDELETE, open, unguarded := needsToken.With(ref.OpenDELETE), ref.Policy{}, ref.Policy{}.With(ref.NoGuard)
	twoRoutes := ref.Policy{Routes: []string{"/v1/mcp"}}.With(ref.NoGuard)
	prefix, prefixOrHost := open.With(ref.PrefixAllowlist), open.With(ref.PrefixAllowlist, ref.OriginEqualsHost)
	type servers = []ref.Policy
	for name, test := range map[string]struct {
		plan        probe.Plan
		before, now servers
		covered     bool
		// unnoticedInFormat1 is set where a report that lists no ways holds too little to tell.
		unnoticedInFormat1 bool
	}{
		"unchanged":            {withToken, servers{openDELETE}, servers{openDELETE}, true, false},
		"better":               {withToken, servers{open}, servers{openDELETE}, true, false},
		"no token at all":      {withToken, servers{openDELETE}, servers{open}, false, false},
		"one more way":         {withToken, servers{openDELETE}, servers{openDELETE.With(ref.OpenSubPaths)}, false, true},
		"one more route":       {probe.Plan{}, servers{unguarded}, servers{twoRoutes}, false, false},
		"one more port":        {probe.Plan{}, servers{unguarded}, servers{unguarded, unguarded}, false, false},
		"look-alike, then any": {probe.Plan{}, servers{prefix}, servers{prefixOrHost}, false, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			saved, err := json.Marshal(Judge(scan(t, test.plan, test.before...), Policy{}))
			must(t, err)
			now := scan(t, test.plan, test.now...)
			for _, listsWays := range []bool{true, false} {
				baseline, err := ReadReport(bytes.NewReader(saved))
				must(t, err)
				if !listsWays {
					asInFormat1(baseline)
				}
				r := Judge(now, Policy{FailOn: rules.Critical, Baseline: baseline})
				if want := test.covered || !listsWays && test.unnoticedInFormat1; r.Passed != want {
					t.Errorf("with ways %v: passed %v, with %s", listsWays, r.Passed, ids(r.Findings))
				}
			}
		})
	}
}

func asInFormat1(r *Report) {
	for i, f := range r.Findings {
		r.Findings[i].Ways = nil
		if f.Proof != nil && f.Proof.Exchange.Request.Method == http.MethodDelete && strings.HasPrefix(string(f.Rule), "AUTH") {
			f.Proof.Exchange.Probe = "auth/anonymous"
		}
	}
}

func TestOnlyAServerWithNoTokenIsToldThatItCouldBePublic(t *testing.T) {
	policy := Policy{FailOn: rules.High}
	unguarded := Judge(scan(t, probe.Plan{}, ref.Policy{}.With(ref.NoGuard)), policy).Gate.PassesAs
	bypassed := Judge(scan(t, withToken, needsToken.With(ref.OpenDELETE)), policy).Gate.PassesAs
	if !slices.Equal(unguarded, []capture.Deployment{capture.Public}) || bypassed != nil {
		t.Errorf("an open server passes as %v, and one whose token can be left out as %v", unguarded, bypassed)
	}
}

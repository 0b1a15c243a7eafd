package checks_test

import (
	"crypto/tls"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks"
	"github.com/rampart/rampart/internal/issuer"
	"github.com/rampart/rampart/internal/probe"
	ref "github.com/rampart/rampart/internal/refserver"
	"github.com/rampart/rampart/internal/refserver/refoauth"
	"github.com/rampart/rampart/internal/rules"
	"github.com/rampart/rampart/internal/sdk"
	"github.com/rampart/rampart/internal/wire"
)

// examples returns, for each rule, its verdict on the first server that fires it.
func examples(t *testing.T) map[rules.ID]rules.Verdict {
	found := map[rules.ID]rules.Verdict{}
	take := func(c *capture.Capture) {
		for _, rule := range checks.Catalog() {
			if v := rule.Apply(c); v.Status == rules.Fail && found[rule.ID].Status != rules.Fail {
				found[rule.ID] = v
			}
		}
	}
	lacksExample := func(id string) bool { return found[rules.ID(id)].Status != rules.Fail }
	for _, f := range flaws {
		if slices.ContainsFunc(strings.Fields(f.fires), lacksExample) {
			f.policy.Repeatable = true
			take(f.scan(t, repeatable))
		}
	}
	for mode, oauthFlaws := range [][]refoauth.Flaw{
		refoauth.JWT: {
			refoauth.AnyAudience, refoauth.AnyIssuer, refoauth.IgnoresExpiry, refoauth.IgnoresNotBefore, refoauth.IgnoresScope,
		},
		refoauth.Proxy: {refoauth.AnyRedirect, refoauth.OptionalPKCE, refoauth.ReusableCode, refoauth.NoConsent},
		refoauth.Login: {refoauth.NoLogin, refoauth.AnyRedirectScheme, refoauth.NoS256},
	} {
		for _, flaw := range oauthFlaws {
			take(scanOAuth(t, refoauth.Policy{Mode: refoauth.Mode(mode), Flaws: []refoauth.Flaw{flaw}}))
		}
	}
	take(scanBeyondLoopback(t, open, capture.StartedContainer, capture.Local))
	take(scanBeyondLoopback(t, locked, capture.RunningURL, capture.Remote))
	take(scanWithTLS(t, open, tls.VersionTLS10))
	take(scanWithTrials(t, acceptsAnyToken))
	take(recorded(t, "go-sdk-1.3.1.probe.json"))
	return found
}

// repeatable has the same request show a flaw first in every run, and keeps the session ids.
func repeatable(plan *probe.Plan) {
	plan.Repeatable = &probe.Repeatable{Now: ref.Epoch, Dial: wire.DialTCP}
	plan.Disposable = true
}

func scanOAuth(t testing.TB, policy refoauth.Policy) *capture.Capture {
	plan := probe.Plan{Scheme: "http", Deployment: capture.Local, Stress: true, Disposable: true}
	if policy.Mode == refoauth.Login {
		policy.Password, plan.Token = ref.DemoToken, ref.DemoToken
	} else {
		started, err := issuer.Start(issuer.Config{}, func(string) {})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(started.Close)
		policy.Issuer, plan.Issuer = started.Settings(), started
	}
	plan.Addresses = []string{serve(t, ref.New(ref.Policy{OAuth: refoauth.New(policy)})).Listener.Addr().String()}
	c := checks.Run(t.Context(), plan)
	c.Server.Kind = capture.StartedProcess
	return c
}

var (
	freePort  = regexp.MustCompile(`:\d{5}\b`)
	rpcMethod = regexp.MustCompile(`"[Mm]ethod":"([\w/]+)"`)
)

// example shows the exchange that proves a finding, or else the first that it rests on, and its message.
func example(rule rules.Rule, v rules.Verdict) string {
	text := "> " + v.Message + "\n"
	switch {
	case v.Proof != nil:
		text = fenced(append(exchangeLines(v.Proof.Exchange, "Access-Control-Allow-"), "expected: "+v.Proof.Expected)) + text
	case v.Hits.Any():
		x := v.Hits[0]
		if rule.Topic == sdk.SessionIDs {
			x = x.Showing(x.Attempt.Exchanges[0]) // The handshake has the id.
		}
		named := capture.NamedExchange{Probe: x.Attempt.Probe, Variant: x.Attempt.Variant, Exchange: x.Exchange}
		text = fenced(exchangeLines(named, capture.SessionHeader)) + text
	}
	return freePort.ReplaceAllString(text, ":8000")
}

func fenced(lines []string) string { return "```text\n" + strings.Join(lines, "\n") + "\n```\n\n" }

// exchangeLines shows what sets the request apart from a normal one, and the reply with the headers that begin so.
func exchangeLines(x capture.NamedExchange, replyHeaders string) []string {
	path, _, _ := strings.Cut(x.Request.Target, "?")
	lines := []string{"# " + x.Name(), x.Request.Method + " " + path}
	if method := rpcMethod.FindStringSubmatch(x.Request.Body); method != nil {
		lines[1] += "  (" + method[1] + ")"
	}
	for _, name := range x.Request.Changed {
		switch value := x.Request.Header.Get(name); {
		case !x.Request.Header.Has(name):
			lines = append(lines, "(no "+name+")")
		case len(value) > 60:
			lines = append(lines, name+": …")
		default:
			lines = append(lines, name+": "+value)
		}
	}
	lines = append(lines, "", "got:      "+x.Reply.Summary())
	for _, line := range x.Reply.Header {
		if strings.HasPrefix(line, replyHeaders) && len(line) < 80 {
			lines = append(lines, "          "+line)
		}
	}
	return lines
}

package checks_test

import (
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/checks"
	"github.com/rampart/rampart/internal/probe"
	"github.com/rampart/rampart/internal/refserver/refoauth"
	"github.com/rampart/rampart/internal/rules"
)

const capturesFolder = "../../captures"

func recorded(t testing.TB, name string) *capture.Capture {
	t.Helper()
	file, err := os.Open(filepath.Join(capturesFolder, name))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	c, err := capture.Read(file)
	if err != nil || c.MigratedFrom != 0 {
		t.Fatalf("%s is not a capture of today's: %v", name, err)
	}
	return c
}

// spoiled are the replies that prove nothing.
var spoiled = []capture.Reply{
	{Failure: capture.TimedOut},
	{Status: http.StatusTooManyRequests},
	{Status: http.StatusServiceUnavailable},
	{Status: http.StatusGatewayTimeout},
}

// Each exchange of each probe that a passing rule needs is lost in turn, and spoiled in a way that the seed picks.
// That is done in full for the reference servers, and for a seeded sample on the real ones.
func TestNoRulePassesWithoutItsEvidence(t *testing.T) {
	t.Parallel()
	total := 0
	names, _ := fs.Glob(os.DirFS(capturesFolder), "*.probe.json")
	for _, name := range names {
		c := recorded(t, name)
		random := rand.New(rand.NewPCG(1, uint64(len(name))))
		for _, rule := range checks.Catalog() {
			if rule.Apply(c).Status != rules.Pass {
				continue
			}
			for _, e := range c.All() {
				for _, p := range rule.Needs {
					damage(e, p, random, func(how string) {
						if c.Server.Kind != capture.Reference && random.IntN(8) > 0 {
							return
						}
						total++
						if rule.Apply(c).Status == rules.Pass {
							t.Errorf("%s: %s passes with %s at %s", name, rule.ID, how, e.Place)
						}
					})
				}
			}
		}
	}
	if total < 3000 {
		t.Errorf("only %d captures were judged", total)
	}
}

// damage calls judge with each piece of damage to the probe's attempts in place, and repairs it afterwards.
func damage(e *capture.Endpoint, p *probe.Probe, random *rand.Rand, judge func(how string)) {
	whole := e.Attempts
	defer func() { e.Attempts = whole }()
	if p.Kind != e.Kind {
		return
	}
	e.Attempts = slices.DeleteFunc(slices.Clone(whole), func(a capture.Attempt) bool { return a.Probe == p.Name })
	judge("no record of " + string(p.Name))

	for i, a := range whole {
		isRepeat := func(later capture.Attempt) bool { return later.Probe == a.Probe && later.Variant == a.Variant }
		if a.Probe != p.Name || a.BeyondCore || a.NotSent != "" || slices.ContainsFunc(whole[i+1:], isRepeat) {
			continue
		}
		try := func(how string, change func(*capture.Attempt)) {
			e.Attempts = slices.Clone(whole)
			e.Attempts[i].Exchanges = slices.Clone(a.Exchanges)
			change(&e.Attempts[i])
			judge(a.Name() + " " + how)
		}
		for j, x := range a.Exchanges {
			try("lost", func(a *capture.Attempt) { a.Exchanges = slices.Delete(a.Exchanges, j, j+1) })
			if isReplyNeeded(p, a, j) {
				reply := spoiled[random.IntN(len(spoiled))]
				how := "spoiled at " + string(x.Step) + " by " + reply.Summary()
				try(how, func(a *capture.Attempt) { a.Exchanges[j].Reply = reply })
			}
		}
	}
}

// isReplyNeeded is false where something else tells: the call after a session's opening, a call that was served
// whatever came before it, the control after a load, and the report's table for a plain route that gives no answer.
func isReplyNeeded(p *probe.Probe, a capture.Attempt, at int) bool {
	isLast := at == len(a.Exchanges)-1
	step := a.Exchanges[at].Step
	isOpening := !isLast && (step == capture.Handshake || step == capture.Stream)
	isLoad := p.Name == "limit/crasher" || p.Name == "limit/held-open"
	gotIn := !isLast && a.Last().Served()
	return !isOpening && !gotIn && !isLoad && p != probe.RouteControl && p != probe.SocketControl
}

// FuzzReplies puts one reply in the place of many, to reach all that the rules parse.
func FuzzReplies(f *testing.F) {
	f.Add(uint8(0), 200, "Content-Type: application/json", `{"resource":"http://a/","authorization_servers":["b"]}`)
	f.Add(uint8(1), 302, "Location: //attacker.example/?code=1&client_id=2", "")
	f.Add(uint8(2), 201, "Access-Control-Allow-Origin: *", `{"redirect_uris":["data:"],"access_token":"a"}`)
	f.Add(uint8(0), 400, `WWW-Authenticate: Bearer scope="a"`, "at `x` (/app/a.js:1:2): unknown tool")
	captures := []*capture.Capture{
		recorded(f, "vulnerable.probe.json"), scanOAuth(f, refoauth.Policy{Mode: refoauth.Proxy}),
	}
	f.Fuzz(func(t *testing.T, spacing uint8, status int, header, body string) {
		for _, whole := range captures {
			c := *whole
			reply := capture.Reply{Status: status, Header: capture.Header{header}, Body: body}
			c.Endpoints, c.Others = withReply(c.Endpoints, spacing, reply), withReply(c.Others, spacing, reply)
			for _, rule := range checks.Catalog() {
				if message := rule.Apply(&c).Message; strings.Count(message, "`")%2 != 0 || strings.Contains(message, "\n") {
					t.Errorf("%s lets a server's text out: %q", rule.ID, message)
				}
			}
		}
	})
}

// withReply returns copies in which the reply ends the probes' attempts, leaving out so many between.
func withReply(endpoints []*capture.Endpoint, spacing uint8, reply capture.Reply) []*capture.Endpoint {
	var changed []*capture.Endpoint
	for _, e := range endpoints {
		copied := *e
		copied.Attempts = slices.Clone(e.Attempts)
		for i, a := range e.Attempts {
			if a.Probe != capture.Control && a.Sent > 0 && i%(int(spacing)+1) == 0 {
				copied.Attempts[i].Exchanges = slices.Clone(a.Exchanges)
				copied.Attempts[i].Exchanges[a.Sent-1].Reply = reply
			}
		}
		changed = append(changed, &copied)
	}
	return changed
}

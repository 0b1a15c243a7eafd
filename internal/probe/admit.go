package probe

import (
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rampart/rampart/internal/capture"
)

const methodNotFound = -32601

// knock sends the era's first request: as a stranger, and with credentials if the
// route asks for them or the user named it. It returns the last exchange.
func (d *door) knock(ctx context.Context, asked bool) capture.Exchange {
	credentials := d.plan.credentials()
	if !asked || credentials == nil {
		x := d.knockAs(ctx, nil)
		if !x.RequiresAuth() || credentials == nil {
			return x
		}
		d.relabel(capture.Anonymous)
	}
	return d.knockAs(ctx, credentials)
}

func (d *door) knockAs(ctx context.Context, credentials capture.Header) (x capture.Exchange) {
	d.caller, d.credentialed = carrying(credentials), credentials != nil
	started := time.Now()
	d.control(ctx, func(ctx context.Context, a *attempt) {
		if d.Era == capture.Modern {
			d.home, d.version = &session{}, string(capture.Modern)
			x = a.send(ctx, a.call(nil))
		} else {
			d.home, x = a.begin(ctx)
		}
	})
	if x.Reply.Status != 0 {
		d.slowest = time.Since(started)
	}
	if d.Era == capture.Modern {
		d.roundTrip = d.slowest
	}
	return x
}

// control runs one errand as the real client.
func (d *door) control(ctx context.Context, do func(context.Context, *attempt)) {
	d.runTogether(ctx, errand{capture.Control, "", d.caller, do})
}

// relabel files what a stranger has tried so far under another probe, since it is not the control after all.
func (d *door) relabel(probe capture.Probe) {
	for i := range d.log {
		d.log[i].Probe = probe
	}
}

// enter goes on from a knock to the control.
func (d *door) enter(ctx context.Context, knock capture.Exchange) {
	x := d.firstCall(ctx, knock)
	// Some servers let anyone shake hands, and ask who is calling only afterwards.
	if credentials := d.plan.credentials(); x.Outcome() == capture.Refused && d.speaksMCP() && !d.credentialed && credentials != nil {
		d.relabel(capture.Anonymous)
		x = d.firstCall(ctx, d.knockAs(ctx, credentials))
	}
	if d.admitted = x.Served(); d.admitted && d.query != "" {
		d.weighQuery(ctx)
	}
}

// weighQuery finds out whether the URL's query is a key, which no page or stranger has,
// or only says which server is meant, as any caller can.
func (d *door) weighQuery(ctx context.Context) {
	before, query := len(d.log), d.query
	d.query = ""
	if d.run(ctx, []errand{visitor(capture.Anonymous, "", stranger)}); !d.last().RequiresAuth() {
		d.log, d.query = d.log[:before], query
		return
	}
	for i, x := range d.log[:before] {
		d.log[i].Request.Credentialed = x.Request.Credentialed || x.Probe == capture.Control
	}
	d.key = query
	d.caller, d.credentialed = all(d.caller, d.withKey), true
}

// withKey adds the query that admits the caller. In HTTP+SSE, only the stream's URL has it.
func (d *door) withKey(r *request) {
	if d.key != "" && (d.Era != capture.SSE || r.step == capture.Stream) {
		r.Target, r.credentialed = withQuery(r.Target, d.key), true
	}
}

func (d *door) firstCall(ctx context.Context, x capture.Exchange) capture.Exchange {
	if d.home == nil {
		return x
	}
	d.control(ctx, func(ctx context.Context, a *attempt) {
		if d.Era == capture.Modern {
			x = a.discover(ctx, x)
			return
		}
		if d.Era == capture.SSE {
			if x = a.send(ctx, a.initialize(d.home)); !x.Opened() {
				return
			}
		}
		d.learn(x.Reply.Body)
		a.send(ctx, a.initialized(d.home))
		started := time.Now()
		if x = a.send(ctx, a.call(d.home)); unknownMethod(x) {
			d.method = "ping"
			x = a.send(ctx, a.call(d.home))
		}
		d.roundTrip = time.Since(started)
		d.slowest = max(d.slowest, d.roundTrip)
	})
	return x
}

func unknownMethod(x capture.Exchange) bool { return x.Reply.Code == methodNotFound }

var revision = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"protocolVersion"\s*:\s*"(\d{4}-\d\d-\d\d)"`) })

// learn takes from a handshake's result the revision, and a listing that the server has.
func (d *door) learn(result string) {
	// By pattern, since long instructions may have pushed the result's end past what is kept.
	d.version = offeredVersion
	if match := revision().FindStringSubmatch(result); match != nil {
		d.version = match[1]
	}
	var message struct {
		Result struct{ Capabilities map[string]json.RawMessage }
	}
	_ = json.Unmarshal([]byte(result), &message)
	for _, kind := range []string{"tools", "prompts", "resources"} {
		if _, ok := message.Result.Capabilities[kind]; ok {
			d.method = kind + "/list"
			return
		}
	}
}

// discover settles whether a server speaks 2026-07-28. Neither request alone does: an older
// stateless server serves the listing too, and a gateway may serve it yet know no server/discover.
func (a *attempt) discover(ctx context.Context, listing capture.Exchange) capture.Exchange {
	if listing.Served() && strings.Contains(listing.Reply.Body, `"resultType"`) || !listing.Served() && !unknownMethod(listing) {
		return listing
	}
	x := a.send(ctx, a.rpc(capture.Call, nil, "server/discover", ""))
	switch {
	case !x.Served() || !strings.Contains(x.Reply.Body, `"`+string(capture.Modern)+`"`):
		a.home = nil
		return capture.Exchange{}
	case listing.Served():
		return listing
	default:
		a.method = "server/discover"
		return x
	}
}

// speaksMCP reports whether the door has answered as only an MCP server does.
func (d *door) speaksMCP() bool {
	return d.admitted || slices.ContainsFunc(d.log, func(x capture.Exchange) bool {
		return x.Step == capture.Handshake && x.Opened() || x.Reply.Answer == capture.EndpointEvent
	})
}

// barred reports whether something turned the control away before MCP could answer.
func (d *door) barred() bool {
	x := d.last()
	status := x.Reply.Status
	return x.RequiresAuth() || x.Reply.Failure == capture.Untrusted ||
		status == http.StatusMisdirectedRequest || status == http.StatusTooManyRequests ||
		status == http.StatusBadRequest && strings.Contains(strings.ToLower(x.Reply.Body), "invalid host")
}

func (d *door) last() capture.Exchange {
	if len(d.log) == 0 {
		return capture.Exchange{}
	}
	return d.log[len(d.log)-1]
}

// borrow tries the one session of a server that allows no more, on another route or address.
func (d *door) borrow(ctx context.Context) {
	t := d.twin
	d.home, d.mail, d.version, d.method, d.single = t.home, t.mail, t.version, t.method, true
	d.caller = stranger
	call := func(ctx context.Context, a *attempt) { d.admitted = a.send(ctx, a.call(d.home)).Served() }
	d.control(ctx, call)
	if credentials := d.plan.credentials(); d.last().RequiresAuth() && credentials != nil {
		d.relabel(capture.Anonymous)
		d.caller, d.credentialed = carrying(credentials), true
		d.control(ctx, call)
	}
}

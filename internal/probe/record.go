package probe

import (
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/sessionid"
)

// How many bytes of each part the capture keeps.
const (
	keptRequest  = 512
	keptResult   = 200
	keptError    = 4 << 10
	keptDocument = 16 << 10
	keptHeader   = 2 << 10
	keptHeaders  = 100
)

// record turns the run into a capture, with every secret taken out.
func (p *prober) record(now time.Time, doors []*door, misses []capture.Miss) *capture.Capture {
	plan := p.plan
	c := &capture.Capture{
		Format: capture.Format, Taken: now, Deployment: plan.Deployment,
		Setup: capture.Setup{
			TokenLength: len(plan.Token), SecondToken: plan.SecondToken != "", Headers: len(plan.Headers) > 0,
			TokenHeader: plan.TokenHeader, Passthrough: plan.Passthrough, Stress: plan.Stress,
		},
		Endpoints: []capture.Endpoint{},
	}
	r := newRecorder(plan, doors)
	for _, d := range doors {
		c.Endpoints = append(c.Endpoints, r.door(d, now))
	}
	for _, miss := range misses {
		miss.Route, miss.Exchange = r.Long(miss.Route), r.exchange(miss.Exchange)
		c.Misses = append(c.Misses, miss)
	}
	if outage := p.outage.Load(); outage != nil {
		c.Outage = &capture.Outage{Place: outage.Place, Suspects: r.exchanges(outage.Suspects), Control: r.exchange(outage.Control)}
		c.Outage.Route = r.Long(outage.Route)
	}
	return c
}

// A recorder redacts and shortens exchanges.
type recorder struct {
	capture.Redactor
	plan Plan
}

func newRecorder(plan Plan, doors []*door) recorder {
	secrets := plan.Secrets()
	if !plan.Disposable {
		for _, d := range doors {
			for _, id := range d.idsSeen() {
				// No more of an id than this is ever kept.
				secrets[id[:min(len(id), keptDocument/4)]] = capture.SessionID
			}
		}
	}
	return recorder{secrets.Redactor(), plan}
}

var serverInfo = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`serverInfo"\s*:\s*\{[^{}]*?"name"\s*:\s*("(?:[^"\\]|\\.)*")`)
})

// serverName is read from the handshake or, in 2026-07-28, from a result's _meta.
func (d *door) serverName() (name string) {
	for _, x := range d.log {
		if x.Probe == capture.Control && x.Reply.Answer == capture.Result {
			if match := serverInfo().FindStringSubmatch(x.Reply.Body); match != nil && json.Unmarshal([]byte(match[1]), &name) == nil {
				break
			}
		}
	}
	return name
}

// idsSeen lists the ids that were issued, those on refusals, and those that we forged as near copies.
func (d *door) idsSeen() []string {
	ids := d.sample()
	for _, x := range d.log {
		ids = append(ids, x.Request.Header.Get(capture.SessionHeader), x.Reply.Header.Get(capture.SessionHeader))
		if d.Era == capture.SSE && x.Probe == capture.ForgedSession {
			_, id := d.messageEndpoint(x.Request.Target)
			ids = append(ids, id)
		}
	}
	return ids
}

func (r recorder) door(d *door, now time.Time) capture.Endpoint {
	door := capture.Endpoint{Place: d.Place, Secondary: d.side, Exchanges: r.exchanges(d.log)}
	door.Route = r.Long(door.Route)
	if d.admitted {
		door.Version, door.ServerName = d.version, r.Excerpt(d.serverName(), keptResult)
	}
	if ids := d.sample(); len(ids) > 0 && d.admitted {
		for i, id := range ids {
			if unescaped, err := url.PathUnescape(id); err == nil && d.Era == capture.SSE {
				ids[i] = unescaped
			}
		}
		door.Sessions = &capture.Sessions{Single: d.single, Measurement: sessionid.Measure(ids, now, r.plan.Token)}
		if r.plan.Disposable {
			slices.Sort(ids)
			for _, id := range ids[:min(len(ids), 4)] {
				door.Sessions.IDs = append(door.Sessions.IDs, r.Excerpt(id, keptResult))
			}
		}
	}
	return door
}

func (r recorder) exchanges(raw []capture.Exchange) []capture.Exchange {
	exchanges := make([]capture.Exchange, len(raw))
	for i, x := range raw {
		exchanges[i] = r.exchange(x)
	}
	return exchanges
}

func (r recorder) exchange(x capture.Exchange) capture.Exchange {
	path, query, _ := strings.Cut(x.Request.Target, "?")
	x.Request.Target = withQuery(capture.Clip(r.Long(path), keptHeader), r.Excerpt(query, keptHeader))
	x.Reply.Header = r.header(x.Reply.Header, fixedWords(x.Request.Header))
	x.Request.Header = r.header(x.Request.Header, r.ourOwn)
	x.Reply.Detail = r.Excerpt(x.Reply.Detail, keptResult)

	limit := keptError
	if x.Reply.Answer == capture.Result {
		limit = keptResult
	} else if x.Step == capture.Fetch {
		limit = keptDocument
	}
	// Where the server echoes the token, that is the part to keep.
	if at := strings.Index(x.Reply.Body, r.plan.Token); at > limit/2 && len(r.plan.Token) >= 8 {
		whole := r.Text(x.Reply.Body[:at])
		x.Reply.Body = "…" + strings.ToValidUTF8(whole[max(0, len(whole)-limit/4):], "") + x.Reply.Body[at:]
	}
	x.Reply.Body = r.Excerpt(x.Reply.Body, limit)
	return x
}

// header redacts each value past its first spared(name, value) bytes.
func (r recorder) header(raw capture.Header, spared func(name, value string) int) capture.Header {
	var lines capture.Header
	for _, line := range raw {
		name, value, _ := strings.Cut(line, ": ")
		if len(lines) >= keptHeaders && !strings.HasPrefix(name, "Access-Control-") && !slices.Contains(judged, name) {
			continue
		}
		if name == "Set-Cookie" {
			cookie, _, _ := strings.Cut(value, "=")
			value = cookie + "=" + string(capture.OtherSecret)
		}
		at := spared(name, value)
		lines = append(lines, capture.Clip(r.Long(name), keptResult)+": "+value[:at]+r.Excerpt(value[at:], keptHeader))
	}
	return lines
}

// judged are the reply headers that are kept however many others there are.
var judged = []string{"Content-Type", "Www-Authenticate", capture.SessionHeader, "Retry-After"}

// ourOwn spares the request headers that hold nothing of the user's or the server's.
func (r recorder) ourOwn(name, value string) int {
	if tokenHeader, _ := r.plan.tokenLine(""); name == tokenHeader || name == capture.SessionHeader || r.plan.Headers.Has(name) {
		return 0
	}
	return len(value)
}

// fixedWords spares the values that rules read, should a header of the user's have the same one.
func fixedWords(request capture.Header) func(name, value string) int {
	return func(_, value string) int {
		word, _, _ := strings.Cut(value, ";")
		if slices.Contains([]string{"*", "true", "text/event-stream", "text/html", "application/json", request.Get("Origin")}, word) {
			return len(word)
		}
		return 0
	}
}

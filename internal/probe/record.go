package probe

import (
	"net/url"
	"slices"
	"strings"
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
			TokenHeader: plan.TokenHeader, Passthrough: plan.Passthrough, Rough: plan.Rough,
		},
		Doors: []capture.Door{},
	}
	r := newRecorder(plan, doors)
	for _, d := range doors {
		c.Doors = append(c.Doors, r.door(d, now))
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
				secrets[id] = capture.SessionID
			}
		}
	}
	return recorder{secrets.Redactor(), plan}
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

func (r recorder) door(d *door, now time.Time) capture.Door {
	door := capture.Door{Place: d.Place, Side: d.side, Exchanges: r.exchanges(d.log)}
	door.Route = r.Long(door.Route)
	if d.admitted {
		door.Version = d.version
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
	x.Request.Header = r.header(x.Request.Header, r.isSecret)
	x.Reply.Header = r.header(x.Reply.Header, mayEcho)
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

// header looks for secrets too short to be told from ordinary text only in the values that holdsSecret picks.
func (r recorder) header(raw capture.Header, holdsSecret func(name, value string) bool) capture.Header {
	var lines capture.Header
	for _, line := range raw {
		name, value, _ := strings.Cut(line, ": ")
		if len(lines) >= keptHeaders && !strings.HasPrefix(name, "Access-Control-") && !slices.Contains(judged, name) {
			continue
		}
		switch {
		case name == "Set-Cookie":
			cookie, _, _ := strings.Cut(value, "=")
			value = r.Excerpt(cookie, keptResult) + "=" + string(capture.SecretHeader)
		case holdsSecret(name, value):
			value = r.Excerpt(value, keptHeader)
		}
		lines = append(lines, capture.Clip(r.Long(name), keptResult)+": "+capture.Clip(value, keptHeader+len("…")))
	}
	return lines
}

// judged are the reply headers that are kept however many others there are.
var judged = []string{"Content-Type", "Www-Authenticate", capture.SessionHeader, "Retry-After"}

// isSecret picks the request headers that we did not write ourselves.
func (r recorder) isSecret(name, _ string) bool {
	tokenHeader, _ := r.plan.tokenLine("")
	return name == tokenHeader || name == capture.SessionHeader || r.plan.Headers.Has(name)
}

// mayEcho spares the values that rules read, should a header of the user's have the same one.
func mayEcho(name, value string) bool {
	if name == "Access-Control-Allow-Origin" && strings.Contains(value, capture.Attacker) {
		return false
	}
	mediaType := capture.Header{name + ": " + value}.MediaType()
	return !slices.Contains([]string{"*", "true", "null"}, value) && mediaType != "text/event-stream" && mediaType != "application/json"
}

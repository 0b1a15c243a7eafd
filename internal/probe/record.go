package probe

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/rampart/rampart/internal/capture"
	"github.com/rampart/rampart/internal/secret"
	"github.com/rampart/rampart/internal/sessionid"
)

// record turns the run into a capture, with every secret taken out.
func (r *run) record(now time.Time) *capture.Capture {
	credentials := r.credentials
	c := &capture.Capture{
		Format: capture.Format, Taken: now, Deployment: r.plan.Deployment,
		Restarts: r.restarts, RoutesLeftOut: len(r.routesLeftOut),
		Setup: capture.Setup{
			TokenLength: len(credentials.Token), SecondToken: credentials.SecondToken != "",
			Headers: len(credentials.Headers) > 0, HeaderCredential: credentials.credentialHeader() != "",
			TokenHeader: credentials.TokenHeader, Passthrough: credentials.Passthrough, Stress: r.plan.Stress,
		},
		Endpoints: []*capture.Endpoint{},
	}
	redact := redaction{r.secrets().Redactor(), credentials}
	for _, e := range r.endpoints() {
		c.Endpoints = append(c.Endpoints, e.record(redact, now))
	}
	for _, e := range r.others() {
		c.Others = append(c.Others, e.record(redact, now))
	}
	r.recordOAuth(c, redact)
	for _, l := range r.listeners {
		for _, miss := range l.misses {
			miss.Pending = l.isPending(miss)
			miss.Route, miss.Exchange = redact.Long(miss.Route), redact.exchange(miss.Exchange)
			c.Misses = append(c.Misses, miss)
		}
	}
	if r.outage != nil {
		c.Outage = &capture.Outage{Place: r.outage.Place, Control: redact.exchange(r.outage.Control)}
		c.Outage.Route = redact.Long(c.Outage.Route)
		for _, x := range r.outage.Suspects {
			x.Exchange = redact.exchange(x.Exchange)
			c.Outage.Suspects = append(c.Outage.Suspects, x)
		}
	}
	return c
}

func (r *run) secrets() secret.List {
	list := r.plan.Secrets()
	list.Merge(r.credentials.secrets())
	list.Merge(r.oauthSecrets())
	if r.plan.Disposable {
		return list
	}
	for _, e := range r.endpoints() {
		for _, id := range e.idsSeen() {
			// No more of an id than this is ever kept.
			list.Add(id[:min(len(id), keptDocument/4)], secret.SessionID)
		}
	}
	return list
}

// idsSeen lists the ids that were issued, those on refusals, and those that we forged as near copies.
func (e *Endpoint) idsSeen() []string {
	ids := e.IssuedIDs()
	for _, a := range e.Evidence.Attempts {
		for _, x := range a.Exchanges {
			ids = append(ids, x.Request.Header.Get(capture.SessionHeader), x.Reply.Header.Get(capture.SessionHeader))
			if e.Era.AnswersOnStream() && x.Step == capture.Call {
				_, id := messageTarget(e.Route, x.Request.Target)
				ids = append(ids, id)
			}
		}
	}
	return ids
}

func (e *Endpoint) record(redact redaction, now time.Time) *capture.Endpoint {
	recorded := *e.Evidence
	recorded.Route, recorded.Attempts = redact.Long(e.Route), redact.attempts(e.Evidence.Attempts)
	recorded.Declared = e.Declaration()
	madeUpPath := e.listener.madeUpPath
	recorded.IgnoresUnknownPaths = e.Evidence.Kind == capture.MCP && madeUpPath != nil && madeUpPath.Reply.Status == 0
	if e.served {
		name, version := e.serverInfo()
		recorded.ServerName, recorded.ServerVersion = redact.Excerpt(name, keptResult), redact.Excerpt(version, keptResult)
		recorded.Version = e.version
		recorded.Sessions = e.recordSessions(redact, now)
	}
	return &recorded
}

func (e *Endpoint) recordSessions(redact redaction, now time.Time) *capture.Sessions {
	ids := e.IssuedIDs()
	if len(ids) == 0 {
		return nil
	}
	for i, id := range ids {
		// These were read from a URL.
		if unescaped, err := url.PathUnescape(id); err == nil && e.Era.AnswersOnStream() {
			ids[i] = unescaped
		}
	}
	sessions := &capture.Sessions{Single: e.single, Measurement: sessionid.Measure(ids, now, e.run.credentials.Token)}
	if e.run.plan.Disposable {
		slices.Sort(ids)
		for _, id := range ids[:min(len(ids), 4)] {
			sessions.IDs = append(sessions.IDs, redact.Excerpt(id, keptResult))
		}
	}
	return sessions
}

// serverInfo is read from the handshake or, in 2026-07-28, from a result's _meta.
func (e *Endpoint) serverInfo() (name, version string) {
	for _, x := range e.Evidence.Opening().Exchanges {
		// By itself, since long instructions may have pushed the result's end past what is kept.
		_, rest, _ := strings.Cut(x.Reply.Body, `serverInfo"`)
		var info struct{ Name, Version string }
		if json.NewDecoder(strings.NewReader(strings.TrimLeft(rest, ": \t\r\n"))).Decode(&info) == nil {
			return info.Name, info.Version
		}
	}
	return "", ""
}
